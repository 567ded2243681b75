// A points score's card, which marks the patient's items and the totals that are still possible.

const inPoints = (total) => `${total} point${total === 1 ? "" : "s"}`;

/** The total, and the least and the most that the unknown inputs could make it. */
function totalRange({ items, ranges }, values) {
  const known = pointsTotal(items.filter(({ column }) => !Number.isNaN(values[column])), values);
  const open = ranges.filter(([column]) => Number.isNaN(values[column]));
  const [least, most] = [1, 2].map((end) => open.reduce((sum, range) => sum + range[end], known));
  return { total: pointsTotal(items, values), least, most };
}

function totalSentence({ total, least, most }, { scorer, calibration, q }) {
  if (least === most) return `The total is ${inPoints(total)}.`;
  const [low, high] = [least, most].map((each) => scorer.description.scores[each]);
  const risks = [low, high].map((score) => share(riskAt(score, calibration))).join(" to ");
  return `With what is unknown, the total lies from ${least} to ${most} points, a risk of ${risks}, and counts as ` +
    `${total}. What is unknown ${low < q && q <= high ? "could" : "cannot"} change the flag.`;
}

/** `values` is undefined while there is no answer. */
function showCard(model, values) {
  const { description } = model.scorer;
  const range = values && totalRange(description, values);
  document.querySelectorAll("#items tbody tr").forEach((row, index) => {
    const item = description.items[index], value = values?.[item.column];
    row.className = !values ? "" : Number.isNaN(value) ? "unknown" : isMet(item, value) ? "met" : "unmet";
    row.lastElementChild.textContent = { unknown: "?", met: `+${item.points}`, unmet: "0" }[row.className] ?? "";
  });
  for (const cell of document.querySelectorAll("#totals li")) {
    const total = Number(cell.dataset.total);
    cell.classList.toggle("possible", total >= range?.least && total <= range?.most);
    cell.setAttribute("aria-current", total === range?.total);
  }
  write("total", range ? totalSentence(range, model) : "");
}
