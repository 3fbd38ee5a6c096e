// What the viewer says about a method, above and below its code.
import { LISTING, SIDE, hasCode, rowsOfName, sourceOf } from "./data.js";
import { buttonFor, element } from "./dom.js";
import { effectsOf, formatChange, formatNumber, formatPercent, formatTime, toneOf } from "./format.js";
import { keyOf } from "./keys.js";
import { loadMoved, percentOf } from "./measures.js";
import { commandFor } from "./names.js";
import { navigate } from "./state.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {import("./detail.js").Detail} Detail */

/** The choice of places offers so many on either side of the one shown. */
const NEAR_PLACES = 100;

/** @type {(methods: Methods, row: number) => string} */
function placeName(methods, row) {
  const { platform, collection } = methods.results[methods.result[row]];
  const source = sourceOf(methods, row);
  return [platform, source.startsWith(collection) ? "" : collection, source, methods.tiers[methods.tier[row]][0]].filter(Boolean).join(" · ");
}

/**
 * Where the method is, as a choice if it changed in several places.
 * @type {(methods: Methods, row: number) => HTMLElement}
 */
function drawPlace(methods, row) {
  const rows = rowsOfName(methods, methods.name[row]);
  if (rows.length === 1) return element("p", "place quiet", placeName(methods, row));
  const choice = Object.assign(element("select", ""), { id: "viewer-place" });
  for (const own of rows.filter((other) => Math.abs(other - row) <= NEAR_PLACES)) {
    const title = `${placeName(methods, own)}: ${formatChange(methods.delta[own])} bytes${hasCode(methods, own) ? "" : ", no code"}`;
    choice.add(new Option(title, String(own), false, own === row));
  }
  choice.addEventListener("change", async () => {
    await navigate(keyOf(methods, Number(choice.value)), true);
    document.getElementById(choice.id)?.focus();
  });
  const position = `Place ${formatNumber(row - rows[0] + 1)} of ${formatNumber(rows.length)}`;
  return element("label", "place quiet", position, choice, element("kbd", "", "[ ]"));
}

/** @type {(figures: import("./measures.js").Figures) => HTMLElement} */
function drawFigures({ name, better, base, diff, change }) {
  const moved = change ? `${formatChange(change)}, ${formatPercent(percentOf(base, change))}` : "same size";
  return element("span", "", element("b", "", name), ` ${formatNumber(base)} → ${formatNumber(diff)} `, element("span", toneOf(change, better), `(${moved})`));
}

/** @type {(methods: Methods, row: number) => HTMLElement} */
function drawMetrics(methods, row) {
  const [base, change, side] = [methods.base[row], methods.delta[row], methods.side[row]];
  if (side !== SIDE.both) {
    const bytes = element("span", toneOf(change, "lower"), formatChange(change));
    return element("p", "metrics", element("span", "", element("b", "", `Only in the ${side === SIDE.base ? "base" : "diff"}`), " (", bytes, " bytes)"));
  }
  const metrics = element("p", "metrics", drawFigures({ name: "Bytes", better: "lower", base, diff: base + change, change }));
  // The code need not wait until the other metrics are unpacked.
  loadMoved(methods, row).then((moved) => metrics.append(...moved.flatMap((figures) => [" ", drawFigures(figures)])));
  return metrics;
}

/** @type {(className: string, sentence: import("./detail.js").Sentence) => HTMLElement} */
const drawSentence = (className, sentence) => element("p", className, ...sentence.map(([words, isName]) => (isName ? element("code", "", words) : words)));

/**
 * Of every other effect, fewer is better.
 * @type {Record<string, import("./data.js").Better>}
 */
const BETTER_OF_EFFECT = { "vector-loops": "higher", "vector-instructions": "neither" };

/** @type {(methods: Methods, row: number, detail: Detail | undefined, notice: string | undefined) => HTMLElement[]} */
export function drawAccount(methods, row, detail, notice) {
  const { inLoop, varies } = methods.accounts[methods.account[row]];
  const effects = effectsOf(methods, row).flatMap(([words, net, key]) => [element("span", `tag ${toneOf(net, BETTER_OF_EFFECT[key] ?? "lower")}`, words), " "]);
  const pattern = methods.patterns[methods.pattern[row]]?.[0];
  const notes = [...(varies ? ["Reruns of the base gave other code for it too, so this change may be chance."] : []), ...(detail?.notes ?? [])];
  return [
    notice && element("p", "notice", notice),
    drawPlace(methods, row),
    drawMetrics(methods, row),
    methods.times[row] && element("p", "", element("b", "", "Time"), ` ${formatTime(methods.times[row])} of the run, in all its compilations.`),
    (effects.length > 0 || pattern) && element("p", "effects", ...effects, element("span", "quiet", pattern ? `Grouped under: ${pattern}` : "")),
    ...(detail?.loops.map((loop) => drawSentence("loop", loop)) ?? [inLoop && element("p", "loop", "A loop changed.")]),
    detail?.callees.length && drawSentence("", detail.callees),
    ...notes.map((note) => element("p", "quiet", note)),
  ].filter((part) => part instanceof HTMLElement);
}

/**
 * Why there is no code to show, and where else there is some.
 * @type {(methods: Methods, row: number) => HTMLElement}
 */
export function drawAbsence(methods, row) {
  const isSuperpmi = methods.results[methods.result[row]].command?.startsWith("superpmi.py");
  const limit = isSuperpmi ? " superpmi.py disassembles at most 126 contexts of a collection, and its -metrics option makes it disassemble all." : "";
  const why = {
    [LISTING.none]: `This ${methods.noun}'s listings were not among the inputs.${limit}`,
    [LISTING.notKept]: `This ${methods.noun}'s code was not kept. Run jit-report collect with a higher --keep-diffs to keep more.`,
    [LISTING.kept]: `This ${methods.noun}'s code is in its job file, and was left out to keep this page small. Summarize fewer jobs at once to see it.`,
  };
  const other = rowsOfName(methods, methods.name[row]).find((own) => hasCode(methods, own));
  const offer = other === undefined ? [] : [buttonFor("", () => navigate(keyOf(methods, other), true), `Show its code in ${placeName(methods, other)}`)];
  return element("div", "absence", element("p", "", why[methods.listing[row]]), ...offer);
}

/** @type {(title: string, command: string) => HTMLElement} */
function drawCommand(title, command) {
  const code = element("code", "", command);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected: press Ctrl+C";
    }
  };
  const button = buttonFor("", copy, "Copy");
  return element("div", "toolbar", element("p", "", element("span", "quiet", title), " ", code), button);
}

/** @type {(methods: Methods, row: number, detail: Detail | undefined) => HTMLElement[]} */
export function drawCommands(methods, row, detail) {
  const { command } = methods.results[methods.result[row]];
  const again = methods.side[row] === SIDE.both && command?.replaceAll(methods.contextMark, String(methods.context[row]));
  return [
    methods.listing[row] !== LISTING.none && !detail?.isWhole && drawCommand(`To print the whole ${methods.noun}:`, commandFor(methods.names[methods.name[row]])),
    again && drawCommand("To compile it again:", again),
  ].filter((part) => part instanceof HTMLElement);
}
