// Draws a diff, unified or side by side, with long runs of unchanged lines folded.
import { bestPairs, highlight, mnemonicOf } from "./assembly.js";
import { element } from "./dom.js";
import { formatCount } from "./format.js";

/** @typedef {{kind: "same" | "change" | "gap", same: string[], removed: string[], added: string[]}} Run */
/** @typedef {[string | undefined, string | undefined]} LinePair */

const CONTEXT = 3;

/** @type {(text: string) => Run[]} */
function runsOf(text) {
  /** @type {Run[]} */
  const runs = [];
  for (const line of text.split("\n").filter(Boolean)) {
    const list = line[0] === "-" ? "removed" : line[0] === "+" ? "added" : "same";
    const kind = line[0] === "@" ? "gap" : list === "same" ? "same" : "change";
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, same: [], removed: [], added: [] });
    runs[runs.length - 1][list].push(line.slice(1));
  }
  return runs;
}

/**
 * Pairs the removed and added lines that are most alike, and those between them one to one if they are as many.
 * @type {(run: Run) => LinePair[]}
 */
function pairLines({ removed, added }) {
  /** @type {LinePair[]} */
  const pairs = [];
  const [before, after] = [removed, added].map((lines) => lines.map((code) => ({ mnemonic: mnemonicOf(code), words: code.match(/\w+/g) ?? [] })));
  const places = bestPairs(before, after, (a, b) => (a.mnemonic === b.mnemonic ? 1 + a.words.filter((word, at) => word === b.words[at]).length : 0));
  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of [...places, [removed.length, added.length]]) {
    while (nextI - i === nextJ - j && i < nextI) pairs.push([removed[i++], added[j++]]);
    while (i < nextI) pairs.push([removed[i++], undefined]);
    while (j < nextJ) pairs.push([undefined, added[j++]]);
    if (i < removed.length) pairs.push([removed[i++], added[j++]]);
  }
  return pairs;
}

/** @type {(mark: " " | "-" | "+", code: string | undefined, counterpart?: string) => HTMLElement} */
function codeLine(mark, code, counterpart) {
  if (code === undefined) return element("div", "line");
  return element("div", `line ${{ " ": "same", "-": "removed", "+": "added" }[mark]}`, mark, ...highlight(code, counterpart));
}

/** @type {(run: Run, isSplit: boolean) => HTMLElement[]} */
function changedLines(run, isSplit) {
  const pairs = pairLines(run);
  /** @type {(pair: LinePair) => HTMLElement} */
  const before = ([old, now]) => codeLine("-", old, now);
  /** @type {(pair: LinePair) => HTMLElement} */
  const after = ([old, now]) => codeLine("+", now, old);
  if (isSplit) return pairs.map((pair) => element("div", "sides", before(pair), after(pair)));
  return [...pairs.filter(([old]) => old !== undefined).map(before), ...pairs.filter(([, now]) => now !== undefined).map(after)];
}

/** @type {(lines: string[], isSplit: boolean) => HTMLElement[]} */
function sameLines(lines, isSplit) {
  return lines.map((code) => (isSplit ? element("div", "sides", codeLine(" ", code), codeLine(" ", code)) : codeLine(" ", code)));
}

/**
 * Shows `head` lines at the start and `tail` at the end, and a button for those between.
 * @type {(lines: string[], head: number, tail: number, isSplit: boolean) => HTMLElement[]}
 */
function foldedLines(lines, head, tail, isSplit) {
  const hidden = lines.slice(head, Math.max(head, lines.length - tail));
  if (hidden.length < 2) return sameLines(lines, isSplit);
  const button = element("button", "line gap", ` ↕ Show ${formatCount(hidden.length, "unchanged line")}`);
  button.addEventListener("click", () => {
    /** @type {HTMLElement | null} */ (button.closest("[tabindex]"))?.focus({ preventScroll: true });
    button.replaceWith(...sameLines(hidden, isSplit));
  });
  return [...sameLines(lines.slice(0, head), isSplit), button, ...sameLines(lines.slice(lines.length - tail), isSplit)];
}

/** @type {(text: string, isSplit: boolean) => HTMLElement} */
export function drawDiff(text, isSplit) {
  const lines = runsOf(text).flatMap((run, at, runs) => {
    if (run.kind === "change") return changedLines(run, isSplit);
    if (run.kind === "gap") return [element("div", "line gap", ` ⋯ ${run.same[0] ? formatCount(Number(run.same[0]), "unchanged line") : "Unchanged lines"} not kept`)];
    const [head, tail] = [runs[at - 1], runs[at + 1]].map((next) => (next?.kind === "change" ? CONTEXT : 0));
    return foldedLines(run.same, head, tail, isSplit);
  });
  const listing = element("div", "listing");
  lines.forEach((line) => listing.append(line));
  return listing;
}
