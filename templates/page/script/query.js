// Which rows a state shows, and in what order.
import { KIND, TIERS, measureOf } from "./data.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {import("./state.js").State} State */

/** @type {Map<string, Uint32Array>} */
const orders = new Map();
/** @type {string[] | undefined} */
let lowerNames;

/**
 * Each row's value for a column. Lower sorts first.
 * @param {Methods} methods
 * @param {import("./data.js").Measure} measure
 * @param {string} column
 * @returns {ArrayLike<number>}
 */
function sortKeys(methods, measure, column) {
  switch (column) {
    case "name":
      return methods.name.map((_, row) => row);
    case "platform":
    case "collection": {
      const shown = methods.places.map((place) => (column === "platform" ? place.platform : place.family));
      const names = [...new Set(shown)].sort();
      const ranks = shown.map((name) => names.indexOf(name));
      return methods.place.map((place) => ranks[place]);
    }
    case "tier":
      return methods.tier;
    case "base":
    case "diff":
    case "change":
    case "percent":
      return measure[column];
    default:
      return measure.change.map((change) => -Math.abs(change));
  }
}

/**
 * A stable sort. Sorting the bare numbers and then finding each row's place is several times faster than a comparator.
 * @type {(keys: Float64Array) => Uint32Array}
 */
function rowsByKey(keys) {
  const sorted = keys.toSorted();
  const [order, taken] = [new Uint32Array(keys.length), new Uint32Array(keys.length)];
  for (let row = 0; row < keys.length; row++) {
    let low = 0;
    for (let high = keys.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (sorted[middle] < keys[row]) low = middle + 1;
      else high = middle;
    }
    order[low + taken[low]++] = row;
  }
  return order;
}

/**
 * All rows in order. Filtering keeps the order, so a sort is paid for once.
 * @type {(methods: Methods, state: State) => Uint32Array}
 */
function orderOf(methods, { metric, sort }) {
  const cached = orders.get(`${sort}\n${metric}`);
  if (cached) return cached;
  const sign = sort.startsWith("-") ? -1 : 1;
  const values = sortKeys(methods, measureOf(methods, metric), sort.replace("-", ""));
  const keys = new Float64Array(values.length);
  // What is not known comes last in either direction. Adding 0 makes -0 equal to 0.
  for (let row = 0; row < keys.length; row++) keys[row] = Number.isNaN(values[row]) ? Infinity : Math.min(values[row] * sign + 0, Number.MAX_VALUE);
  const order = rowsByKey(keys);
  orders.set(`${sort}\n${metric}`, order);
  return order;
}

/** @type {(bytes: string) => [number, number]} */
export function byteRange(bytes) {
  const [low, high] = bytes.split("..");
  return [Number(low || -Infinity), Number(high || Infinity)];
}

/** @type {(methods: Methods, state: State) => (row: number) => boolean} */
function directionTest(methods, state) {
  const { change } = measureOf(methods, state.metric);
  /** @type {(row: number) => boolean} */
  const isPaired = (row) => methods.kind[row] < KIND.onlyBase;
  switch (state.direction) {
    case "smaller":
      return (row) => change[row] < 0 && isPaired(row);
    case "larger":
      return (row) => change[row] > 0 && isPaired(row);
    case "same":
      return (row) => change[row] === 0 && isPaired(row);
    case "only-base":
      return (row) => methods.kind[row] === KIND.onlyBase;
    case "only-diff":
      return (row) => methods.kind[row] === KIND.onlyDiff;
    default:
      // One-sided methods stand apart, unless there are no others.
      return methods.kind.some((kind) => kind < KIND.onlyBase) ? isPaired : () => true;
  }
}

/** @type {(methods: Methods, state: State) => Uint32Array} */
export function selectRows(methods, state) {
  const words = state.q.toLowerCase().split(/\s+/).filter(Boolean);
  const names = words.length > 0 ? (lowerNames ??= methods.name.map((name) => name.toLowerCase())) : [];
  const inPlace = methods.places.map((place) => (state.platform || place.platform) === place.platform && (state.collection || place.family) === place.family);
  const tier = TIERS.findIndex((name) => name.toLowerCase() === state.tier);
  const pattern = Number(state.pattern);
  const [low, high] = byteRange(state.bytes);
  const goesThatWay = directionTest(methods, state);
  // Testing in row order reads each column front to back, which is several times faster than in sorted order.
  const matches = new Uint8Array(methods.name.length);
  for (let row = 0; row < matches.length; row++) {
    if (!inPlace[methods.place[row]] || (state.tier && methods.tier[row] !== tier) || (state.pattern && methods.pattern[row] !== pattern)) continue;
    if (!(methods.delta[row] >= low && methods.delta[row] <= high && goesThatWay(row))) continue;
    let found = 0;
    while (found < words.length && names[row].includes(words[found])) found++;
    matches[row] = Number(found === words.length);
  }
  const rows = orderOf(methods, state).slice();
  let count = 0;
  for (let at = 0; at < rows.length; at++) if (matches[rows[at]]) rows[count++] = rows[at];
  return rows.subarray(0, count);
}
