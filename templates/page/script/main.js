// Draws whatever state the URL holds.
import { choicesOf, settle } from "./choices.js";
import { loadMethods } from "./data.js";
import { loadDetail } from "./detail.js";
import { byId } from "./dom.js";
import { createFilters } from "./filters.js";
import { findRow } from "./keys.js";
import { createList } from "./list.js";
import { loadMeasure } from "./measures.js";
import { searchIndex, selectRows } from "./query.js";
import { LIST_KEYS, NO_METHOD, navigate, watchState } from "./state.js";
import { createViewer } from "./viewer.js";

const WARMED_METRICS = 2;

/** A link into the list is only text until the list can answer it. */
function wakeLinks() {
  for (const link of document.querySelectorAll("a")) {
    if (link.dataset.href) link.href = link.dataset.href;
    if (link.dataset.promise) link.title = [link.title, link.dataset.promise].filter(Boolean).join(". ");
  }
}

/** @type {(methods: import("./data.js").Methods) => void} */
function startExplorer(methods) {
  const [choices, explorer, notice] = [choicesOf(methods), byId("explorer", HTMLElement), byId("notice", HTMLElement)];
  const [showFilters, list] = [createFilters(methods, choices), createList(methods)];
  /** @type {number | undefined} The row that a link outside the list opened. Closing it leaves the reader at that link. */
  let linkedRow;
  const showViewer = createViewer(methods, async (row) => {
    const staysAtLink = linkedRow !== undefined && methods.name[linkedRow] === methods.name[row];
    const page = staysAtLink ? undefined : list.pageOf(row);
    await navigate({ ...NO_METHOD, ...(page !== undefined && { page }) });
    if (!staysAtLink) list.focus(row);
  });
  /** @type {import("./query.js").Selection} */
  let selection;
  let [selected, drawn, latest] = ["", "", 0];
  watchState(async (asked, followedLink) => {
    const [turn, { state, notices }, found] = [++latest, settle(methods, choices, asked), findRow(methods, asked)];
    const { row } = found;
    if (followedLink) linkedRow = document.activeElement?.matches("a[data-href]") ? row : undefined;
    const [measure, detail] = await Promise.all([loadMeasure(methods, state.metric), row === undefined ? undefined : loadDetail(methods, row)]);
    if (turn !== latest) return;
    const filters = JSON.stringify(LIST_KEYS.map((key) => state[key]));
    if (filters !== selected) [selected, selection] = [filters, selectRows(methods, measure, state)];
    // The list's links carry the viewer's settings, but opening a method leaves the list as it is.
    const listState = JSON.stringify({ ...state, ...NO_METHOD });
    if (listState !== drawn) {
      drawn = listState;
      showFilters(state, selection);
      list.show(state, selection);
    }
    notice.textContent = [...notices, row === undefined && found.notice].filter(Boolean).join(" ");
    notice.hidden = !notice.textContent;
    showViewer(state, selection.leads, row === undefined ? undefined : { ...found, row, detail });
    if (followedLink && row === undefined && (!notice.hidden || state.page || LIST_KEYS.some((key) => state[key]))) {
      explorer.focus({ preventScroll: true });
      explorer.scrollIntoView();
    }
  });
  wakeLinks();
  // The first search and the first use of a metric each take some setting up, which is best done while the reader reads.
  const warmings = [() => searchIndex(methods), ...methods.metrics.slice(0, WARMED_METRICS).map(({ name }) => () => loadMeasure(methods, name))];
  warmings.forEach((warm) => globalThis.requestIdleCallback?.(warm));
}

document.documentElement.classList.add("has-script");
loadMethods().then(startExplorer, (error) => {
  byId("status", HTMLElement).textContent = `The list could not be unpacked, so this file may be cut off: ${error}`;
});
