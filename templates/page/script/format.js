// Numbers as the rest of the report writes them.

const plainNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const signedNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2, signDisplay: "exceptZero" });
const percents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });

/** @type {(value: number) => string} */
export const formatNumber = (value) => (Number.isNaN(value) ? "" : plainNumbers.format(value));

/** @type {(value: number) => string} */
export const formatChange = (value) => signedNumbers.format(value);

/** @type {(value: number) => string} */
export function formatPercent(value) {
  if (Number.isNaN(value)) return "";
  return Number.isFinite(value) ? `${percents.format(value)}%` : "from 0";
}

/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * The class that colours a change.
 * @type {(change: number, better: import("./data.js").Better) => string}
 */
export function toneOf(change, better) {
  if (change === 0 || better === "neither") return "";
  return change < 0 === (better === "lower") ? "good" : "bad";
}
