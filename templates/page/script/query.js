// Which rows a state selects, and the order of their names.
import { SIDE, hasCode } from "./data.js";
import { percentOf } from "./measures.js";
import { lowerBound } from "./unpack.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {import("./measures.js").Measure} Measure */
/** @typedef {import("./state.js").State} State */
/**
 * @typedef {object} Selection
 * @property {Measure} measure
 * @property {Uint8Array} matches 1 for each row that is selected.
 * @property {Uint32Array} leads In the list's order, the row that stands for each name: the one that sorts first.
 * @property {number} count Of rows.
 * @property {number} down The sum of the changes below 0.
 * @property {number} up
 * @property {number[]} apart By side, how many more rows match but for being on one side only.
 */

/** @type {string[] | undefined} */
let lowerNames;

/** @type {(methods: Methods) => string[]} */
export const searchIndex = (methods) => (lowerNames ??= methods.names.map((name) => name.toLowerCase()));

/**
 * Source code and listings join a name's parts in different ways, and a listing's header adds the tier in brackets.
 * @type {(query: string) => string[]}
 */
function wordsOf(query) {
  const words = query.toLowerCase().replace(/(?<=\S)\s+\([\w -]*\)?\s*$/, "").split(/[\s.:+]+/).filter(Boolean);
  // The longest word rules out most names.
  return words.sort((a, b) => b.length - a.length);
}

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

/**
 * Each filter is first judged for the few values of its column, so that the pass over the rows only looks them up.
 * @type {(methods: Methods, measure: Measure, state: State) => Omit<Selection, "leads">}
 */
function matchRows(methods, measure, state) {
  const { starts, result, tier, account, pattern, side, delta } = methods;
  const [words, { change }, [low, high]] = [wordsOf(state.q), measure, byteRange(state.bytes)];
  const names = words.length > 0 ? searchIndex(methods) : [];
  const isResult = Uint8Array.from(methods.results, (own) => Number((state.platform || own.platform) === own.platform && (state.collection || own.family) === own.family));
  const isTier = Uint8Array.from(methods.tiers, (own) => Number(!state.tier || own.some((name) => name.toLowerCase() === state.tier)));
  const isAccount = Uint8Array.from(methods.accounts.map(accountTest(methods, state)), Number);
  const wantedPattern = state.pattern ? methods.patterns.findIndex(([wording]) => wording === state.pattern) : -1;
  const [sign, needsCode] = [{ smaller: -1, larger: 1, same: 0 }[state.direction], state.code !== ""];
  // One-sided methods stand apart, unless they are searched for or there are no others.
  const isAnySide = !state.direction && (words.length > 0 || !side.includes(SIDE.both));
  const wantedSide = { "only-base": SIDE.base, "only-diff": SIDE.diff }[state.direction] ?? SIDE.both;
  const [matches, apart] = [new Uint8Array(methods.rowCount), [0, 0, 0]];
  let [count, down, up] = [0, 0, 0];
  for (let name = 0; name < methods.names.length; name++) {
    let found = 0;
    while (found < words.length && names[name].includes(words[found])) found++;
    if (found < words.length) continue;
    for (let row = starts[name]; row < starts[name + 1]; row++) {
      if (!(isResult[result[row]] & isTier[tier[row]] & isAccount[account[row]]) || delta[row] < low || delta[row] > high) continue;
      if ((wantedPattern >= 0 && pattern[row] !== wantedPattern) || (sign !== undefined && Math.sign(change[row]) !== sign)) continue;
      if (needsCode && !hasCode(methods, row)) continue;
      if (!isAnySide && side[row] !== wantedSide) {
        apart[side[row]]++;
        continue;
      }
      matches[row] = 1;
      count++;
      if (change[row] < 0) down += change[row];
      else if (change[row] > 0) up += change[row];
    }
  }
  return { measure, matches, count, down, up, apart };
}

/**
 * Each row's value in a column.
 * @type {(methods: Methods, measure: Measure, column: string) => (row: number) => number}
 */
function sortValue(methods, { base, diff, change }, column) {
  /** @type {(labels: string[], places: Float64Array) => (row: number) => number} */
  const byLabel = (labels, places) => {
    const sorted = labels.toSorted(new Intl.Collator("en").compare);
    const ranks = labels.map((label) => (label ? sorted.indexOf(label) : NaN));
    return (row) => ranks[places[row]];
  };
  switch (column) {
    case "name":
      return (row) => methods.name[row];
    case "platform":
      return byLabel(methods.results.map((result) => result.platform), methods.result);
    case "collection":
      return byLabel(methods.results.map((result) => result.family), methods.result);
    case "tier":
      return byLabel(methods.tiers.map(([exact]) => exact), methods.tier);
    case "base":
      return (row) => base[row];
    case "diff":
      return (row) => diff[row];
    case "change":
      return (row) => change[row];
    case "percent":
      return (row) => percentOf(base[row], methods.side[row] === SIDE.both ? change[row] : NaN);
    default:
      return (row) => -Math.abs(change[row]);
  }
}

/**
 * A stable sort. Sorting the bare numbers and then finding each row's place is several times faster than a comparator.
 * @type {(rows: Uint32Array, keys: Float64Array) => Uint32Array}
 */
function sortedByKey(rows, keys) {
  const sorted = keys.toSorted();
  const [order, taken] = [new Uint32Array(keys.length), new Uint32Array(keys.length)];
  for (let at = 0; at < keys.length; at++) {
    const place = lowerBound(sorted, keys[at]);
    order[place + taken[place]++] = rows[at];
  }
  return order;
}

/** @type {(methods: Methods, measure: Measure, state: State) => Selection} */
export function selectRows(methods, measure, state) {
  const matched = matchRows(methods, measure, state);
  const [{ matches }, { starts, chunk }, { change }] = [matched, methods, measure];
  const [valueOf, sign] = [sortValue(methods, measure, state.sort.replace("-", "")), state.sort.startsWith("-") ? -1 : 1];
  const [leads, keys] = [new Uint32Array(methods.names.length), new Float64Array(methods.names.length)];
  let count = 0;
  for (let name = 0; name < leads.length; name++) {
    let lead = -1;
    let least = Infinity;
    for (let row = starts[name]; row < starts[name + 1]; row++) {
      if (!matches[row]) continue;
      // What is not known comes last in either direction. Adding 0 makes -0 equal to 0.
      const value = valueOf(row) * sign + 0;
      const key = Number.isNaN(value) ? Infinity : Math.min(value, Number.MAX_VALUE);
      // Among equals, the larger change leads, and then one whose details are on the page.
      if (lead < 0 || key < least || (key === least && (Math.abs(change[row]) - Math.abs(change[lead]) || Number(chunk[lead] < 0 && chunk[row] >= 0)) > 0)) {
        lead = row;
        least = key;
      }
    }
    if (lead < 0) continue;
    leads[count] = lead;
    keys[count++] = least;
  }
  return { ...matched, leads: sortedByKey(leads, keys.subarray(0, count)) };
}
