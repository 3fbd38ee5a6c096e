// Measures the page of a run of 100,000 changed methods and of a full-size one:
// `cargo build --release && node benches/page.js [FOLDER]`. The jobs and pages are kept in FOLDER, if one is given.
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launch, pageOf, scratch } from "../tests/page/browser.js";

const PROGRAM = process.env.JIT_REPORT ?? "target/release/jit-report";
const PLATFORMS = ["linux-x64", "linux-arm64", "linux-arm", "osx-arm64", "windows-x64", "windows-arm64", "windows-x86"];
const COLLECTIONS = 11;
const CASES = { "1 x 100,000": [1, 100_000], "7 x 180,000": [7, 180_000] };
const RUNS = 5;
/** The control, its event and its new value. */
const STEPS = {
  search: ["#filter-q", "input", "system add"],
  platform: ["#filter-platform", "change", "linux-x64"],
  direction: ["#filter-direction", "change", "larger"],
  sort: ["th.by-percent button", "click", ""],
  metric: ["#filter-metric", "change", "PerfScore"],
};
const HEADER =
  "Context,Context size,Method full name,Tier name,Base result,Diff result,MinOpts,Has diff,Base instructions,Diff instructions," +
  "Base ActualCodeBytes,Diff ActualCodeBytes,Base PerfScore,Diff PerfScore\n";

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const pick = (list) => list[Math.floor(random() * list.length)];

/** Classes of 12 methods each, named by shuffling the words of real ones. They compress less well than real names do. */
function methodsOf(count) {
  const real = readFileSync("fixtures/superpmi/linux-x64/libraries.pmi.linux.x64.checked.mch.csv", "utf8").match(/(?<=")[^"\n]+:[^"\n]+(?=")/g);
  const words = [...new Set(real.join().match(/[A-Z][a-z]+/g))];
  let [owner, signatures] = ["", []];
  return Array.from({ length: count }, (_, at) => {
    if (at % 12 === 0) {
      owner = `${pick(real).match(/^[\w.]*\./)?.[0] ?? ""}${pick(words)}${pick(words)}`;
      signatures = [0, 1, 2].map(() => pick(real).replace(/^[^(]*/, ""));
    }
    const bytes = Math.round(20 * 200 ** random());
    return { name: `${owner}:${pick(words)}${pick(words)}${pick(signatures)}`, bytes, change: (random() - 0.55) * bytes * random() ** 3 * 0.4, isMinOpts: random() < 0.2 };
  });
}

/** Each platform has its own sizes and context numbers, and lacks a few of the methods. Unchanged contexts lie between. */
function jobOf(platform, methods, count) {
  const folder = join(scratch, "raw", `${count}-${platform}`);
  mkdirSync(folder, { recursive: true });
  const own = methods.filter(() => random() < 0.97).slice(0, count);
  for (let collection = 0; collection < COLLECTIONS; collection++) {
    let context = 0;
    const lines = own.slice((count * collection) / COLLECTIONS, (count * (collection + 1)) / COLLECTIONS).map(({ name, bytes, change, isMinOpts }) => {
      const base = Math.round(bytes * (0.85 + random() * 0.3));
      const diff = base + Math.round(change * (0.7 + random() * 0.6));
      const unchanged = Array.from({ length: Math.floor(random() ** 2 * 6) }, () => `${++context},9,A:F(),,Success,Success,False,False,0,0,9,9,1,1\n`);
      return `${unchanged.join("")}${++context},9,"${name}",,Success,Success,${isMinOpts ? "True" : "False"},True,0,0,${base},${diff},${base / 4},${diff / 4}\n`;
    });
    writeFileSync(join(folder, `set${collection}.${platform.replace("-", ".")}.checked.mch.csv`), HEADER + lines.join(""));
  }
  return [folder];
}

/** From an event until the list that it asks for is painted. */
function timeStep([selector, event, value]) {
  return new Promise((done) => {
    const start = performance.now();
    const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    new MutationObserver(painted).observe(document.querySelector("#list-body"), { childList: true });
    Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event(event));
  });
}

const browser = await launch();
for (const [title, [platforms, count]] of Object.entries(CASES)) {
  const methods = methodsOf(Math.ceil(count * 1.04));
  const url = pageOf(PROGRAM, `run-${count}`, PLATFORMS.slice(0, platforms).map((platform) => jobOf(platform, methods, count)));
  const times = {};
  let status;
  for (let run = 0; run < RUNS; run++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(url);
    const ready = await page.waitForFunction(() => document.querySelector("#list-body tr") && performance.now());
    (times["until the list is drawn"] ??= []).push(await ready.jsonValue());
    status = await page.textContent("#status");
    for (const [name, step] of Object.entries(STEPS)) {
      await page.waitForTimeout(700);
      (times[name] ??= []).push(await page.evaluate(timeStep, step));
      await page.goBack();
    }
    await page.close();
  }
  console.log(`${title}\n  ${status}\n  size: ${(statSync(new URL(url)).size / 1e6).toFixed(2)} MB`);
  for (const [name, all] of Object.entries(times)) console.log(`  ${name}: ${all.toSorted((a, b) => a - b)[RUNS >> 1].toFixed(0)} ms`);
}
await browser.close();
if (process.argv[2]) cpSync(scratch, process.argv[2], { recursive: true, filter: (path) => path !== join(scratch, "raw") });
