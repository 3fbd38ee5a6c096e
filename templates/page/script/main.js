// Draws whatever state the URL holds.
import { loadMethods } from "./data.js";
import { byId } from "./dom.js";
import { createFilters } from "./filters.js";
import { createList } from "./list.js";
import { selectRows } from "./query.js";
import { FILTERS, readState, watchState } from "./state.js";
import { createViewer } from "./viewer.js";

const WARMED_METRICS = 4;

/** @type {(methods: import("./data.js").Methods) => void} */
function startExplorer(methods) {
  const [showFilters, showList, showViewer] = [createFilters(methods), createList(methods), createViewer(methods)];
  /** @type {Uint32Array} */
  let rows = new Uint32Array();
  let listed = "";
  watchState((state, followedLink) => {
    // Opening a method leaves the list as it is, so that focus can return to it.
    const listState = JSON.stringify({ ...state, method: "", view: "" });
    if (listState !== listed) {
      [listed, rows] = [listState, selectRows(methods, state)];
      showFilters(state, rows);
      showList(state, rows);
    }
    if (followedLink && !state.method && FILTERS.some((key) => state[key])) {
      const explorer = byId("explorer", HTMLElement);
      explorer.focus({ preventScroll: true });
      explorer.scrollIntoView();
    }
    showViewer(state, rows);
  });
  // The first search and the first use of a metric each build an index, which is best done while the reader reads.
  for (const metric of ["", ...Object.keys(methods.metrics).slice(0, WARMED_METRICS)]) {
    globalThis.requestIdleCallback?.(() => selectRows(methods, { ...readState(), q: "a", metric }));
  }
}

document.documentElement.classList.add("has-script");
loadMethods().then(startExplorer, (error) => {
  byId("status", HTMLElement).textContent = `The list could not be unpacked, so this file may be cut off: ${error}`;
});
