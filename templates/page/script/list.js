// The table of methods. Only one page of rows is ever drawn.
import { TIERS, measureOf } from "./data.js";
import { byId, element, onClick } from "./dom.js";
import { formatChange, formatNumber, formatPercent, toneOf } from "./format.js";
import { fragmentWith, navigate, readState } from "./state.js";

const PAGE_ROWS = 25;
const LABEL_COLUMNS = { name: "Method", platform: "Platform", collection: "Collection", tier: "Tier" };
const FIGURE_COLUMNS = { base: "Base", diff: "Diff", change: "Change", percent: "Percent" };
const COLUMNS = Object.entries({ ...LABEL_COLUMNS, ...FIGURE_COLUMNS });

/** @type {(column: string) => string} */
const columnClass = (column) => `by-${column}${column in FIGURE_COLUMNS ? " figure" : ""}`;

/** @type {(name: string, row: number) => HTMLElement} */
function methodLink(name, row) {
  const [, namespace, owner, member, signature] = /^([^:[+<]*\.(?=[^:]*:))?([^:]*:)?([^(]*)(.*)$/su.exec(name) ?? ["", "", "", name, ""];
  const parts = Object.entries({ namespace, owner, member, signature }).filter(([, text]) => text);
  const link = element("a", "", ...parts.map(([part, text]) => element("span", part, text)));
  link.href = fragmentWith({ method: String(row) });
  link.title = name;
  return link;
}

/** @type {(methods: import("./data.js").Methods, row: number, metric: string) => HTMLElement} */
function methodRow(methods, row, metric) {
  const { better, base, diff, change, percent } = measureOf(methods, metric);
  const { platform, collection, family } = methods.places[methods.place[row]];
  const changes = [formatChange(change[row]), formatPercent(percent[row])].map((text) => element("span", toneOf(change[row], better), text));
  const values = [methodLink(methods.name[row], row), platform, family, TIERS[methods.tier[row]], formatNumber(base[row]), formatNumber(diff[row]), ...changes];
  const cells = COLUMNS.map(([column], at) => element("td", columnClass(column), values[at]));
  cells[2].title = collection;
  const line = element("tr", "", ...cells);
  line.dataset.row = String(row);
  return line;
}

/** @type {(column: string, title: string) => HTMLElement} */
function sortHeader(column, title) {
  const button = element("button", "", title);
  // Ascending, descending, and back to the largest changes first.
  button.addEventListener("click", () => navigate({ sort: { [column]: `-${column}`, [`-${column}`]: "" }[readState().sort] ?? column, page: "" }));
  const header = element("th", columnClass(column), button);
  header.scope = "col";
  return header;
}

/**
 * @param {import("./data.js").Methods} methods
 * @returns {(state: import("./state.js").State, rows: Uint32Array) => void}
 */
export function createList(methods) {
  const headers = COLUMNS.map(([column, title]) => sortHeader(column, title));
  byId("list-head", HTMLElement).append(...headers);
  const body = byId("list-body", HTMLElement);
  body.addEventListener("click", ({ target }) => {
    if (target instanceof Element && !target.closest("a") && getSelection()?.isCollapsed) target.closest("tr")?.querySelector("a")?.click();
  });
  let page = 1;
  const previous = onClick("page-previous", () => navigate({ page: String(page - 1) }));
  const next = onClick("page-next", () => navigate({ page: String(page + 1) }));

  return (state, rows) => {
    const pages = Math.max(1, Math.ceil(rows.length / PAGE_ROWS));
    page = Math.min(Math.max(Number.parseInt(state.page, 10) || 1, 1), pages);
    const shown = rows.subarray((page - 1) * PAGE_ROWS, page * PAGE_ROWS);
    body.replaceChildren(...Array.from(shown, (row) => methodRow(methods, row, state.metric)));
    COLUMNS.forEach(([column], at) => {
      headers[at].ariaSort = state.sort === column ? "ascending" : state.sort === `-${column}` ? "descending" : null;
    });
    byId("pager", HTMLElement).hidden = pages === 1;
    byId("page-status", HTMLElement).textContent = `Page ${formatNumber(page)} of ${formatNumber(pages)}`;
    [previous.disabled, next.disabled] = [page === 1, page === pages];
  };
}
