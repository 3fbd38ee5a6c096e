// Exports the filtered rows.
import { TIERS, measureOf } from "./data.js";
import { element } from "./dom.js";

/**
 * An apostrophe keeps a spreadsheet from running text as a formula.
 * @type {(value: string | number) => string}
 */
function csvCell(value) {
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "";
  return `"${/^\s*[=+\-@]|^[\t\r]/.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** @type {(methods: import("./data.js").Methods, rows: Uint32Array, metric: string) => void} */
export function exportCsv(methods, rows, metric) {
  const { base, diff, change, percent } = measureOf(methods, metric);
  const unit = metric || "bytes";
  const header = ["Method", "Platform", "Collection", "File", "Context", "Tier", `Base ${unit}`, `Diff ${unit}`, "Change", "Percent", "Pattern"];
  const lines = Array.from(rows, (row) => {
    const { platform, collection, file } = methods.places[methods.place[row]];
    const where = [methods.name[row], platform, collection, file ?? "", file === null ? methods.context[row] : NaN, TIERS[methods.tier[row]]];
    return [...where, base[row], diff[row], change[row], Math.round(percent[row] * 1e4) / 1e4, methods.patterns[methods.pattern[row]] ?? ""];
  });
  // Excel reads a file as UTF-8 only if it starts with a byte-order mark.
  const text = `\uFEFF${[header, ...lines].map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("")}`;
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "changed-methods.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
