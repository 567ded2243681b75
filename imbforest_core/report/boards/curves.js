// The rates against q. Each stop has `tpr`, `tnr` and `g_mean`.

const RATES = ["tnr", "tpr", "g_mean"];

function emptyPicture(box) {
  box.replaceChildren();
  const [width, height] = [box.clientWidth, box.clientHeight];
  return [svg(box, "svg", { width, height }), width, height];
}

const polyline = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

function drawCurves(box, board) {
  const { stops, scale } = board;
  const [picture, , height] = emptyPicture(box);
  const [top, bottom] = [30, height - 6];
  const y = (rate) => bottom - rate * (bottom - top);
  for (const rate of [0, 0.25, 0.5, 0.75, 1]) {
    svg(picture, "line", { class: "grid", x1: scale.left, x2: scale.right, y1: y(rate), y2: y(rate) });
    svg(picture, "text", { class: "end", x: scale.left - 8, y: y(rate) + 4 }, rate);
  }
  for (const x of scale.ticks.map(scale.x)) {
    svg(picture, "line", { class: "grid", x1: x, x2: x, y1: top, y2: bottom });
  }
  const path = (rate) => polyline(stops.map((stop) => [scale.x(stop.q), y(stop[rate])]));
  svg(picture, "path", { class: "area g_mean", d: `${path("g_mean")}V${bottom}H${scale.zero}Z` });
  drawMarks(picture, board, top - 4, bottom);
  for (const rate of RATES) svg(picture, "path", { class: `curve ${rate}`, d: path(rate) });
  // Between 0 and the scale's start the lines only join the dots.
  svg(picture, "rect", { class: "veil", x: scale.zero - 2, y: top - 2, width: scale.start - scale.zero + 2, height: bottom - top + 4 });

  const cursor = svg(picture, "g");
  svg(cursor, "line", { class: "cursor", y1: top - 4, y2: height + 4 });
  const dots = RATES.map((rate) => svg(cursor, "circle", { class: `dot ${rate}`, r: rate === "g_mean" ? 7 : 5.5 }));
  return (stop) => {
    cursor.setAttribute("transform", `translate(${scale.x(stop.q)})`);
    dots.forEach((dot, index) => dot.setAttribute("cy", y(stop[RATES[index]])));
  };
}
