// The page's sections, each drawn from the view.
import { element } from "../page/script/dom.js";
import { formatCount, formatNumber } from "../page/script/format.js";
import { chartOf } from "./chart.js";
import { rank, rowsOfStep } from "./data.js";
import { CODE_SIZE, changeOf, methodLink, platformCell, shortCommit, sizesOf, stepCells, tableOf } from "./view.js";

/** @typedef {import("./view.js").View} View */

const SHOWN = 10;
const TIMELINE_ROWS = 500;

/** @type {(...words: (Node | string)[]) => HTMLElement} */
const aside = (...words) => element("p", "quiet", ...words);

/** @type {(view: View, measure: import("./data.js").Measure, platforms: number[], within: HTMLElement) => HTMLElement[]} */
function chartsOf(view, measure, platforms, within) {
  const frame = { width: within.clientWidth, height: platforms.length > 2 || within.id === "timeline" ? 120 : 240 };
  return platforms.map((platform) => chartOf(view, measure, platform, { ...frame, id: `${within.id}-${platform}` }));
}

/** @type {(view: View, within: HTMLElement) => HTMLElement[]} */
export function plotsOf(view, within) {
  const { measure, history } = view;
  const platforms = view.platforms.filter((platform) => measure.changes[platform].some((change) => change !== null));
  const hasBreaks = history.gaps.length > 0 || platforms.some((platform) => measure.changes[platform].includes(null));
  const breaks = hasBreaks ? " It starts at 0 again after a gap (yellow), a failed run (red) or a commit without the figure." : "";
  const branches = history.steps.some((step) => step.isBranch) ? " A dashed line is a branch." : "";
  const how = `The changes, added up${measure.unit === "bytes" ? " in bytes" : ""}.${breaks}${branches} Choose a commit with a click or the arrow keys.`;
  return [element("h2", "", measure.name), aside(platforms.length ? how : "It was not measured here."), ...chartsOf(view, measure, platforms, within)];
}

/** @type {(view: View) => HTMLElement[]} */
export function rankingOf(view) {
  const { history, measure } = view;
  const rows = rank(measure, view.platforms).slice(0, SHOWN).map(({ step, platform, change }) => {
    const largest = measure.name === CODE_SIZE.name && !history.search ? rowsOfStep(history, step, [platform])[0] : undefined;
    const method = largest === undefined ? "" : methodLink(history.names[history.rows.name[largest]]);
    return [...stepCells(view, step), platformCell(view, platform), method, changeOf(change, measure)];
  });
  const table = tableOf(["Commit", "Date", "Platform", "Largest change"], [measure.name], rows);
  return [element("h2", "", "Commits that moved it most"), rows.length ? table : aside("No complete run shows a change in it.")];
}

/** @type {(view: View) => HTMLElement[]} */
export function commitOf(view) {
  const { history, platforms } = view;
  const { base, commit, day, verdict, isBranch, changed, listed, patterns } = history.steps[view.step];
  const facts = [day, base && `compared with ${shortCommit(base)}`, isBranch && "on a branch", `verdict: ${verdict}`].filter(Boolean).join(" · ");
  const measures = history.measures.filter((own) => own === view.measure || [CODE_SIZE.name, "Throughput"].includes(own.name));
  const figures = platforms.map((at) => [history.platforms[at], ...measures.map((own) => changeOf(own.changes[at][view.step], own))]);
  const parts = [aside(element("code", "", commit)), aside(facts), tableOf(["Platform"], measures.map((own) => own.name), figures)];

  const { name, platform, delta } = history.rows;
  const seen = new Set();
  const largest = rowsOfStep(history, view.step, platforms).filter((row) => seen.size < SHOWN && !seen.has(name[row]) && seen.add(name[row]));
  const methods = largest.map((row) => [methodLink(history.names[name[row]]), platformCell(view, platform[row]), changeOf(delta[row])]);
  const among = history.search ? ` with “${history.search}” in the name` : "";
  if (methods.length) parts.push(element("h3", "", `Largest of ${formatCount(changed, "change")}${among}`), tableOf(["Method", "Platform"], ["Bytes"], methods));
  else if (listed === changed) parts.push(aside(`No change of a method${among} is recorded.`));
  const edits = patterns.map((pattern) => [pattern.description, formatNumber(pattern.methods), changeOf(pattern.delta_bytes)]);
  if (edits.length) parts.push(element("h3", "", "Patterns"), tableOf(["Edit"], ["Methods", "Bytes"], edits));
  return parts;
}

/** @type {(view: View, within: HTMLElement) => HTMLElement[]} */
export function timelineOf(view, within) {
  const { history, search } = view;
  const { steps, names, rows } = history;
  const letters = (/** @type {string} */ text) => text.toLowerCase().replaceAll(" ", "");
  const wanted = letters(search);
  const found = new Set(names.includes(search) ? [names.indexOf(search)] : [...names.keys()].filter((at) => letters(names[at]).includes(wanted)));
  /** @type {number[]} */
  const own = [];
  rows.name.forEach((name, row) => found.has(name) && view.platforms.includes(rows.platform[row]) && own.push(row));
  const isCut = steps.some((step) => step.listed < step.changed);
  const cut = isCut ? [element("p", "notice", "This page has only the largest changes of each commit. ", element("code", "", "jit-report history --method"), " finds them all.")] : [];
  if (!own.length) return [element("h2", "", `No change of a method with “${search}” in its name is listed`), ...cut];
  if (found.size > 1) return [...matchesOf(view, own), ...cut];

  const platforms = view.platforms.filter((platform) => own.some((row) => rows.platform[row] === platform));
  const sizes = history.measures.find((measure) => measure.name === CODE_SIZE.name);
  const changes = history.platforms.map((_, platform) => steps.map((_, at) => (sizes?.changes[platform][at] ?? null) === null ? null : 0));
  /** @type {import("./data.js").Measure} */
  const measure = { ...CODE_SIZE, name: names[rows.name[own[0]]], changes };
  for (const row of own) {
    const [series, at] = [measure.changes[rows.platform[row]], rows.step[row]];
    if (series[at] !== null) series[at] += rows.delta[row];
  }
  const lines = own.slice(-TIMELINE_ROWS).map((row) => [...stepCells(view, rows.step[row]), platformCell(view, rows.platform[row]), sizesOf(history, row), changeOf(rows.delta[row])]);
  return [
    element("h2", "", element("code", "", measure.name)),
    // A sum over changes that are not all here would be wrong.
    ...(isCut ? cut : [aside("Its changes, added up over all its collections and compilations."), ...chartsOf(view, measure, platforms, within)]),
    ...(own.length > lines.length ? [aside(`The latest ${formatNumber(lines.length)} of ${formatCount(own.length, "change")}.`)] : []),
    tableOf(["Commit", "Date", "Platform"], ["Bytes", "Change"], lines),
  ];
}

/**
 * The names to choose from, by their largest change.
 * @type {(view: View, own: number[]) => HTMLElement[]}
 */
function matchesOf({ history: { names, rows } }, own) {
  /** @type {Map<number, number>} */
  const largest = new Map();
  for (const row of own) {
    if (Math.abs(rows.delta[row]) >= Math.abs(largest.get(rows.name[row]) ?? 0)) largest.set(rows.name[row], rows.delta[row]);
  }
  const shown = [...largest].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, SHOWN);
  const table = tableOf(["Method"], ["Largest change"], shown.map(([name, change]) => [methodLink(names[name]), changeOf(change)]));
  return [element("h2", "", `Choose one of ${formatCount(largest.size, "method")}`), table];
}
