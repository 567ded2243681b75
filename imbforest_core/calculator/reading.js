// From what was entered to what is scored, by the limits that fields.py sets, and numbers as words.

const quoted = (text) => `“${text}”`;

function listed(names, most = 8) {
  const items = names.slice(0, most).map(quoted);
  if (names.length > most) items.push(`${names.length - most} more`);
  return [items.slice(0, -1).join(", "), items[items.length - 1]].filter(Boolean).join(" and ");
}

const digits = (value, count) => value.toLocaleString("en-US", { maximumSignificantDigits: count });

/** As `formatting.share`: about two digits, and never 0% or 100%. */
function share(value) {
  if (value < 0.0995) return value >= 1e-6 ? `${digits(100 * value, 2)}%` : "under 0.0001%";
  if (value > 1 - 1e-6) return "over 99.9999%";
  return `${(100 * value).toFixed(value < 0.975 ? 0 : Math.max(1, -Math.floor(Math.log10(100 * (1 - value)))))}%`;
}

/** Two shares with the digits that it takes to tell them apart. */
function sharesApart(first, second) {
  for (let count = 3; share(first) === share(second) && count < 7; count += 1) {
    const [one, other] = [first, second].map((value) => `${digits(100 * value, count)}%`);
    if (one !== other) return [one, other];
  }
  return [share(first), share(second)];
}

/** A reading has a `value`, null for none. A `problem` withholds the risk, and a `caution` does not. */
function readNumber(field, typed, isConfirmed) {
  const text = typed.normalize("NFKC").trim().replace("−", "-");
  if (text === "") return { value: null };
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { problem: `This could be ${text.replace(",", "")} or ${text.replace(",", ".")}. Type the one that you mean.` };
  }
  let value = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  if (!Number.isFinite(value)) return { problem: "Type a number alone, such as 12.5 or 12,5." };
  if (field.decimals) {
    const recorded = Math.round(value * 10 ** field.decimals) / 10 ** field.decimals;
    if (Math.abs(recorded - value) <= 1e-7 * Math.abs(value)) value = recorded;
  }
  const size = Math.abs(value);
  if (!isConfirmed && (field.codes.includes(value) || size > field.wildAbove)) {
    const why = size > field.wildAbove ? "can be no measurement" : "is a code for “missing”";
    return { value: null, caution: `${text} ${why}, so it counts as not given.`, canConfirm: true };
  }
  const isTooLarge = size > field.doubtAbove && size >= 5 * field.usual;
  const isTooSmall = size > 0 && size < field.doubtBelow && 5 * size <= field.usual;
  if (!isConfirmed && (isTooLarge || isTooSmall)) {
    return { problem: "This is far outside the study's range. Is it in the same unit?", canConfirm: true };
  }
  if (value < field.low || value > field.high) {
    return { value, caution: "The model has seen no such patient. Check the value and its unit." };
  }
  if (field.isWhole && value % 1) return { value, caution: "In the study this was always a whole number." };
  return { value };
}

/** "other" is a category that the study lacked. The model takes it for a blank, and a cohort does not. */
function readChoice(field, chosen) {
  if (chosen === "other") return { value: null, isOther: true };
  return { value: chosen === "" ? null : field.choices[chosen] };
}

const RELATIONS = {
  "≥": (x, [limit]) => x >= limit,
  ">": (x, [limit]) => x > limit,
  "≤": (x, [limit]) => x <= limit,
  "<": (x, [limit]) => x < limit,
  "=": (x, values) => values.includes(x),
  "≠": (x, values) => !values.includes(x),
};

/** Whether the patient is known not to meet one of the cohort's conditions. */
function fails({ relation, values }, { value, isOther }) {
  const isBlank = value === null && !isOther;
  if (relation === "is not blank") return isBlank;
  return relation in RELATIONS && !isBlank && !RELATIONS[relation](value, values);
}

/** The readings as scoring.js takes them. */
function encode(fields, readings, levels) {
  const values = new Float64Array(levels.length).fill(NaN);
  fields.forEach(({ place }, index) => {
    const { value } = readings[index];
    if (value === null) return;
    if (!levels[place]) values[place] = value;
    else if (levels[place].includes(value)) values[place] = levels[place].indexOf(value);
  });
  return values;
}
