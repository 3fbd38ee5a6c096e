// Code size and the other metrics, as figures for each row.
import { SIDE } from "./data.js";
import { accumulate, lowerBound, unpackJson, unpackTable } from "./unpack.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {{rows: Float64Array, base: Float64Array, diff: Float64Array}} Moves The rows in which a metric moved. */
/**
 * One metric for every row. Its name is empty for code size. `change` is NaN where the metric was not measured, and
 * `base` and `diff` are also NaN where it did not move, since a job keeps only the values that did.
 * @typedef {{name: string, better: import("./data.js").Better, base: Float64Array, diff: Float64Array, change: Float64Array}} Measure
 */
/** @typedef {{name: string, better: import("./data.js").Better, base: number, diff: number, change: number}} Figures */

/** @type {Promise<Moves>[]} */
const unpackedMoves = [];
/** @type {Map<string, Promise<Measure>>} */
const measures = new Map();

/** Drops the error that subtracting decimals leaves. */
const difference = (/** @type {number} */ base, /** @type {number} */ diff) => Math.round((diff - base) * 1e9) / 1e9;

/** @type {(base: number, change: number) => number} */
export const percentOf = (base, change) => (change === 0 ? 0 : (change / Math.abs(base)) * 100);

/** @type {(methods: Methods, metric: number) => Promise<Moves>} */
async function unpackMoves(methods, metric) {
  const { rowCount, scale } = methods.metrics[metric];
  const [rows, base, diff] = [0, 1, 2].map(() => new Float64Array(rowCount));
  await unpackTable(`metric-${metric}`, [rows, base, diff]);
  accumulate(rows);
  for (let at = 0; at < rowCount; at++) {
    diff[at] = (base[at] + diff[at]) / scale;
    base[at] /= scale;
  }
  for (const [row, before, after] of /** @type {number[][]} */ (await unpackJson(`metric-${metric}-others`))) {
    const at = lowerBound(rows, row);
    [base[at], diff[at]] = [before, after];
  }
  return { rows, base, diff };
}

/** @type {(methods: Methods, metric: number) => Promise<Moves>} */
const loadMoves = (methods, metric) => (unpackedMoves[metric] ??= unpackMoves(methods, metric));

/** @type {(methods: Methods) => Promise<Measure>} */
async function sizeMeasure({ base: bytes, delta, side }) {
  const [base, diff] = [bytes.slice(), bytes.slice()];
  for (let row = 0; row < base.length; row++) {
    diff[row] = side[row] === SIDE.base ? NaN : bytes[row] + delta[row];
    if (side[row] === SIDE.diff) base[row] = NaN;
  }
  return { name: "", better: "lower", base, diff, change: delta };
}

/** @type {(methods: Methods, name: string) => Promise<Measure>} */
async function metricMeasure(methods, name) {
  const metric = methods.metrics.findIndex((own) => own.name === name);
  const moves = await loadMoves(methods, metric);
  const [base, diff, change] = [0, 1, 2].map(() => new Float64Array(methods.rowCount).fill(NaN));
  const isMeasured = methods.results.map((result) => result.metrics.includes(name));
  for (let row = 0; row < change.length; row++) if (isMeasured[methods.result[row]] && methods.side[row] === SIDE.both) change[row] = 0;
  for (let at = 0; at < moves.rows.length; at++) {
    const row = moves.rows[at];
    base[row] = moves.base[at];
    diff[row] = moves.diff[at];
    change[row] = difference(base[row], diff[row]);
  }
  return { name, better: methods.metrics[metric].better, base, diff, change };
}

/** @type {(methods: Methods, name: string) => Promise<Measure>} */
export function loadMeasure(methods, name) {
  const measure = measures.get(name) ?? (name ? metricMeasure(methods, name) : sizeMeasure(methods));
  measures.set(name, measure);
  return measure;
}

/** @type {(measure: Measure, row: number) => Figures} */
export const figuresOf = ({ name, better, base, diff, change }, row) => ({ name, better, base: base[row], diff: diff[row], change: change[row] });

/**
 * What stands for a base or diff that has no value.
 * @type {(figures: Figures) => string}
 */
export const absenceOf = ({ name, change }) => (!name ? "none" : change === 0 ? "unchanged" : "unknown");

/**
 * The metrics other than code size that moved in a row.
 * @type {(methods: Methods, row: number) => Promise<Figures[]>}
 */
export async function loadMoved(methods, row) {
  const all = await Promise.all(methods.metrics.map((_, metric) => loadMoves(methods, metric)));
  return all.flatMap(({ rows, base, diff }, metric) => {
    const [at, { name, better }] = [lowerBound(rows, row), methods.metrics[metric]];
    return rows[at] === row ? [{ name, better, base: base[at], diff: diff[at], change: difference(base[at], diff[at]) }] : [];
  });
}
