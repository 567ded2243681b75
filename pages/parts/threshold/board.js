// The Threshold page's panels: the rates against q, the scores by class, the counts and the ROC.

/** One class's histogram, up (-1) or down (1) from `base`. Returns the flagged copy of its bars. */
function drawBars(picture, { scale, data }, { shares, rate, direction }, base, room) {
  const { bins } = data;
  // Scores of 0 can dwarf all the rest, so their bar may be cut short. It carries its share.
  const tallest = Math.max(...bins[shares].slice(1)) || 1;
  const outline = bins[shares].map((share, bin) => {
    const left = bin ? scale.x(bins.score_from[bin]) + 0.75 : scale.zero - 9;
    const right = bin ? scale.x(bins.score_below[bin]) - 0.75 : scale.zero + 9;
    const length = share && Math.max(1, room * Math.min(1, share / tallest));
    return `M${left} ${base + direction}v${direction * length}H${right}V${base + direction}Z`;
  }).join("");
  svg(picture, "path", { class: `bars cleared ${rate}`, d: outline });
  const flagged = svg(picture, "path", { class: `bars ${rate}`, d: outline });
  const [lowest] = bins[shares];
  if (lowest > tallest) {
    const y = base + direction * room * 0.75;
    svg(picture, "line", { class: "cut", x1: scale.zero - 10, x2: scale.zero + 10, y1: y + 3, y2: y - 3 });
  }
  if (lowest > 0) {
    const label = lowest < 0.01 ? "<1%" : lowest > 0.99 && lowest < 1 ? ">99%" : `${Math.round(100 * lowest)}%`;
    svg(picture, "text", { class: "end", x: scale.zero - 13, y: base + 4 + 9 * direction }, label);
  }
  return flagged;
}

function drawScores(box, board) {
  const { scale } = board;
  const [picture, , height] = emptyPicture(box);
  const base = height / 2;
  const sides = [
    { shares: "share_of_events", rate: "tpr", direction: -1, name: "Events' scores" },
    { shares: "share_of_others", rate: "tnr", direction: 1, name: "Others' scores" },
  ];
  const flagged = sides.map((side) => drawBars(picture, board, side, base, base - 17));
  const cursor = svg(picture, "line", { class: "cursor", y1: 0, y2: height });
  for (const { name, direction } of sides) {
    svg(picture, "text", { class: "start over", x: scale.zero + 14, y: base + 4 + direction * (base - 7) }, name);
  }
  return (stop) => {
    const x = scale.x(stop.q);
    cursor.setAttribute("transform", `translate(${x})`);
    for (const bars of flagged) bars.style.clipPath = `inset(0 0 0 ${stop.q ? Math.max(x, scale.zero + 9) : 0}px) view-box`;
  };
}

function drawRoc(box, { stops }) {
  const [picture, width, height] = emptyPicture(box);
  const [left, right, top, bottom] = [36, width - 6, 6, height - 28];
  const place = ({ tpr, tnr }) => [right - tnr * (right - left), bottom - tpr * (bottom - top)];
  for (const rate of [0, 0.5, 1]) {
    const [x, y] = place({ tpr: rate, tnr: 1 - rate });
    svg(picture, "path", { class: "grid", d: `M${left} ${y}H${right}M${x} ${top}V${bottom}` });
    svg(picture, "text", { class: "end", x: left - 5, y: y + 4 }, rate);
    svg(picture, "text", { x, y: bottom + 14 }, rate);
  }
  svg(picture, "text", { x: (left + right) / 2, y: height + 1 }, "1 − specificity");
  svg(picture, "text", { transform: `translate(8 ${(top + bottom) / 2}) rotate(-90)` }, "Sensitivity");
  svg(picture, "text", { class: "end mark", x: right - 8, y: bottom - 9 }, "ROC curve");
  const path = polyline([...stops, { tpr: 0, tnr: 1 }].map(place));
  svg(picture, "path", { class: "area", d: `${path}H${right}Z` });
  svg(picture, "line", { class: "mark", x1: left, y1: bottom, x2: right, y2: top, opacity: 0.5 });
  svg(picture, "path", { class: "curve", d: path });
  const guide = svg(picture, "path", { class: "guide" });
  const dot = svg(picture, "circle", { class: "dot", r: 6.5 });
  return (stop) => {
    const [x, y] = place(stop);
    guide.setAttribute("d", `M${left} ${y}H${x}V${bottom}`);
    dot.setAttribute("transform", `translate(${x} ${y})`);
  };
}

function shadeCounts(table) {
  const cell = (count) => table.querySelector(`[data-show="${count}"]`).parentElement;
  const cells = ["tp", "fn", "tn", "fp"].map(cell);
  return ({ tpr, tnr }) =>
    [tpr, 1 - tpr, tnr, 1 - tnr].forEach((share, index) => cells[index].style.setProperty("--share", share));
}

function drawPanels(root, board) {
  const panels = [
    drawCurves(root.querySelector(".curves"), board),
    drawScores(root.querySelector(".scores"), board),
    drawRoc(root.querySelector(".roc"), board),
    shadeCounts(root.querySelector(".counts")),
  ];
  return (stop) => panels.forEach((show) => show(stop));
}
