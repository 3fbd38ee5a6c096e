// The list that src/render/page/data/list.rs writes. A row is one method in one collection on one platform.
import { accumulate, unpackJson, unpackLines, unpackTable } from "./unpack.js";

/** @typedef {"lower" | "higher" | "neither"} Better */
/** @typedef {{platform: string, collection: string, family: string, command: string | null, metrics: string[]}} Result */
/** @typedef {{effects: (number | null)[], inLoop: boolean, varies: boolean}} Account */
/**
 * What the columns' numbers stand for.
 * @typedef {object} Legend
 * @property {number} rowCount
 * @property {string} noun
 * @property {boolean} hasContexts
 * @property {string} contextMark
 * @property {Result[]} results
 * @property {string[]} files
 * @property {[exact: string, broad: string][]} tiers
 * @property {[wording: string, methods: number][]} patterns
 * @property {[key: string, one: string, many: string][]} effects
 * @property {Account[]} accounts
 */
/** @typedef {{metrics: {name: string, better: Better, rowCount: number, scale: number}[], detailCount: number, isCut: boolean}} Contents */
/** @typedef {"name" | "result" | "file" | "tier" | "account" | "pattern" | "side" | "listing" | "context" | "base" | "delta"} Column */
/**
 * The rows of name N run from `starts[N]` to `starts[N + 1]`. `chunk` is where a row's details are, or -1.
 * @typedef {Legend & Contents & Record<Column, Float64Array> & {names: string[], starts: Uint32Array, chunk: Int32Array}} Methods
 */

export const SIDE = { both: 0, base: 1, diff: 2 };
export const LISTING = { none: 0, notKept: 1, kept: 2 };

/** @returns {Promise<Methods>} */
export async function loadMethods() {
  /** @type {[Legend, Contents]} */
  const [legend, contents] = await Promise.all([unpackJson("legend"), unpackJson("contents")]);
  const [names, columns, [steps, chunks]] = await Promise.all([
    unpackLines("names"),
    unpackTable("rows", 11, legend.rowCount),
    unpackTable("chunk-index", 2, contents.detailCount),
  ]);
  const [name, result, file, tier, account, pattern, side, listing, context, base, delta] = columns;
  const [starts, lastContexts] = [new Uint32Array(names.length + 1), new Float64Array(legend.results.length)];
  // The first column marks each name's first row, and the context is a step from the last of its result.
  for (let row = 0, current = -1; row < legend.rowCount; row++) {
    if (name[row]) starts[++current] = row;
    name[row] = current;
    context[row] = lastContexts[result[row]] += context[row];
  }
  starts[names.length] = legend.rowCount;
  const chunk = new Int32Array(legend.rowCount).fill(-1);
  accumulate(steps).forEach((row, at) => (chunk[row] = chunks[at]));
  return { ...legend, ...contents, names, starts, chunk, name, result, file, tier, account, pattern, side, listing, context, base, delta };
}

/** @type {(methods: Methods, name: number) => number[]} */
export const rowsOfName = ({ starts }, name) => Array.from({ length: starts[name + 1] - starts[name] }, (_, at) => starts[name] + at);

/** @type {(methods: Methods, row: number) => boolean} */
export const hasCode = (methods, row) => methods.chunk[row] >= 0 && methods.listing[row] === LISTING.kept;

/**
 * Where in its collection a row is.
 * @type {(methods: Methods, row: number) => string}
 */
export const sourceOf = (methods, row) => methods.files[methods.file[row]] || (methods.hasContexts ? `context ${methods.context[row]}` : "");
