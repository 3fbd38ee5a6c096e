// What each filter offers on this page, and what becomes of a link that asks for something else.
import { LISTING, SIDE } from "./data.js";
import { formatNumber } from "./format.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {Map<keyof State, string[][]>} Choices The value and title of each option. The first is the default. */

/** @type {(methods: import("./data.js").Methods) => Choices} */
export function choicesOf(methods) {
  /** @type {(names: string[]) => string[][]} */
  const distinct = (names) => [...new Set(names)].filter(Boolean).sort().map((name) => [name, name]);
  const sides = /** @type {const} */ (["base", "diff"]).filter((side) => methods.sides.includes(SIDE[side]));
  const effects = methods.effects.flatMap(([key, , many], effect) => {
    const moved = [-1, 1].filter((sign) => methods.accounts.some((account) => Math.sign(account.effects[effect] ?? 0) === sign));
    return moved.map((sign) => (sign < 0 ? [`fewer-${key}`, `Fewer ${many}`] : [`more-${key}`, `More ${many}`]));
  });
  const directions = [["smaller", "Smaller"], ["larger", "Larger"], ["same", "Same"], ...sides.map((side) => [`only-${side}`, `Only in ${side}`])];
  const hasSomeCode = methods.listing.includes(LISTING.kept) && (methods.detailCount < methods.rowCount || methods.listing.includes(LISTING.notKept));
  const isGroup = (/** @type {string} */ name) => methods.tiers.some(([exact, broad]) => broad === name && exact !== name);
  const all = ["", "All"];
  return new Map([
    ["platform", [all, ...distinct(methods.results.map((result) => result.platform))]],
    ["collection", [all, ...distinct(methods.results.map((result) => result.family))]],
    ["tier", [all, ...distinct(methods.tiers.flat()).map(([name]) => [name.toLowerCase(), isGroup(name) ? `Any ${name}` : name])]],
    ["direction", [["", "All changed"], ...directions]],
    ["pattern", [all, ...methods.patterns.map(([wording, count]) => [wording, `${wording} (${formatNumber(count)})`])]],
    ["effect", [["", "Any"], ...effects]],
    ["metric", [["", "Code size"], ...distinct(methods.metrics.map((metric) => metric.name))]],
    ["loop", [[""], ...(methods.accounts.some((account) => account.inLoop) ? [["changed"]] : [])]],
    ["code", [[""], ...(hasSomeCode ? [["shown"]] : [])]],
  ]);
}

/**
 * The state less what this page cannot show, and a notice for each such part.
 * @type {(methods: import("./data.js").Methods, choices: Choices, asked: State) => {state: State, notices: string[]}}
 */
export function settle(methods, choices, asked) {
  const state = { ...asked };
  const unknown = [...choices].filter(([key, options]) => !options.some(([value]) => value === state[key])).map(([key]) => key);
  if (!/^((-?\d+)?\.\.(-?\d+)?)?$/.test(state.bytes) || state.bytes === "..") unknown.push("bytes");
  if (!/^(-?(name|platform|collection|tier|time|base|diff|change|percent))?$/.test(state.sort)) unknown.push("sort");
  for (const key of unknown) state[key] = "";
  return { state, notices: unknown.map((key) => `This page has nothing for “${key}=${asked[key]}”, so that part of the link is ignored.`) };
}
