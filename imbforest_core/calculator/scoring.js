// Scores a patient as docs/model-format.md says. The sums keep Python's order, so that the two
// round alike. `values` has a number for each predictor: a category's place, or NaN for a blank.
"use strict";

const LEAF = 0, SET = 2, UNIT = 2 ** 38, FARTHEST = 1e9, BLEND_MARGIN = 0.02;

const expit = (x) => 1 / (1 + Math.exp(-x));
const logit = (p) => Math.log(p / (1 - p));
const scaleOdds = (p, factor) => (factor === 1 ? p : (p * factor) / (p * factor + (1 - p)));
const cubed = (x) => (x > 0 ? x * x * x : 0);

/** The reverse of packing.py. */
async function unpack({ length, distinct, deflated }) {
  const text = atob(deflated);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at += 1) packed[at] = text.charCodeAt(at);
  const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(inflated).arrayBuffer();
  const [values, planes] = [new Float64Array(buffer, 0, distinct), new Uint8Array(buffer, 8 * distinct)];
  // The narrowest type that holds them, since a walk through a forest waits on memory.
  const Type = [Uint8Array, Int32Array].find((each) => each.from(values).every((x, at) => x === values[at]));
  const array = new (Type ?? Float64Array)(length);
  for (let item = 0; item < length; item += 1) {
    let place = 0;
    for (let at = item, shift = 0; at < planes.length; at += length, shift += 8) place |= planes[at] << shift;
    array[item] = values[place];
  }
  return array;
}

/** Hands out an array's items, the next `count` at each call. */
function dealer(array) {
  let end = 0;
  return (count) => array.subarray(end, (end += count));
}

function forest({ odds_factor }, arrays) {
  const { kind, value, left, column, cover, saw_blanks, missing_right, node_starts, sets, set_starts } = arrays;
  const trees = node_starts.length - 1;

  function goesRight(at, x, tree) {
    if (Number.isNaN(x)) return missing_right[at];
    if (kind[at] === SET) return (sets[2 * (set_starts[tree] + value[at]) + (x >> 5)] >>> (x & 31)) & 1;
    return x > value[at] ? 1 : 0;
  }

  const mostNodes = node_starts.reduce((most, end, tree) => Math.max(most, end - (node_starts[tree - 1] ?? 0)), 0);
  const [pendingNodes, pendingWeights] = [new Int32Array(mostNodes), new Float64Array(mostNodes)];

  function walk(tree, values, blanksUnknown) {
    const root = node_starts[tree];
    let at = root, weight = 1, score = 0, height = 0;
    for (;;) {
      if (kind[at] === LEAF) {
        score += weight * value[at];
        if (height === 0) return Math.ceil(Math.min(score, 1) * UNIT);
        height -= 1;
        at = pendingNodes[height];
        weight = pendingWeights[height];
        continue;
      }
      const x = values[column[at]], child = root + left[at];
      if (Number.isNaN(x) && cover && (blanksUnknown || !saw_blanks[at])) {
        const each = weight / cover[at];
        pendingNodes[height] = child + 1;
        pendingWeights[height] = each * cover[child + 1];
        height += 1;
        weight = each * cover[child];
        at = child;
      } else {
        at = child + goesRight(at, x, tree);
      }
    }
  }

  return (values, blanksUnknown) => {
    let total = 0;
    for (let tree = 0; tree < trees; tree += 1) total += walk(tree, values, blanksUnknown);
    return scaleOdds(total / (trees * UNIT), odds_factor);
  };
}

const line = ([mean], [deviation], [slope]) => (x) => {
  const distance = ((x / 2 - mean / 2) / deviation) * 2;
  return Math.abs(distance) <= FARTHEST ? distance * slope : 0;
};

function spline(knots, [constant, slope, ...bends]) {
  const placeOf = (x) => (x - knots[0]) / (knots[knots.length - 1] - knots[0]);
  const starts = Array.from(knots, placeOf), inner = starts[knots.length - 2];
  return (x) => {
    const place = placeOf(x), inside = Math.min(place, 1);
    if (!(Math.abs(place) <= FARTHEST)) return 0;
    const bend = (start) =>
      cubed(inside - start) - (cubed(inside - inner) * (1 - start)) / (1 - inner) +
      (place - inside) * 3 * (1 - start) * (inner - start);
    return bends.reduce((sum, weight, index) => sum + weight * bend(starts[index]), constant + slope * place);
  };
}

/** The last of `effects` is a blank's. Without knots, the others are the categories'. */
const lookup = (effects, knots) => (x, blanksUnknown) => {
  if (Number.isNaN(x)) return blanksUnknown ? 0 : effects[effects.length - 1];
  if (!knots) return effects[x];
  const above = knots.findIndex((knot) => knot > x);
  if (above <= 0) return effects[above === 0 ? 0 : knots.length - 1];
  const share = (x / 2 - knots[above - 1] / 2) / (knots[above] / 2 - knots[above - 1] / 2);
  return effects[above - 1] + share * (effects[above] - effects[above - 1]);
};

const additive = (intercept, terms) => (values, blanksUnknown) =>
  expit(terms.reduce((sum, term, place) => sum + term(values[place], blanksUnknown), intercept));

function logistic({ levels, intercept }, arrays) {
  const [means, deviations, effects, knots, knotCounts] =
    ["means", "deviations", "effects", "knots", "knot_counts"].map((name) => arrays[name] && dealer(arrays[name]));
  const score = additive(intercept, levels.map((names) => {
    if (names) return lookup(effects(names.length + 1));
    const [count] = knotCounts ? knotCounts(1) : [0];
    return count ? spline(knots(count), effects(count)) : line(means(1), deviations(1), effects(1));
  }));
  return (values) => score(values, false); // It learns nothing from blanks.
}

function trend({ levels, trend_intercept }, arrays) {
  const [effects, knots, knotCounts] = [arrays.effects, arrays.knots, arrays.knot_counts].map(dealer);
  return additive(trend_intercept, levels.map((names) => {
    const [count] = names ? [names.length] : knotCounts(1);
    return lookup(effects(count + 1), names ? null : knots(count));
  }));
}

function blend(description, arrays) {
  const { prevalence, intercept, weights, odds_factors } = description;
  const members = Object.entries(weights).map(([member, weight]) => {
    const own = Object.fromEntries(Object.entries(arrays)
      .filter(([name]) => name.startsWith(`${member}/`))
      .map(([name, array]) => [name.slice(member.length + 1), array]));
    return [weight, member === "trend" ? trend(description, own) : forest({ odds_factor: odds_factors[member] }, own)];
  });
  const evidence = (score) =>
    logit(BLEND_MARGIN + (1 - 2 * BLEND_MARGIN) * scaleOdds(score, (1 - prevalence) / prevalence));
  return (...patient) =>
    expit(intercept + members.reduce((sum, [weight, score]) => sum + weight * evidence(score(...patient)), 0));
}

const isMet = ({ cut, above, levels }, x) => (cut === null ? levels.includes(x) : x >= cut === above);

const pointsTotal = (items, values) => items.reduce((sum, item) => {
  const x = values[item.column];
  return sum + (Number.isNaN(x) ? item.unknown : isMet(item, x) ? item.points : 0);
}, 0);

const points = ({ items, scores }) => (values) => scores[pointsTotal(items, values)];

const SCORERS = { forest, logistic, blend, points };

/** Gives `(values, blanksUnknown) => score`. */
async function openScorer({ kind, description, arrays }) {
  const named = await Promise.all(Object.entries(arrays).map(async ([name, packed]) => [name, await unpack(packed)]));
  return SCORERS[kind](description, Object.fromEntries(named));
}

const riskAt = (score, { intercept, slope, margin }) =>
  expit(intercept + slope * Math.log((score + margin) / (1 - score + margin)));
