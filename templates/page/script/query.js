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
 * All rows in order. Filtering keeps the order, so a sort is paid for once.
 * @type {(methods: Methods, state: State) => Uint32Array}
 */
function orderOf(methods, { metric, sort }) {
  const cached = orders.get(`${sort}\n${metric}`);
  if (cached) return cached;
  const sign = sort.startsWith("-") ? -1 : 1;
  const values = sortKeys(methods, measureOf(methods, metric), sort.replace("-", ""));
  // What is not known comes last in either direction.
  const keys = new Float64Array(values).map((value) => (Number.isNaN(value) ? Infinity : Math.min(value * sign, Number.MAX_VALUE)));
  const rows = methods.name.map((_, row) => row).sort((a, b) => (keys[a] < keys[b] ? -1 : Number(keys[a] > keys[b])));
  const order = new Uint32Array(rows);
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
  const matches = new Uint8Array(methods.name.length).map((_, row) => {
    const isInScope = inPlace[methods.place[row]] && (!state.tier || methods.tier[row] === tier) && (!state.pattern || methods.pattern[row] === pattern);
    const isInRange = methods.delta[row] >= low && methods.delta[row] <= high && goesThatWay(row);
    return Number(isInScope && isInRange && words.every((word) => names[row].includes(word)));
  });
  return orderOf(methods, state).filter((row) => matches[row]);
}
