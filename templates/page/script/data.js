// Unpacks the columns that src/render/page/data.rs writes.
import { byId } from "./dom.js";

/** @typedef {"lower" | "higher" | "neither"} Better */
/** @typedef {{platform: string, collection: string, family: string, file: string | null, command: string | null}} Place */
/** @typedef {{text: string, omitted: number, note: string}} Diff */
/**
 * One array per column. Rows are in name order.
 * @typedef {object} Methods
 * @property {Place[]} places
 * @property {string[]} patterns
 * @property {string} contextMark
 * @property {string[]} name
 * @property {number[]} place
 * @property {number[]} context
 * @property {number[]} tier
 * @property {number[]} base
 * @property {number[]} delta
 * @property {number[]} pattern
 * @property {number[]} kind
 * @property {Record<string, {better: Better, step: number[], base: number[], diff: number[]}>} metrics
 */
/**
 * One metric for every row. `base` and `diff` are NaN where they are not known.
 * @typedef {{better: Better, base: Float64Array, diff: Float64Array, change: Float64Array, percent: Float64Array}} Measure
 */

export const TIERS = ["", "MinOpts", "FullOpts"];
export const KIND = { noListings: 0, notKept: 1, kept: 2, onlyBase: 3, onlyDiff: 4 };

/** @type {Map<string, Measure>} */
const measures = new Map();
/** @type {Promise<{texts: [Omit<Diff, "note">, string][], rows: Record<number, number>}> | undefined} */
let unpackedDiffs;

/**
 * @template T
 * @param {string} id
 * @returns {Promise<T>}
 */
function unpack(id) {
  const binary = atob(byId(id, HTMLScriptElement).text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @returns {Promise<Methods>} */
export async function loadMethods() {
  /** @type {Methods} */
  const methods = await unpack("method-data");
  for (let row = 1; row < methods.name.length; row++) methods.name[row] ||= methods.name[row - 1];
  return methods;
}

/**
 * The diffs are unpacked when the first is opened, so that they do not delay the list.
 * @param {number} row
 * @returns {Promise<Diff | undefined>}
 */
export async function loadDiff(row) {
  const { texts, rows } = await (unpackedDiffs ??= unpack("diff-data"));
  const [diff, note] = texts[rows[row]] ?? [];
  return diff && { ...diff, note };
}

/**
 * @param {Methods} methods
 * @param {string} metric A metric's name. Any other string means code size.
 * @returns {Measure}
 */
export function measureOf(methods, metric) {
  const moved = Object.hasOwn(methods.metrics, metric) ? methods.metrics[metric] : undefined;
  const known = measures.get(moved ? metric : "");
  if (known) return known;
  const [base, diff, change, percent] = [NaN, NaN, 0, NaN].map((value) => new Float64Array(methods.name.length).fill(value));
  /** @type {(row: number, before: number, after: number) => void} */
  const set = (row, before, after) => {
    const kind = methods.kind[row];
    if (kind !== KIND.onlyDiff) base[row] = before;
    if (kind !== KIND.onlyBase) diff[row] = after;
    change[row] = Math.round((after - before) * 1e6) / 1e6;
    if (kind < KIND.onlyBase) percent[row] = change[row] && (change[row] / Math.abs(before)) * 100;
  };
  let row = 0;
  if (moved) moved.step.forEach((step, at) => set((row += step), moved.base[at], moved.diff[at]));
  else methods.base.forEach((bytes, at) => set(at, bytes, bytes + methods.delta[at]));
  const measure = { better: moved?.better ?? "lower", base, diff, change, percent };
  measures.set(moved ? metric : "", measure);
  return measure;
}
