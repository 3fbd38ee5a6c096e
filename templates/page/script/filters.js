// The controls above the list, and the line that says what they left.
import { exportCsv } from "./csv.js";
import { KIND, TIERS, measureOf } from "./data.js";
import { byId, onClick } from "./dom.js";
import { formatChange, formatCount } from "./format.js";
import { byteRange, selectRows } from "./query.js";
import { FILTERS, navigate, readState } from "./state.js";

/**
 * The value and title of each option, for each list. The first is the default.
 * @type {(methods: import("./data.js").Methods) => [keyof import("./state.js").State, string[][]][]}
 */
function choicesOf(methods) {
  /** @type {(names: string[]) => string[][]} */
  const distinct = (names) => [...new Set(names)].sort().map((name) => [name, name]);
  const oneSided = /** @type {const} */ ([[KIND.onlyBase, "only-base", "Only in base"], [KIND.onlyDiff, "only-diff", "Only in diff"]]);
  const directions = oneSided.filter(([kind]) => methods.kind.includes(kind)).map(([, ...choice]) => choice);
  return [
    ["platform", [["", "All"], ...distinct(methods.places.map((place) => place.platform))]],
    ["collection", [["", "All"], ...distinct(methods.places.map((place) => place.family))]],
    ["tier", [["", "All"], ...TIERS.filter((name, at) => name && methods.tier.includes(at)).map((name) => [name.toLowerCase(), name])]],
    ["direction", [["", "All changed"], ["smaller", "Smaller"], ["larger", "Larger"], ["same", "Same"], ...directions]],
    ["pattern", [["", "All"], ...methods.patterns.map((title, at) => [String(at), title])]],
    ["metric", [["", "Code size"], ...distinct(Object.keys(methods.metrics).filter(Boolean))]],
  ];
}

/** @type {(methods: import("./data.js").Methods, state: import("./state.js").State, rows: Uint32Array) => string} */
function statusOf(methods, state, rows) {
  const { change } = measureOf(methods, state.metric);
  let [down, up] = [0, 0];
  for (const row of rows) {
    down += Math.min(change[row], 0);
    up += Math.max(change[row], 0);
  }
  const [low, high] = byteRange(state.bytes).map((end) => (Number.isFinite(end) ? formatChange(end) : ""));
  const span = low && high ? `${low === high ? low : `${low} to ${high}`} bytes` : `${low || high} bytes or beyond`;
  const matched = `${formatCount(rows.length, "method")}${state.bytes ? ` that changed by ${span}` : ""}`;
  if (rows.length === 0) return "No method matches.";
  return `${matched}: ${formatChange(down + up)} ${state.metric || "bytes"} (${formatChange(down)} / ${formatChange(up)})${state.sort ? "" : ", largest change first"}`;
}

/**
 * @param {import("./data.js").Methods} methods
 * @returns {(state: import("./state.js").State, rows: Uint32Array) => void}
 */
export function createFilters(methods) {
  const search = byId("filter-q", HTMLInputElement);
  search.addEventListener("input", () => navigate({ q: search.value, page: "" }, readState().q !== ""));
  const lists = choicesOf(methods).map(([key, choices]) => {
    const list = byId(`filter-${key}`, HTMLSelectElement);
    choices.forEach(([value, title]) => list.add(new Option(title, value)));
    list.disabled = choices.length === 1;
    list.addEventListener("change", () => navigate({ [key]: list.value, page: "" }));
    return { key, list };
  });
  const clear = onClick("clear", () => {
    navigate({ ...Object.fromEntries(FILTERS.map((key) => [key, ""])), page: "" });
    search.focus();
  });
  onClick("export", () => exportCsv(methods, selectRows(methods, readState()), readState().metric));

  return (state, rows) => {
    if (search.value !== state.q) search.value = state.q;
    for (const { key, list } of lists) list.value = state[key];
    clear.hidden = FILTERS.every((key) => !state[key]);
    byId("status", HTMLElement).textContent = statusOf(methods, state, rows);
  };
}
