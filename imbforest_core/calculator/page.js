// The form and its answer. Users' text goes in by `textContent` only, and nothing is kept.

const TYPING_MS = 700;
const model = JSON.parse(document.getElementById("model").textContent);
const byId = (id) => document.getElementById(id);
const form = byId("patient");
const confirmed = new Set();

function write(id, text) {
  // Writing the same words again would make a screen reader repeat them.
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function read(field) {
  const { value } = form.elements[`input-${field.place}`];
  return field.choices ? readChoice(field, value) : readNumber(field, value, confirmed.has(field));
}

/** What is to be said of the patient: `state` is empty, blocked, withheld, flagged or cleared. */
function assess(score, readings) {
  const titles = (test) => model.fields.filter((field, index) => test(readings[index], field)).map(({ title }) => title);
  const [faulty, absent] = [titles(({ problem }) => problem), titles(({ value }) => value === null)];
  if (faulty.length) return { state: "blocked", verdict: `Check ${listed(faulty, 2)}` };
  if (absent.length === readings.length) return { state: "empty", verdict: "Enter what you know" };
  if (absent.length && !model.hasUnknowns) {
    return { state: "empty", verdict: "This model needs every input", basis: `Not given: ${listed(absent)}.` };
  }
  const values = encode(model.fields, readings, model.scorer.description.levels);
  const learnt = titles(({ value }, { hadBlanks }) => value === null && hadBlanks);
  const unknown = score(values, true), unmeasured = learnt.length ? score(values, false) : unknown;
  const isUnmeasured = byId("unmeasured").checked && unmeasured !== unknown;
  const own = isUnmeasured ? unmeasured : unknown;
  const failed = model.fields.flatMap(({ conditions }, index) => conditions.filter((each) => fails(each, readings[index])));
  const state = failed.length ? "withheld" : own >= model.q ? "flagged" : "cleared";
  const unknowns = isUnmeasured ? absent.filter((title) => !learnt.includes(title)) : absent;
  const odd = titles(({ caution }) => caution);
  return {
    state,
    values,
    verdict: { withheld: "No flag", flagged: "Flagged", cleared: "Not flagged" }[state],
    risk: riskAt(own, model.calibration),
    count: absent.length ? `From ${readings.length - absent.length} of ${readings.length} inputs` : "",
    basis: unknowns.length ? `Not given, so counted as unknown: ${listed(unknowns)}. Giving more could change the answer.` : "",
    offer: unmeasured !== unknown &&
      `Take ${listed(learnt, 3)} as not measured, which gives a risk of ${share(riskAt(unmeasured, model.calibration))}.`,
    cautions: [
      failed.length && `The model is only for patients with ${listed(failed.map(({ words }) => words))}. ` +
        "This patient is not one, so the risk may not hold.",
      odd.length && `Check ${listed(odd)}: see the note in the form.`,
      !failed.length && model.q > 0 && own >= model.near[0] && own <= model.near[1] &&
        "The risk is near the threshold. A small change in an input could turn the flag.",
    ].filter(Boolean),
  };
}

/** Gives how many of the 100 are filled in, and the words. A risk is never nobody or everybody. */
function inPeople(risk) {
  const count = Math.min(99, Math.round(100 * risk));
  if (risk < 0.0095) {
    const finer = risk >= 0.0005 ? `: about ${Math.round(1000 * risk)} in 1,000` : "";
    return [100 * risk, `Of 100 patients like this one, fewer than 1 would have the outcome${finer}.`];
  }
  if (risk >= 0.995) return [100 * risk, "Of 100 patients like this one, more than 99 would have the outcome."];
  return [count, `Of 100 patients like this one, about ${count} would have the outcome and ${100 - count} would not.`];
}

function showField(field, { problem, caution, canConfirm }) {
  if (field.choices) return;
  write(`note-${field.place}`, problem ?? caution ?? "");
  byId(`input-${field.place}`).setAttribute("aria-invalid", Boolean(problem));
  byId(`confirm-${field.place}`).hidden = !canConfirm;
}

function showAnswer({ state, verdict, risk, count = "", basis = "", offer, cautions = [] }) {
  const hasRisk = risk !== undefined, threshold = riskAt(model.q, model.calibration);
  const [shown, thresholdShown] = hasRisk ? sharesApart(risk, threshold) : ["–", share(threshold)];
  const [people, sentence] = hasRisk ? inPeople(risk) : [0, "The risk will show here, as people in 100."];
  document.body.dataset.state = state;
  byId("risk").value = risk ?? "";
  const texts = { risk: shown, verdict, count, basis, sentence, threshold: thresholdShown, offer: offer || "" };
  for (const [id, text] of Object.entries(texts)) write(id, text);
  byId("unmeasured-choice").hidden = !offer;
  if (!offer && hasRisk) byId("unmeasured").checked = false;
  byId("cautions").replaceChildren(...cautions.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  [...byId("people").children].forEach((person, place) => {
    person.classList.toggle("event", place + 1 <= people);
    person.classList.toggle("part", place < people && people < place + 1);
  });
}

function listen(score) {
  let pause;
  const update = () => {
    clearTimeout(pause);
    const readings = model.fields.map(read);
    model.fields.forEach((field, index) => showField(field, readings[index]));
    const answer = assess(score, readings);
    showAnswer(answer);
    if (byId("items")) showCard(model, answer.values);
    document.body.classList.remove("typing");
  };
  const fieldOf = ({ id }) => model.fields.find(({ place }) => id.endsWith(`-${place}`));
  form.addEventListener("input", ({ target }) => {
    const field = fieldOf(target);
    confirmed.delete(field);
    const { problem, caution } = field ? read(field) : {};
    if (!problem && !caution) return update();
    // The 7 on the way to 72 is not worth a warning. The old answer is veiled meanwhile.
    document.body.classList.add("typing");
    clearTimeout(pause);
    pause = setTimeout(update, TYPING_MS);
  });
  form.addEventListener("change", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const button of form.querySelectorAll(".confirm")) {
    button.onclick = () => {
      confirmed.add(fieldOf(button));
      byId(`input-${fieldOf(button).place}`).focus();
      update();
    };
  }
  byId("unmeasured").onchange = update;
  byId("clear").onclick = () => {
    form.reset();
    byId("unmeasured").checked = false;
    confirmed.clear();
    update();
  };
  update();
}

openScorer(model.scorer).then(listen, () => {
  write("verdict", "Cannot calculate");
  write("sentence", "This browser is too old, or the file is damaged. Use a browser from 2023 or later, or another copy.");
});
