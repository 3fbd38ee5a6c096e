// Drives the page's chart and table of profiles in Chromium.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { PROGRAM, pageOf, scratch } from "./browser.js";
import { open } from "./support.js";

const HOSTILE = "f</script><img src=x onerror=alert(1)><!--";

const job = (base, diff) => ["--base", base, "--diff", diff, "--platform", "linux-x64"];
const fixture = (name) => job(`fixtures/profiles/${name}/base`, `fixtures/profiles/${name}/diff`);
function trace(name, extra) {
  const lines = Array.from({ length: 40 }, (_, at) => `${1000 + extra * at} : pass${at}\n`);
  writeFileSync(join(scratch, name), `${lines.join("")}${500 + extra * 100} : ${HOSTILE}\n`);
  return join(scratch, name);
}

const traced = pageOf(PROGRAM, "traced", [job(trace("base.txt", 0), trace("diff.txt", 1))]);
const mixed = pageOf(PROGRAM, "mixed", [["fixtures/superpmi/linux-x64"], fixture("words"), fixture("demo")]);

const rows = (page) => page.$$eval("#profile-rows tr", (all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

test("the table adds up, grows and is searched, and names stay text", async (t) => {
  const page = await open(t, traced);
  const shown = await rows(page);
  assert.deepEqual(shown[0], [HOSTILE, "500", "600", "+100 (+20.00%)", "11.36%", "+0.25%"]);
  assert.deepEqual(shown.slice(-2).map((row) => [row[0], row[5]]), [["25 more", "+0.80%"], ["All 40", "+2.17%"]]);
  await page.click("#profile-more");
  assert.equal((await rows(page)).length, 41);
  await page.fill("#profile-query", "PASS39");
  assert.deepEqual((await rows(page)).map(([name]) => name), ["pass39"]);
});

test("the chart needs no script", async (t) => {
  const page = await open(t, traced, { javaScriptEnabled: false });
  const labels = await page.locator(".profile-chart tbody th").allTextContents();
  assert.deepEqual([labels[0], ...labels.slice(-2)], [HOSTILE, "29 other functions", "Total"]);
  assert.equal(await page.isVisible("#profile-search"), false);
});

test("beside code diffs, each workload and a time log's methods can be chosen", async (t) => {
  const page = await open(t, mixed, { viewport: { width: 390, height: 800 } });
  await page.selectOption("#profile-view", "Throughput on linux-x64: words");
  await page.fill("#profile-query", "rename");
  assert.match((await rows(page))[0][0], /^skip_spaces → skip_blanks/);
  await page.selectOption("#profile-view", "Compile time on linux-x64: calc, by method");
  await page.fill("#profile-query", "peek");
  assert.equal((await rows(page))[0][0], "Calc.Parser:Peek():char:this");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
  await page.evaluate(axe.source);
  assert.deepEqual(await page.evaluate("axe.run('#profiles').then((found) => found.violations.map((it) => it.id))"), []);
});
