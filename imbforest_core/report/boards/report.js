// The report's board. With no Python to ask, whatever is typed goes to one of the table's rows.

const drawPanels = (root, board) => {
  const panels = [drawCurves(root.querySelector(".curves"), board), drawPatients(root, board)];
  return (stop) => panels.forEach((show) => show(stop));
};

const ASKS = {
  sensitivity: {
    read: (typed) => typedNumber(`${typed.replace(/%\s*$/, "")}%`),
    isFit: (least) => least >= 0 && least <= 1,
    find: (stops, least) => stops.filter(({ sensitivity_value }) => sensitivity_value >= least).pop(),
    help: "Type a percentage from 0 to 100, such as 90.",
  },
  cost: {
    read: (typed) => typedNumber(typed.replace(/^\s*([1-9]\d{0,2}),(\d{3})\s*$/, "$1$2")),
    isFit: (alarms) => alarms > 0 && alarms < Infinity,
    find: (stops, alarms) => stops.find(({ risk_value }) => risk_value >= 1 / (1 + alarms)),
    help: "Type a number above 0, such as 20.",
  },
};

const host = document.getElementById("board");
host.attachShadow({ mode: "open" }).append(host.querySelector("template").content);
const root = host.shadowRoot.querySelector(".board");
const data = JSON.parse(document.getElementById("board-data").textContent);
const control = new QControl(root);
const [fields, problem] = [root.querySelectorAll("[data-ask]"), root.querySelector(".asks .problem")];

/** What was typed elsewhere no longer holds, so only the field `by` keeps its text. */
function moveTo(q, by) {
  for (const field of fields) if (field !== by) field.value = "";
  problem.textContent = "";
  control.update({ data: { ...data, q, answers: control.awaited }, setStateValue: (_, move) => moveTo(move.q) });
}

for (const field of fields) {
  field.onchange = () => {
    const { read, isFit, find, help } = ASKS[field.dataset.ask], value = read(field.value);
    if (!isFit(value)) return void (problem.textContent = field.value.trim() && help);
    const stop = find(control.stops, value);
    moveTo(stop?.q ?? 1, field);
    if (!stop) problem.textContent = "The model gives nobody so high a risk. This is its highest threshold.";
  };
}
root.querySelector(".basis").textContent = data.basis;
moveTo(data.q);
