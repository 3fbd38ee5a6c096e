// The table of methods: a row for each name, which opens to the places where it changed. Only one page is ever drawn.
import { SIDE, hasTimes, rowsOfName, sourceOf } from "./data.js";
import { buttonFor, byId, element, linkTo, onClick } from "./dom.js";
import { capitalized, effectsOf, formatChange, formatCount, formatNumber, formatPercent, formatTime, toneOf } from "./format.js";
import { keyOf } from "./keys.js";
import { absenceOf, figuresOf, percentOf } from "./measures.js";
import { partsOfName } from "./names.js";
import { fragmentWith, navigate, readState } from "./state.js";

/** @typedef {import("./data.js").Methods} Methods */
/** @typedef {import("./query.js").Selection} Selection */

const PAGE_ROWS = 25;
/** The viewer has them all. */
const EFFECTS_SHOWN = 2;
/** A name can have thousands of contexts. An open row shows so many more at a time. */
const PLACES_AT_ONCE = 30;
const FIGURE_COLUMNS = { base: "Base", diff: "Diff", change: "Change", percent: "Percent" };

/** @type {(column: string) => string} */
const columnClass = (column) => `by-${column}${column in FIGURE_COLUMNS || column === "time" ? " figure" : ""}`;

/** @type {(methods: Methods) => boolean} */
const hasPlatforms = ({ results }) => results.some(({ platform }) => platform !== results[0].platform);

/**
 * The style sheet hides the namespaces of a signature's types, which leaves room to tell overloads apart.
 * @type {(name: string) => HTMLElement[]}
 */
function nameParts(name) {
  const withPaths = (/** @type {string} */ text) => text.split(/((?:\w+(?:\.(?=\w)|::))+)/).map((piece, at) => (at % 2 ? element("span", "path", piece) : piece));
  return partsOfName(name).map(([part, text]) => element("span", part, ...(part === "signature" ? withPaths(text) : [text])));
}

/**
 * The cells that a name's row and a place's row have alike.
 * @type {(methods: Methods, selection: Selection, row: number) => Record<string, Node | string>}
 */
function cellsOf(methods, { measure }, row) {
  const [figures, { platform, family }] = [figuresOf(measure, row), methods.results[methods.result[row]]];
  const { inLoop, varies, overlap } = methods.accounts[methods.account[row]];
  const side = methods.side[row];
  const tags = [["", "only in base", "only in diff"][side], inLoop && "loop", varies && "varies", overlap].flatMap((tag) => (tag ? [element("span", "tag", tag), " "] : []));
  const effects = effectsOf(methods, row).map(([words]) => words);
  const firstEffects = effects.slice(0, EFFECTS_SHOWN).join(", ") + (effects.length > EFFECTS_SHOWN ? ", …" : "");
  const valueOf = (/** @type {number} */ value) => formatNumber(value) || element("span", "quiet", absenceOf(figures));
  const tone = toneOf(figures.change, figures.better);
  return {
    effects: Object.assign(element("div", "", ...tags, firstEffects), { title: effects.join(", ") }),
    platform: hasPlatforms(methods) ? platform : "",
    collection: Object.assign(element("div", "", family), { title: family }),
    tier: methods.tiers[methods.tier[row]][0],
    time: methods.times[row] ? formatTime(methods.times[row]) : "",
    base: valueOf(figures.base),
    diff: valueOf(figures.diff),
    change: element("span", tone, formatChange(figures.change)),
    percent: element("span", tone, side === SIDE.both ? formatPercent(percentOf(figures.base, figures.change)) : ""),
  };
}

/** @type {(methods: Methods) => [column: string, title: string][]} */
function columnsOf(methods) {
  const hasEffects = methods.sides.some(Boolean) || methods.accounts.some((own) => own.inLoop || own.varies || own.overlap || own.effects.some(Boolean));
  const titles = {
    name: capitalized(methods.noun),
    time: hasTimes(methods) ? "Share of run" : "",
    effects: hasEffects ? "Effects" : "",
    platform: hasPlatforms(methods) ? "Platform" : methods.name.length > methods.names.length ? "Places" : "",
    collection: new Set(methods.results.map((result) => result.family)).size > 1 ? "Collection" : "",
    tier: methods.tiers.some(([exact]) => exact) ? "Tier" : "",
  };
  return Object.entries({ ...titles, ...FIGURE_COLUMNS }).filter(([, title]) => title);
}

/** @type {(column: string, title: string) => HTMLElement} */
function sortHeader(column, title) {
  // Ascending, descending, and back to the largest changes first.
  const sort = () => navigate({ sort: { [column]: `-${column}`, [`-${column}`]: "" }[readState().sort] ?? column, page: "" });
  return Object.assign(element("th", columnClass(column), ["Effects", "Places"].includes(title) ? title : buttonFor("", sort, title)), { scope: "col" });
}

/**
 * The platform of the `lead` row, whose figures are shown: "linux-x64 + 6 more", or where the places are all on it,
 * "linux-x64 × 3". A list of one platform says "3 places".
 * @type {(methods: Methods, lead: number, rows: number[]) => string}
 */
function spreadOf(methods, lead, rows) {
  if (!hasPlatforms(methods)) return formatCount(rows.length, "place");
  const [own, ...others] = new Set([lead, ...rows].map((row) => methods.results[methods.result[row]].platform));
  return others.length > 0 ? `${own} + ${formatNumber(others.length)} more` : `${own} × ${formatNumber(rows.length)}`;
}

/**
 * @param {Methods} methods
 * @returns {{show: (state: import("./state.js").State, selection: Selection) => void, pageOf: (row: number) => string | undefined, focus: (row: number) => void}}
 */
export function createList(methods) {
  const columns = columnsOf(methods);
  const headers = columns.map(([column, title]) => sortHeader(column, title));
  byId("list-head", HTMLElement).append(...headers);
  const body = byId("list-body", HTMLElement);
  body.addEventListener("click", ({ target, detail }) => {
    if (target instanceof Element && detail < 2 && !target.closest("a, button") && getSelection()?.isCollapsed) target.closest("tr")?.querySelector("a")?.click();
  });
  /** @type {Map<number, number>} How many places each open name shows. */
  const opened = new Map();
  /** @type {Selection} */
  let selection;
  let page = 1;

  /** @type {(className: string, row: number, label: (Node | string)[], own?: Record<string, Node | string>) => HTMLElement} */
  const tableRow = (className, row, label, own) => {
    const link = Object.assign(linkTo(fragmentWith(keyOf(methods, row)), ...label), { title: methods.names[methods.name[row]] });
    /** @type {Record<string, Node | string>} */
    const cells = { ...cellsOf(methods, selection, row), name: link, ...own };
    const line = element("tr", className, ...columns.map(([column]) => element("td", columnClass(column), cells[column])));
    Object.assign(line.dataset, { row, name: methods.name[row] });
    return line;
  };
  /** @type {(name: number, shown: number) => void} */
  const open = (name, shown) => {
    opened.set(name, shown);
    draw();
    /** @type {HTMLElement | null} */ (body.querySelector(`tr[data-name="${name}"] button`))?.focus({ preventScroll: true });
  };
  /** @type {(lead: number) => HTMLElement[]} */
  const nameRows = (lead) => {
    const name = methods.name[lead];
    const [rows, label] = [rowsOfName(methods, name).filter((row) => selection.matches[row]), nameParts(methods.names[name])];
    if (rows.length === 1) return [tableRow("", lead, label)];
    const shown = opened.get(name) ?? 0;
    const toggle = buttonFor("spread", () => open(name, shown ? 0 : PLACES_AT_ONCE), spreadOf(methods, lead, rows));
    toggle.ariaExpanded = String(shown > 0);
    const families = new Set(rows.map((row) => methods.results[methods.result[row]].family));
    const head = tableRow("", lead, label, { platform: toggle, ...(families.size > 1 && { collection: formatCount(families.size, "collection") }) });
    const places = rows.slice(0, shown).map((row) => tableRow("place", row, [element("span", "", sourceOf(methods, row) || methods.names[name])]));
    const more = buttonFor("", () => open(name, shown + PLACES_AT_ONCE), `Show more of the ${formatNumber(rows.length)}`);
    const rest = element("tr", "place more", Object.assign(element("td", "", more), { colSpan: columns.length }));
    return [head, ...places, ...(shown > 0 && shown < rows.length ? [rest] : [])];
  };
  const draw = () => body.replaceChildren(...[...selection.leads.subarray((page - 1) * PAGE_ROWS, page * PAGE_ROWS)].flatMap(nameRows));
  /** @type {(step: number) => Promise<void>} */
  const turn = async (step) => {
    await navigate({ page: String(page + step) });
    byId("list-top", HTMLElement).scrollIntoView({ block: "nearest" });
  };
  const [previous, next] = [onClick("page-previous", () => turn(-1)), onClick("page-next", () => turn(1))];

  return {
    show(state, selected) {
      selection = selected;
      const pages = Math.max(1, Math.ceil(selection.leads.length / PAGE_ROWS));
      page = Math.min(Math.max(Number.parseInt(state.page, 10) || 1, 1), pages);
      draw();
      columns.forEach(([column], at) => {
        headers[at].ariaSort = state.sort === column ? "ascending" : state.sort === `-${column}` ? "descending" : null;
      });
      byId("pager", HTMLElement).hidden = pages === 1;
      byId("page-status", HTMLElement).textContent = `Page ${formatNumber(page)} of ${formatNumber(pages)}`;
      [previous.disabled, next.disabled] = [page === 1, page === pages];
    },
    pageOf(row) {
      const at = selection.leads.findIndex((lead) => methods.name[lead] === methods.name[row]);
      return at < 0 ? undefined : at < PAGE_ROWS ? "" : String(Math.floor(at / PAGE_ROWS) + 1);
    },
    focus(row) {
      const link = body.querySelector(`tr.place[data-row="${row}"] a`) ?? body.querySelector(`tr[data-name="${methods.name[row]}"] a`);
      (link instanceof HTMLElement ? link : byId("explorer", HTMLElement)).focus();
    },
  };
}
