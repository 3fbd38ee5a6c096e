// Drives the real page in Chromium. Every test also fails on a console error or a network request.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { launch, pageOf, scratch } from "./browser.js";

const PROGRAM = process.env.JIT_REPORT ?? "target/debug/jit-report";
const HOSTILE = "=cmd|'x'!A1</script><img src=x onerror=alert(1)>\"List`1[" + "System.__Canon,".repeat(30) + "]:F()";

function listingFile(name, methods) {
  const text = methods.map(([method, bytes, line]) => `; Assembly listing for method ${method}\n       ${line}\n; Total bytes of code ${bytes}\n`);
  writeFileSync(join(scratch, name), text.join(""));
  return join(scratch, name);
}

const base = listingFile("base.dasm", [[HOSTILE, 1, "ret"], ["B:Big()", 900, "inc eax"], ["B:Mid()", 500, "inc eax"], ["B:Old()", 10, "ret"]]);
const diff = listingFile("diff.dasm", [[HOSTILE, 6, `call [${HOSTILE}]`], ["B:Big()", 901, "dec eax"], ["B:Mid()", 501, "dec eax"]]);
const demo = pageOf(PROGRAM, "demo", [["fixtures/demo"]]);
const clean = pageOf(PROGRAM, "clean", [["fixtures/demo/osx-arm64"]]);
const failed = pageOf(PROGRAM, "failed", [["fixtures/demo/osx-arm64"]], ["fixtures/v1/job.json", "--expect", "windows-x86"]);
const hostile = pageOf(PROGRAM, "hostile", [["--base", base, "--diff", diff, "--platform", "linux-x64", "--keep-diffs", "1"]]);
const browser = await launch();
after(() => browser.close());

async function open(t, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => /^(file|blob):/.test(request.url()) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  if (url !== clean && options.javaScriptEnabled !== false) await page.waitForSelector("#list-head th");
  return page;
}

const matched = async (page) => Number.parseInt(await page.textContent("#status"), 10);
const column = (page, name) => page.locator(`#list-body .by-${name}`).allTextContents();

test("the first screen is whole without JavaScript", async (t) => {
  const page = await open(t, demo, { javaScriptEnabled: false });
  assert.equal(await page.textContent("h1"), "Diffs found on 2 of 3 platforms");
  assert.match(await page.innerText(".platforms"), /-122[\s\S]*\+52[\s\S]*-2\.42% to \+2\.38%/);
  assert.ok((await page.locator(".pattern").nth(4).boundingBox()).y < 900);
  assert.equal(await page.isVisible(".filters"), false);
});

test("filters combine, live in the URL, and are undone by Back", async (t) => {
  const page = await open(t, demo);
  assert.equal(await matched(page), 88);
  await page.selectOption("#filter-platform", "linux-x64");
  await page.selectOption("#filter-direction", "larger");
  assert.equal(await matched(page), 14);
  await page.locator("#filter-q").pressSequentially("builder APPEND");
  assert.ok((await column(page, "name")).every((name) => /Builder.*Append/.test(name)));
  const found = await matched(page);
  assert.ok(found > 0 && found < 14);
  assert.equal(await matched(await open(t, page.url())), found);
  await page.goBack();
  await page.goBack();
  assert.deepEqual([await matched(page), await page.inputValue("#filter-q")], [50, ""]);
});

test("a column sorts both ways, on the chosen metric", async (t) => {
  const page = await open(t, demo);
  await page.click("th.by-change button");
  assert.equal((await column(page, "change"))[0], "-37");
  await page.click("th.by-change button");
  assert.equal((await column(page, "change"))[0], "+13");
  await page.selectOption("#filter-metric", "PerfScore");
  const changes = (await column(page, "change")).map(Number);
  assert.deepEqual(changes, changes.toSorted((a, b) => b - a));
  assert.ok(changes.some((change) => !Number.isInteger(change)));
});

test("a cell, a bar and a pattern each list the methods that they count", async (t) => {
  const page = await open(t, demo);
  await page.click(".pattern summary");
  for (const link of [".heat a", ".histogram a[href]", ".pattern a[href*=pattern]"].map((selector) => page.locator(selector).first())) {
    const [, count] = /(\d+) method/.exec((await link.getAttribute("title")) ?? (await link.textContent()));
    await link.click();
    assert.equal(await matched(page), Number(count));
  }
});

test("the viewer opens, steps, splits, unfolds and copies by keyboard", async (t) => {
  const page = await open(t, demo, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.locator("#list-body a").first().press("Enter");
  await page.waitForSelector("#viewer mark");
  await page.keyboard.press("j");
  await page.keyboard.press("j");
  await page.keyboard.press("s");
  await page.waitForSelector("#viewer .sides");
  assert.equal(await page.textContent("#viewer-position"), "3 of 88");
  const lines = await page.locator("#viewer .sides").count();
  await page.locator("#viewer button.gap").first().press("Enter");
  assert.ok((await page.locator("#viewer .sides").count()) > lines);
  await page.click("#viewer-copy");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^superpmi\.py asmdiffs -f libraries\.\S+\.mch -c \d+ /);
  const linked = await open(t, page.url());
  await linked.waitForSelector("#viewer .sides");
  assert.equal(await linked.textContent("#viewer-name"), await page.textContent("#viewer-name"));
  await page.keyboard.press("Escape");
  await page.waitForFunction(() => !location.hash.includes("method"));
  assert.equal(await page.evaluate(() => document.activeElement.closest("tr").sectionRowIndex), 2);
});

test("a diff that was not kept names the flag, and one-sided methods stand apart", async (t) => {
  const page = await open(t, `${hostile}#q=big`);
  await page.click("#list-body a");
  assert.match(await page.textContent("#viewer[open] #viewer-body"), /--keep-diffs/);
  const apart = await open(t, `${hostile}#direction=only-base`);
  assert.deepEqual([await column(apart, "change"), await column(apart, "percent")], [["-10"], [""]]);
});

test("names stay text on the page and in the exported CSV", async (t) => {
  const page = await open(t, `${hostile}#q=onerror`);
  assert.deepEqual(await column(page, "name"), [HOSTILE]);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#export")]);
  const lines = readFileSync(await download.path(), "utf8").trimEnd().split("\r\n");
  assert.equal(lines.length, 2);
  assert.ok(lines[1].startsWith(`"'${HOSTILE.replace('"', '""')}","linux-x64",`));
  await page.click("#list-body a");
  await page.waitForSelector("#viewer .added");
  assert.equal(await page.locator("img").count(), 0);
});

for (const [name, url] of Object.entries({ demo, clean, failed, hostile, viewer: `${demo}#method=12` })) {
  for (const [colorScheme, width] of [["light", 1440], ["dark", 390]]) {
    test(`${name} is accessible and fits, ${colorScheme} at ${width} pixels`, async (t) => {
      const page = await open(t, url, { colorScheme, viewport: { width, height: 900 } });
      if (name === "viewer") await page.waitForSelector("#viewer mark");
      await page.evaluate(() => document.querySelectorAll("details").forEach((fold) => (fold.open = true)));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      const { violations } = await page.evaluate(`${axe.source}; axe.run({ resultTypes: ["violations"], preload: false })`);
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)} ${nodes[0].failureSummary}`), []);
    });
  }
}
