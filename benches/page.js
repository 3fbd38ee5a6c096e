// Measures the page with 100,000 changed methods: `cargo build --release && node benches/page.js`.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launch, pageOf, scratch } from "../tests/page/browser.js";

const METHODS = 100_000;
const RUNS = 5;
const STEPS = {
  search: ["#filter-q", "input", "system add"],
  platform: ["#filter-platform", "change", "linux-x64"],
  direction: ["#filter-direction", "change", "larger"],
  metric: ["#filter-metric", "change", "PerfScore"],
  sort: ["th.by-percent button", "click", ""],
};

const [header, ...rows] = readFileSync("fixtures/demo/linux-x64/libraries.pmi.linux.x64.checked.mch.csv", "utf8").trimEnd().split("\n");
const names = rows.map((row) => row.split('"')[1]);
const lines = Array.from({ length: METHODS }, (_, n) => {
  const [base, diff] = [100 + (n % 900), 90 + (n % 937)];
  return `${n + 1},9,"${names[n % names.length]}#${n}",,Success,Success,False,True,0,0,${base},${diff},0,0,0,0,0,0,${base / 4},${diff / 4},0,0,0,0\n`;
});
const csv = join(scratch, "big.linux.x64.mch.csv");
writeFileSync(csv, `${header}\n${lines.join("")}`);
const url = pageOf("target/release/jit-report", "big", [[csv]]);

const browser = await launch();
const times = {};
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url);
  const ready = await page.waitForFunction(() => document.querySelector("#list-body tr") && performance.now());
  (times["until interactive"] ??= []).push(await ready.jsonValue());
  for (const [name, step] of Object.entries(STEPS)) {
    await page.waitForTimeout(500);
    const time = await page.evaluate(async ([selector, event, value]) => {
      const start = performance.now();
      Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event(event));
      await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
      return performance.now() - start;
    }, step);
    (times[name] ??= []).push(time);
    if (await page.isVisible("#clear")) await page.click("#clear");
  }
  await page.close();
}
await browser.close();
console.log(`size: ${(statSync(new URL(url)).size / 1e6).toFixed(2)} MB`);
for (const [name, all] of Object.entries(times)) console.log(`${name}: ${all.toSorted((a, b) => a - b)[RUNS >> 1].toFixed(0)} ms`);
