// The controls above the list, and the line that says what they left.
import { exportCsv } from "./csv.js";
import { SIDE, hasTimes } from "./data.js";
import { byId, element, linkTo, onClick } from "./dom.js";
import { formatChange, formatCount, formatNumber } from "./format.js";
import { byteRange } from "./query.js";
import { FILTERS, NO_METHOD, fragmentWith, navigate, readState } from "./state.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {import("./query.js").Selection} Selection */
/** @typedef {import("./state.js").State} State */

/** @type {(methods: Methods, state: State, selection: Selection) => string} */
function statusOf({ noun, rowNoun, isCut }, state, { count, unmeasured, leads, down, up }) {
  if (count === 0) return `No ${noun} ${isCut ? "that this page lists " : ""}matches.`;
  const [low, high] = byteRange(state.bytes).map((end) => (Number.isFinite(end) ? formatChange(end) : ""));
  const span = low && high ? `${low === high ? low : `${low} to ${high}`} bytes` : `${low || high} bytes or beyond`;
  const matched = `${formatCount(count, isCut ? `listed ${rowNoun}` : rowNoun)}${state.bytes ? ` that changed by ${span}` : ""}`;
  const names = leads.length < count ? `, under ${formatCount(leads.length, "name")}` : "";
  if (unmeasured === count) return `${matched}${names}: ${state.metric} was not measured.`;
  const lacking = unmeasured > 0 ? `, not measured in ${formatNumber(unmeasured)}` : "";
  return `${matched}${names}: ${formatChange(Math.round((down + up) * 1e6) / 1e6)} ${state.metric || "bytes"} (${formatChange(down)} / ${formatChange(up)})${lacking}.`;
}

/**
 * What the rows show, and links to the one-sided methods that the filters also match.
 * @type {(methods: Methods, state: State, selection: Selection) => (Node | string)[]}
 */
function asideOf(methods, state, { count, leads, apart }) {
  const isByTime = hasTimes(methods) && !state.sort && !state.metric;
  const lead = state.sort && !state.sort.endsWith("name") ? "the place that sorts first" : "its largest change";
  const order = isByTime ? " Most time first." : leads.length < count ? ` Each name shows ${lead}.` : state.sort ? "" : " Largest change first.";
  const links = /** @type {const} */ (["base", "diff"]).flatMap((side) => {
    const more = state.direction ? 0 : apart[SIDE[side]];
    return more ? [" ", linkTo(fragmentWith({ ...NO_METHOD, direction: `only-${side}`, page: "" }), `${formatNumber(more)} more only in ${side}`), "."] : [];
  });
  const needsCode = state.loop || state.effect ? ` Only a ${methods.noun} whose code was read can match.` : "";
  return [count > 1 ? order : "", needsCode, ...links];
}

/**
 * Sets up one filter's control, and returns what makes it show a value.
 * @type {(key: keyof State, options: string[][]) => (value: string) => void}
 */
function createControl(key, options) {
  const control = document.getElementById(`filter-${key}`);
  // Every row has a platform and a collection, so one of those is no choice at all.
  control?.closest("label")?.toggleAttribute("hidden", options.length <= (key === "platform" || key === "collection" ? 2 : 1));
  const set = (/** @type {string} */ value) => navigate({ [key]: value, page: "" });
  if (control instanceof HTMLSelectElement) {
    options.forEach(([value, title]) => control.add(new Option(title, value)));
    control.addEventListener("change", () => set(control.value));
    return (value) => (control.value = value);
  }
  if (!(control instanceof HTMLInputElement)) return () => {};
  control.addEventListener("change", () => set(options[Number(control.checked)][0]));
  return (value) => (control.checked = value !== "");
}

/**
 * @param {Methods} methods
 * @param {import("./choices.js").Choices} choices
 * @returns {(state: State, selection: Selection) => void}
 */
export function createFilters(methods, choices) {
  const search = byId("filter-q", HTMLInputElement);
  let wasDeleting = false;
  search.addEventListener("input", () => {
    // Typing on, or deleting on, is one step of the history. A search that is replaced stays there.
    const [{ q: before }, q] = [readState(), search.value];
    const goesOn = before.startsWith(q) ? wasDeleting : before !== "" && q.startsWith(before);
    wasDeleting = before.startsWith(q);
    navigate({ ...NO_METHOD, q, page: "" }, goesOn);
  });
  const controls = [...choices].map(([key, options]) => ({ key, show: createControl(key, options) }));
  const clear = onClick("clear", () => {
    navigate({ ...Object.fromEntries(FILTERS.map((key) => [key, ""])), page: "" });
    search.focus();
  });
  /** @type {Selection} */
  let shown;
  onClick("export", () => exportCsv(methods, shown));

  return (state, selection) => {
    shown = selection;
    if (search.value !== state.q) search.value = state.q;
    for (const { key, show } of controls) show(state[key]);
    clear.hidden = FILTERS.every((key) => !state[key]);
    byId("status", HTMLElement).replaceChildren(statusOf(methods, state, selection), element("span", "quiet", ...asideOf(methods, state, selection)));
  };
}
