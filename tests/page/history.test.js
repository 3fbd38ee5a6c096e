// Drives the page of a history in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { PROGRAM, scratch } from "./browser.js";
import { isInView, open } from "./support.js";

const HOSTILE = "A:F</script><img src=x onerror=alert(1)>()";
const run = (...args) => execFileSync(PROGRAM, args, { cwd: scratch, stdio: "pipe" });

const listing = (name, bytes) => `; Assembly listing for method ${name} (FullOpts)\n\nG_M000_IG01:\n       ret\n\n; Total bytes of code ${bytes}, PerfScore ${bytes * 2}\n\n`;
const build = (commit) => listing("A:Steady()", 10 + commit) + listing(HOSTILE, commit < 3 ? 20 : 320);
for (const commit of [1, 2, 3, 4, 6, 7]) {
  writeFileSync(join(scratch, "base.dasm"), build(commit - 1));
  writeFileSync(join(scratch, "diff.dasm"), build(commit));
  const commits = ["--base-commit", `c${commit - 1}`, "--diff-commit", `c${commit}`, "--commit-date", `2026-03-0${commit}T12:00:00Z`];
  run("diff", "base.dasm", "diff.dasm", ...commits, "--json", `store/${commit}.json`);
}
run("history", "store", "--html", "history.html");
const url = pathToFileURL(join(scratch, "history.html")).href;

async function ready(t, hash = "", options = {}) {
  const page = await open(t, url + hash, options);
  await page.waitForSelector("#plots svg");
  return page;
}
const shows = (page, commit) => page.getByRole("heading", { name: `Commit ${commit}` }).waitFor();

test("it opens on the commit that moved most, and the keys walk from there", async (t) => {
  const page = await ready(t);
  await shows(page, "c3");
  assert.equal(await page.locator("#commit a").first().textContent(), HOSTILE);
  await page.focus("#plots svg");
  for (const commit of ["c4", "c6"]) {
    await page.keyboard.press("ArrowRight");
    await shows(page, commit);
  }
  assert.match(page.url(), /#commit=c6$/);
});

test("the line starts anew after a gap", async (t) => {
  const page = await ready(t, "#measure=PerfScore");
  assert.ok((await page.locator("#plots text").allTextContents()).includes("+608"));
  assert.equal(await page.locator("#plots .gap").count(), 1);
});

test("a search gives one method's timeline, and its link restores it", async (t) => {
  const page = await ready(t);
  await page.fill("#search", "a:");
  await page.locator("#timeline a", { hasText: "Steady" }).click();
  await page.waitForSelector("#timeline svg");
  await page.reload();
  await page.waitForSelector("#timeline svg");
  assert.equal(await page.inputValue("#search"), "A:Steady()");
  assert.deepEqual(await page.locator("#timeline .commit").allTextContents(), ["c1", "c2", "c3", "c4", "c6", "c7"]);
});

test("on a phone in dark mode, a tap shows the commit and nothing is out of reach", async (t) => {
  const page = await ready(t, "#method=A%3AF", { viewport: { width: 390, height: 700 }, colorScheme: "dark" });
  await page.locator("#plots circle").last().click();
  await shows(page, "c7");
  assert.ok(await isInView(page.locator("#commit-title")));
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.evaluate(axe.source);
  assert.deepEqual(await page.evaluate(async () => (await window.axe.run()).violations.map(({ id }) => id)), []);
});

test("the totals and the ranking need no script", async (t) => {
  const page = await open(t, url, { javaScriptEnabled: false });
  assert.match(await page.innerText("main"), /Gap: .*\+304.*moved code size most.*\+301/s);
});
