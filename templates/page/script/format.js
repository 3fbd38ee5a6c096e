// Numbers as the rest of the report writes them.

const plainNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const signedNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2, signDisplay: "exceptZero" });
const percents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });
const tinyNumbers = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 1 });

/**
 * What is not zero never prints as zero.
 * @type {(format: Intl.NumberFormat, value: number, plus: string) => string}
 */
function formatWith(format, value, plus) {
  if (Number.isNaN(value)) return "";
  return value !== 0 && Math.abs(value) < 0.005 ? `${value > 0 ? plus : ""}${tinyNumbers.format(value)}` : format.format(value);
}

/** @type {(value: number) => string} */
export const formatNumber = (value) => formatWith(plainNumbers, value, "");

/** @type {(value: number) => string} */
export const formatChange = (value) => formatWith(signedNumbers, value, "+");

/** @type {(value: number) => string} */
export function formatPercent(value) {
  if (Number.isNaN(value)) return "";
  return Number.isFinite(value) ? `${formatWith(percents, value, "+")}%` : "from 0";
}

/**
 * A share of a profiled run, which is given in hundredths of a percent.
 * @type {(share: number) => string}
 */
export const formatShare = (share) => (share > 0 && share < 10 ? "<0.1%" : `${(share / 100).toFixed(1)}%`);

/** @type {(time: import("./data.js").Time) => string} */
export const formatTime = ({ shares }) => shares.map(formatShare).join(" → ");

/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * The class that colours a change.
 * @type {(change: number, better: import("./data.js").Better) => string}
 */
export function toneOf(change, better) {
  if (!change || better === "neither") return "";
  return change < 0 === (better === "lower") ? "good" : "bad";
}

/**
 * Each effect that moved in a row, such as "2 fewer null checks", and by how much.
 * @type {(methods: import("./data.js").Methods, row: number) => [words: string, net: number, key: string][]}
 */
export function effectsOf(methods, row) {
  const { effects } = methods.accounts[methods.account[row]];
  return methods.effects.flatMap(([key, one, many], at) => {
    const net = effects[at];
    return net ? [[`${formatNumber(Math.abs(net))} ${net < 0 ? "fewer" : "more"} ${Math.abs(net) === 1 ? one : many}`, net, key]] : [];
  });
}

/** @type {(word: string) => string} */
export const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
