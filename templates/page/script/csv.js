// Exports the selected rows, one for each place in which a method changed.
import { SIDE, hasTimes, rowsOfName } from "./data.js";
import { linkTo } from "./dom.js";
import { capitalized, effectsOf, formatTime } from "./format.js";
import { absenceOf, figuresOf, percentOf } from "./measures.js";

/**
 * An apostrophe keeps a spreadsheet from running text as a formula.
 * @type {(value: string | number) => string}
 */
function csvCell(value) {
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "";
  return `"${/^\s*[=+\-@]|^[\t\r]/.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/**
 * Each column's title, and its value in a row.
 * @type {(methods: import("./data.js").Methods, measure: import("./measures.js").Measure) => [string, (row: number) => string | number][]}
 */
function csvColumns(methods, measure) {
  const unit = measure.name || "bytes";
  const fileOf = (/** @type {number} */ row) => methods.files[methods.file[row]];
  /** @type {(values: Float64Array) => (row: number) => string | number} */
  const valueIn = (values) => (row) => (measure.name && Number.isNaN(values[row]) ? absenceOf(figuresOf(measure, row)) : values[row]);
  /** @type {ReturnType<typeof csvColumns>} */
  const columns = [
    [capitalized(methods.noun), (row) => methods.names[methods.name[row]]],
    ["Platform", (row) => methods.results[methods.result[row]].platform],
    ["Collection", (row) => methods.results[methods.result[row]].collection],
    ["File", fileOf],
    ["Context", (row) => (fileOf(row) ? NaN : methods.context[row])],
    ["Tier", (row) => methods.tiers[methods.tier[row]][0]],
    [`Base ${unit}`, valueIn(measure.base)],
    [`Diff ${unit}`, valueIn(measure.diff)],
    ["Change", (row) => measure.change[row]],
    ["Percent", (row) => (methods.side[row] === SIDE.both ? Math.round(percentOf(measure.base[row], measure.change[row]) * 1e4) / 1e4 : NaN)],
    ["Pattern", (row) => methods.patterns[methods.pattern[row]]?.[0] ?? ""],
    ["Effects", (row) => effectsOf(methods, row).map(([words]) => words).join(", ")],
    ["Changed in a loop", (row) => (methods.accounts[methods.account[row]].inLoop ? "yes" : "")],
  ];
  if (hasTimes(methods)) columns.push(["Share of run, all compilations", (row) => (methods.times[row] ? formatTime(methods.times[row]) : "")]);
  return columns.filter(([title]) => methods.hasContexts || (title !== "Context" && title !== "Tier"));
}

/** @type {(methods: import("./data.js").Methods, selection: import("./query.js").Selection) => void} */
export function exportCsv(methods, { measure, matches, leads }) {
  const columns = csvColumns(methods, measure);
  const lineOf = (/** @type {(string | number)[]} */ cells) => `${cells.map(csvCell).join(",")}\r\n`;
  // A part for each name, since a full-size run is longer than a string can be.
  const parts = Array.from(leads, (lead) => {
    const rows = rowsOfName(methods, methods.name[lead]).filter((row) => matches[row]);
    return rows.map((row) => lineOf(columns.map(([, valueAt]) => valueAt(row)))).join("");
  });
  // Excel reads a file as UTF-8 only if it starts with a byte-order mark.
  const link = linkTo(URL.createObjectURL(new Blob(["\uFEFF", lineOf(columns.map(([title]) => title)), ...parts], { type: "text/csv" })));
  link.download = `changed-${methods.noun}s.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
