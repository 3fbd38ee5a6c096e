// The dialog that shows one method.
import { KIND, TIERS, loadDiff, measureOf } from "./data.js";
import { drawDiff } from "./diff.js";
import { byId, element, onClick } from "./dom.js";
import { formatChange, formatCount, formatNumber, formatPercent, toneOf } from "./format.js";
import { navigate, readState } from "./state.js";

const WHY_NO_DIFF = [
  "This method's listings were not among the inputs. superpmi.py disassembles at most 126 contexts of a collection, and its -metrics option makes it disassemble all.",
  "This method's diff was not kept. Run jit-report collect with a higher --keep-diffs to keep more.",
  "This method's diff is in its job file, and was left out to keep this page small. Summarize fewer jobs at once to see it.",
  "This method is only in the base, so there is nothing to compare it with.",
  "This method is only in the diff, so there is nothing to compare it with.",
];

/** @type {(methods: import("./data.js").Methods, row: number) => (Node | string)[]} */
function factsOf(methods, row) {
  const { platform, collection, file } = methods.places[methods.place[row]];
  const figures = ["", ...Object.keys(methods.metrics)].flatMap((metric) => {
    const { better, base, diff, change, percent } = measureOf(methods, metric);
    if (metric && !change[row]) return [];
    const moved = [formatChange(change[row]), formatPercent(percent[row])].filter(Boolean).join(", ");
    const values = [base[row], diff[row]].map((value) => formatNumber(value) || "none").join(" → ");
    return [element("b", "", metric || "Bytes"), ` ${values} `, element("span", toneOf(change[row], better), `(${change[row] ? moved : "same size"})`), " · "];
  });
  const where = [platform, collection, file ?? `context ${methods.context[row]}`, TIERS[methods.tier[row]]];
  return [...figures, element("span", "quiet", where.filter(Boolean).join(" · "))];
}

/** @type {(diff: import("./data.js").Diff | undefined, kind: number, isSplit: boolean) => HTMLElement[]} */
function viewerContent(diff, kind, isSplit) {
  if (!diff) return [element("p", "", WHY_NO_DIFF[kind])];
  const notes = [diff.note, diff.omitted ? `${formatCount(diff.omitted, "more changed line")} not kept.` : ""];
  return [...notes.filter(Boolean).map((note) => element("p", "", note)), ...(diff.text ? [drawDiff(diff.text, isSplit)] : [])];
}

/** @type {(button: HTMLButtonElement, source: HTMLElement) => Promise<void>} */
async function copyText(button, source) {
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected: press Ctrl+C";
  }
}

/**
 * @param {import("./data.js").Methods} methods
 * @returns {(state: import("./state.js").State, rows: Uint32Array) => Promise<void>} Shows the state's method, or closes.
 */
export function createViewer(methods) {
  const dialog = byId("viewer", HTMLDialogElement);
  const [body, command] = ["viewer-body", "viewer-command"].map((id) => byId(id, HTMLElement));
  /** @type {(number | undefined)[]} The rows before and after the one shown. */
  let neighbours = [];
  let lastShown = "";
  /** @type {(side: number) => void} */
  const step = (side) => {
    if (neighbours[side] !== undefined) navigate({ method: String(neighbours[side]) }, true);
  };
  const toggleSplit = () => navigate({ view: readState().view ? "" : "split" }, true);
  const steppers = [onClick("viewer-previous", () => step(0)), onClick("viewer-next", () => step(1))];
  const split = onClick("viewer-split", toggleSplit);
  const copy = onClick("viewer-copy", () => copyText(copy, command));
  onClick("viewer-close", () => dialog.close());
  dialog.addEventListener("close", () => {
    if (!dialog.open && readState().method) navigate({ method: "" });
    // Stepping may have moved on from the row that opened the dialog.
    const opener = document.activeElement?.closest("#list-body") ? document.querySelector(`tr[data-row="${lastShown}"] a`) : null;
    if (opener instanceof HTMLElement) opener.focus();
  });
  addEventListener("keydown", (event) => {
    if (!dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "k" || event.key === "ArrowLeft") step(0);
    else if (event.key === "j" || event.key === "ArrowRight") step(1);
    else if (event.key === "s") toggleSplit();
  });

  return async (state, rows) => {
    const row = /^\d+$/.test(state.method) ? Number(state.method) : Infinity;
    if (row >= methods.name.length) return dialog.close();
    const at = rows.indexOf(row);
    neighbours = at < 0 ? [] : [rows[at - 1], rows[at + 1]];
    const diff = methods.kind[row] === KIND.kept ? await loadDiff(row) : undefined;
    if (readState().method !== state.method) return;
    lastShown = state.method;
    steppers.forEach((button, side) => (button.disabled = neighbours[side] === undefined));
    split.setAttribute("aria-pressed", String(state.view === "split"));
    byId("viewer-position", HTMLElement).textContent = at < 0 ? "Not in the filtered list" : `${formatNumber(at + 1)} of ${formatNumber(rows.length)}`;
    byId("viewer-name", HTMLElement).textContent = methods.name[row];
    byId("viewer-facts", HTMLElement).replaceChildren(...factsOf(methods, row));
    command.textContent = methods.places[methods.place[row]].command?.replace(methods.contextMark, String(methods.context[row])) ?? "";
    byId("viewer-repro", HTMLElement).hidden = !command.textContent;
    copy.textContent = "Copy command";
    body.replaceChildren(...viewerContent(diff, methods.kind[row], state.view === "split"));
    body.scrollTop = 0;
    if (!dialog.open) dialog.showModal();
  };
}
