// What the reader has chosen, which is kept in the page's address, and the small parts that every section draws.
import { element, linkTo } from "../page/script/dom.js";
import { formatChange, formatNumber, formatPercent, toneOf } from "../page/script/format.js";

/** @typedef {import("./data.js").History} History */
/** @typedef {{history: History, measure: import("./data.js").Measure, platforms: number[], step: number, search: string}} View */
/** @typedef {Partial<Record<"measure" | "platform" | "commit" | "method", string>>} Choices */

export const chosen = () => new URLSearchParams(location.hash.slice(1));

/** @type {(choices: Choices) => string} */
export function addressWith(choices) {
  const all = Object.entries({ ...Object.fromEntries(chosen()), ...choices });
  return `#${new URLSearchParams(all.filter(([, value]) => value))}`;
}

/**
 * Changes the view without adding to the browser's history.
 * @type {(choices: Choices) => void}
 */
export const choose = (choices) => location.replace(addressWith(choices));

/** @type {(commit: string) => string} */
export const shortCommit = (commit) => (/^[\da-f]+$/i.test(commit) ? commit.slice(0, 7) : commit);

/**
 * What an address calls a step. Its commit will do, unless that was compared with two bases.
 * @type {(history: History, at: number) => string}
 */
export function keyOf({ steps }, at) {
  const { base, commit } = steps[at];
  return steps.findIndex((step) => step.commit === commit) === at ? commit : `${base}..${commit}`;
}

/** @type {(change: number, unit: string) => string} */
export const changeText = (change, unit) => (unit === "percent" ? formatPercent(Math.abs(change) < 0.005 ? 0 : change) : formatChange(change));

/** @type {Omit<import("./data.js").Measure, "changes">} */
export const CODE_SIZE = { name: "Code size", unit: "bytes", better: "lower" };

/** @type {(change: number | null, measure?: typeof CODE_SIZE) => HTMLElement} */
export function changeOf(change, { unit, better } = CODE_SIZE) {
  if (change === null) return element("span", "quiet", "unknown");
  const text = changeText(change, unit);
  return element("span", /[1-9]/.test(text) ? toneOf(change, better) : "", text);
}

/**
 * A step's link and its date.
 * @type {(view: View, at: number) => HTMLElement[]}
 */
export function stepCells(view, at) {
  const { commit, day, isBranch } = view.history.steps[at];
  const link = linkTo(addressWith({ commit: keyOf(view.history, at) }), element("code", "commit", shortCommit(commit)), isBranch ? " (branch)" : "");
  if (at === view.step) link.setAttribute("aria-current", "true");
  return [link, element("time", "", day ?? "")];
}

/** @type {(name: string) => HTMLElement} */
export const methodLink = (name) => linkTo(addressWith({ method: name }), element("code", "", name));

/** @type {(view: View, platform: number) => HTMLElement} */
export const platformCell = ({ history, platforms }, platform) => element("span", "platform", platforms.length > 1 ? history.platforms[platform] : "");

/** @type {(history: History, row: number) => string} */
export function sizesOf({ rows }, row) {
  const sizes = [rows.base[row], rows.base[row] + rows.delta[row]];
  return sizes.map((bytes, side) => (rows.absent[row] === side + 1 ? "absent" : formatNumber(bytes))).join(" → ");
}

/**
 * The `figures` columns follow the `labels`. A column whose cells are all empty is hidden.
 * @type {(labels: string[], figures: string[], rows: (HTMLElement | string)[][]) => HTMLElement}
 */
export function tableOf(labels, figures, rows) {
  const titles = [...labels, ...figures];
  const isFilled = titles.map((_, at) => rows.some((row) => (typeof row[at] === "string" ? row[at] : row[at].textContent)));
  const line = (/** @type {"th" | "td"} */ tag, /** @type {(HTMLElement | string)[]} */ cells) =>
    element("tr", "", ...cells.map((cell, at) => Object.assign(element(tag, at < labels.length ? "" : "figure", cell), { hidden: !isFilled[at] })));
  const head = element("thead", "", line("th", titles));
  return element("table", "", head, element("tbody", "", ...rows.map((row) => line("td", row))));
}
