// The view lives in the URL's fragment, so that it can be linked and Back works.

export const FILTERS = /** @type {const} */ (["q", "platform", "collection", "tier", "direction", "pattern", "bytes"]);
const STATE_KEYS = /** @type {const} */ ([...FILTERS, "metric", "sort", "page", "method", "view"]);

/** @typedef {Record<(typeof STATE_KEYS)[number], string>} State An empty string is the default. */

/** @typedef {(state: State, followedLink: boolean) => void} Listener */

/** @type {Listener} */
let onState = () => {};

/** @returns {State} */
export function readState() {
  const found = new URLSearchParams(location.hash.slice(1));
  return /** @type {State} */ (Object.fromEntries(STATE_KEYS.map((key) => [key, found.get(key) ?? ""])));
}

/** @type {(changes: Partial<State>) => string} */
export function fragmentWith(changes) {
  return `#${new URLSearchParams(Object.entries({ ...readState(), ...changes }).filter(([, value]) => value))}`;
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} [replace] For steps that Back should not have to undo one by one.
 */
export function navigate(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", fragmentWith(changes));
  onState(readState(), false);
}

/** @param {Listener} listener Called now, and whenever the state changes. */
export function watchState(listener) {
  onState = listener;
  addEventListener("popstate", () => listener(readState(), false));
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest('a[href^="#"]') : null;
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.getAttribute("href"));
    listener(readState(), true);
  });
  listener(readState(), true);
}
