// Which rows a state selects. Each filter that is set makes one quick pass over its own column.
import { LISTING, SIDE } from "./data.js";
import { wordsOf } from "./names.js";
import { orderLeads } from "./order.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {import("./measures.js").Measure} Measure */
/** @typedef {import("./state.js").State} State */
/**
 * @typedef {object} Selection
 * @property {Measure} measure
 * @property {Uint8Array} matches 1 for each row that is selected.
 * @property {Uint32Array} leads In the list's order, the row that stands for each name: the one that sorts first.
 * @property {number} count Of rows.
 * @property {number} unmeasured How many of the rows lack the measure.
 * @property {number} down The sum of the changes below 0.
 * @property {number} up
 * @property {number[]} apart By side, how many more rows match but for being on one side only.
 */

/** @type {string[] | undefined} */
let lowerNames;

/** @type {(methods: Methods) => string[]} */
export const searchIndex = (methods) => (lowerNames ??= methods.names.map((name) => name.toLowerCase()));

/** @type {(bytes: string) => [number, number]} */
export function byteRange(bytes) {
  const [low, high] = bytes.split("..");
  return [Number(low || -Infinity), Number(high || Infinity)];
}

/** @type {(methods: Methods, state: State) => (account: import("./data.js").Account) => boolean} */
function accountTest(methods, state) {
  const effect = methods.effects.findIndex(([key]) => state.effect.replace(/^\w+-/, "") === key);
  const sign = state.effect.startsWith("more") ? 1 : -1;
  return ({ effects, inLoop }) => (!state.loop || inLoop) && (effect < 0 || Math.sign(effects[effect] ?? 0) === sign);
}

/** @type {(matches: Uint8Array, names: string[], starts: Uint32Array, words: string[]) => void} */
function keepNames(matches, names, starts, words) {
  for (let name = 0; name < names.length; name++) {
    let found = 0;
    while (found < words.length && names[name].includes(words[found])) found++;
    if (found < words.length) for (let row = starts[name]; row < starts[name + 1]; row++) matches[row] = 0;
  }
}

/**
 * `wanted` has a verdict for each value of the column, so that the pass over the rows only looks them up.
 * @type {(matches: Uint8Array, column: Int32Array, wanted: boolean[]) => void}
 */
function keepWanted(matches, column, wanted) {
  if (wanted.every(Boolean)) return;
  const isWanted = Uint8Array.from(wanted, Number);
  for (let row = 0; row < matches.length; row++) matches[row] &= isWanted[column[row]];
}

/** @type {(matches: Uint8Array, column: Float64Array | Int32Array, range: number[]) => void} */
function keepBetween(matches, column, [low, high]) {
  for (let row = 0; row < matches.length; row++) matches[row] &= Number(column[row] >= low) & Number(column[row] <= high);
}

/** @type {(matches: Uint8Array, side: Int32Array) => number[]} */
function countBySide(matches, side) {
  const counts = new Uint32Array(3);
  for (let row = 0; row < matches.length; row++) counts[side[row]] += matches[row];
  return [...counts];
}

/** @type {(matches: Uint8Array, change: Float64Array) => {count: number, unmeasured: number, down: number, up: number}} */
function sumsOf(matches, change) {
  let count = 0;
  let unmeasured = 0;
  let down = 0;
  let up = 0;
  for (let row = 0; row < matches.length; row++) {
    if (matches[row] === 0) continue;
    count++;
    if (change[row] < 0) down += change[row];
    else if (change[row] > 0) up += change[row];
    else if (Number.isNaN(change[row])) unmeasured++;
  }
  return { count, unmeasured, down, up };
}

/** @type {(methods: Methods, measure: Measure, state: State) => Selection} */
export function selectRows(methods, measure, state) {
  const [matches, words] = [new Uint8Array(methods.rowCount).fill(1), wordsOf(state.q)];
  const pattern = methods.patterns.findIndex(([wording]) => wording === state.pattern);
  const direction = { smaller: [-Infinity, -Number.MIN_VALUE], larger: [Number.MIN_VALUE, Infinity], same: [0, 0] }[state.direction];
  if (words.length > 0) keepNames(matches, searchIndex(methods), methods.starts, words);
  keepWanted(matches, methods.result, methods.results.map((own) => (state.platform || own.platform) === own.platform && (state.collection || own.family) === own.family));
  keepWanted(matches, methods.tier, methods.tiers.map((own) => !state.tier || own.some((name) => name.toLowerCase() === state.tier)));
  keepWanted(matches, methods.account, methods.accounts.map(accountTest(methods, state)));
  if (state.pattern) keepBetween(matches, methods.pattern, [pattern, pattern]);
  if (state.bytes) keepBetween(matches, methods.delta, byteRange(state.bytes));
  if (direction) keepBetween(matches, measure.change, direction);
  if (state.code) {
    keepBetween(matches, methods.listing, [LISTING.kept, LISTING.kept]);
    keepBetween(matches, methods.chunk, [0, Infinity]);
  }
  // One-sided methods stand apart, unless they are searched for or there are no others.
  const isAnySide = !state.direction && (words.length > 0 || !methods.sides.includes(SIDE.both));
  const side = { "only-base": SIDE.base, "only-diff": SIDE.diff }[state.direction] ?? SIDE.both;
  const isWanted = Object.values(SIDE).map((own) => isAnySide || own === side || !methods.sides.includes(own));
  const apart = isWanted.every(Boolean) ? [0, 0, 0] : countBySide(matches, methods.side);
  keepWanted(matches, methods.side, isWanted);
  return { measure, matches, apart, ...sumsOf(matches, measure.change), leads: orderLeads(methods, measure, matches, state.sort) };
}
