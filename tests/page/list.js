// The list of methods: its rows, filters, order and export.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HOSTILE, code, demo, figures, hostile, partlyMeasured, pipeline, wholeProgram } from "./inputs.js";
import { column, exported, isInView, matched, open } from "./support.js";

async function chooseMetric(page, metric) {
  await page.selectOption("#filter-metric", metric);
  await page.waitForSelector(`#status:has-text("${metric}")`);
}

test("a name has one row, which opens to the places where it changed", async (t) => {
  const page = await open(t, demo());
  const names = await column(page, "name");
  assert.equal(new Set(names).size, names.length);
  assert.match(await page.textContent("#status"), /^88 diffs, under 48 names: -124 bytes/);
  assert.match(await page.textContent("#list-body .spread"), /^(linux|windows)-x64 \+ 1 more$/);
  await page.click("#list-body .spread");
  assert.deepEqual(await page.locator("tr.place .by-platform").allTextContents(), ["linux-x64", "windows-x64"]);
  await page.click("tr.place:has-text('windows-x64') a");
  await page.waitForSelector("#viewer[open]");
  assert.match(await page.textContent("#viewer-place :checked"), /^windows-x64/);
});

test("filters combine, live in the URL, and are undone by Back", async (t) => {
  const page = await open(t, demo());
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

test("an effect and a changed loop are filters", async (t) => {
  const page = await open(t, code());
  await page.selectOption("#filter-effect", "more-divisions");
  assert.deepEqual(await column(page, "name"), ["Demo.Maths:Sum(int[],int):int"]);
  await page.click("#clear");
  assert.equal(await matched(page), 3);
  await page.check("#filter-loop");
  assert.deepEqual(await column(page, "name"), ["Demo.Maths:Sum(int[],int):int"]);
  assert.match(await page.textContent("#status"), /Only a method whose code was read can match/);
});

test("a metric that was not measured is not summed as zero", async (t) => {
  const status = async (filter) => (await open(t, `${partlyMeasured()}#metric=BytesAllocated${filter}`)).textContent("#status");
  assert.match(await status(""), /\+20 BytesAllocated .*, not measured in 1\./);
  assert.match(await status("&platform=linux-x64"), /BytesAllocated was not measured\./);
});

test("a search finds one-sided methods, and names as listings and source code spell them", async (t) => {
  const page = await open(t, code());
  const uri = "System.Uri:CreateHostString():this";
  for (const [query, name] of [["gone", "Demo:Gone()"], [`${uri} (FullOpts)`, uri], ["Uri.CreateHostString", uri], ["Uri::CreateHostString", uri]]) {
    await page.fill("#filter-q", query);
    assert.deepEqual(await column(page, "name"), [name], query);
  }
});

test("one-sided methods stand apart, behind a link", async (t) => {
  const page = await open(t, code());
  await page.click("#status a:text('1 more only in base')");
  assert.deepEqual([await column(page, "change"), await column(page, "percent")], [["-10"], [""]]);
});

test("a column sorts both ways, on the chosen metric", async (t) => {
  const page = await open(t, demo());
  await page.click("th.by-change button");
  assert.equal((await column(page, "change"))[0], "-37");
  await page.click("th.by-change button");
  assert.equal((await column(page, "change"))[0], "+13");
  await chooseMetric(page, "PerfScore");
  const changes = (await column(page, "change")).map(Number);
  assert.deepEqual(changes, changes.toSorted((a, b) => b - a));
  assert.ok(changes.some((change) => !Number.isInteger(change)));
});

test("names sort without regard to case", async (t) => {
  const names = await column(await open(t, `${code()}#sort=name`), "name");
  assert.deepEqual(names.map((name) => name.split(":")[0]), ["demo.Lower", "Demo.Maths", "System.Uri"]);
});

test("a metric's figures are whole and exact, and one that did not move says so", async (t) => {
  const page = await open(t, figures());
  await chooseMetric(page, "BytesAllocated");
  assert.deepEqual(await column(page, "change"), ["+327,000,000", "+2.38", "0"]);
  assert.deepEqual(await column(page, "base"), ["12,345,678", "0.13", "unchanged"]);
  assert.ok(await page.locator("#list-body .figure").evaluateAll((cells) => cells.every((cell) => cell.scrollWidth <= cell.clientWidth)));
  const [, , fraction, still] = await exported(page);
  assert.match(fraction, /,0\.125,2\.5,2\.375,1900,/);
  assert.match(still, /,"unchanged","unchanged",0,0,/);
});

test("the export has a line for each place, with its pattern in words alone", async (t) => {
  const lines = await exported(await open(t, `${demo()}#pattern=registers or order only`));
  assert.ok(lines.length > 2);
  assert.ok(lines.slice(1).every((line) => line.includes(',"registers or order only",')));
  assert.equal((await exported(await open(t, demo()))).length, 1 + 88);
});

test("names stay text on the page and in the exported CSV", async (t) => {
  const page = await open(t, `${hostile()}#q=onerror`);
  assert.deepEqual(await column(page, "name"), [HOSTILE]);
  const lines = await exported(page);
  assert.equal(lines.length, 2);
  assert.ok(lines[1].startsWith(`"'${HOSTILE.replace('"', '""')}","linux-x64",`));
  await page.click("#list-body a");
  await page.waitForSelector("#viewer .added");
  assert.equal(await page.locator("img").count(), 0);
});

test("the next page is shown from its top", async (t) => {
  const page = await open(t, demo(), { viewport: { width: 1440, height: 600 } });
  await page.click("#page-next");
  assert.equal(await page.textContent("#page-status"), "Page 2 of 2");
  assert.ok(await isInView(page.locator("#list-body tr").first()));
});

test("a tier that only the listings name is shown, and is a filter", async (t) => {
  const page = await open(t, pipeline());
  assert.deepEqual(await page.locator("#filter-tier option").allTextContents(), ["All", "Any FullOpts", "Tier1-OSR"]);
  await page.selectOption("#filter-tier", "tier1-osr");
  assert.deepEqual(await column(page, "tier"), ["Tier1-OSR"]);
});

test("a whole program has functions, with no tiers or contexts", async (t) => {
  const page = await open(t, wholeProgram());
  await page.click("#list-body a");
  await page.waitForSelector("#viewer[open]");
  const shown = [await page.textContent("#explorer .scripted"), await page.textContent("#viewer"), (await page.locator("figcaption").allTextContents()).join()].join();
  assert.match(shown, /3 functions/);
  assert.doesNotMatch(shown.replaceAll("--method", ""), /method|tier|context|FullOpts/i);
});
