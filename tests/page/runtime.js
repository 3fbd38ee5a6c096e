// A profiled run's shares, and the names and links of native code.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { partsOfName } from "../../templates/page/script/names.js";
import { PROGRAM, pageOf, scratch } from "./browser.js";
import { column, isInView, open } from "./support.js";

const NAMES = ["ns::Big::operator+(ns::Big const&)", "ns::Big::operator-(ns::Big const&)", "void std::vector<std::pair<int, int>>::emplace_back<int>(int&&)"];

/** The page of some methods, each as a name and what gives its lines on a side. `samples` gives a side's profile. */
function pageWith(name, methods, samples) {
  const flags = ["base", "diff"].flatMap((side, isDiff) => {
    const listing = ([method, lines, tier = "FullOpts"]) => `; Assembly listing for method ${method} (${tier})\n\n${lines(isDiff).join("\n")}\n\n; Total bytes of code ${900 + isDiff}\n\n`;
    const path = join(scratch, `${name}-${side}`);
    writeFileSync(`${path}.dasm`, methods.map(listing).join(""));
    if (samples) writeFileSync(`${path}.perf`, samples(isDiff));
    return [`--${side}`, `${path}.dasm`, ...(samples ? [`--${side}-profile`, `${path}.perf`] : [])];
  });
  return pageOf(PROGRAM, name, [[...flags, "--platform", "linux-x64"]]);
}

const short = (isDiff) => ["G_M000_IG01:", `       ${isDiff ? "dec" : "inc"} eax`];

test("a profile sorts the list by time, and the viewer opens at the hottest change with its shares", async (t) => {
  const group = (at, isDiff) => [`G_M000_IG${at + 10}: ;; offset=0x${(at * 8).toString(16)}`, `       add eax, ${at * 2 + isDiff}`, "       nop"];
  const long = (isDiff) => Array.from({ length: 60 }, (_, at) => group(at, isDiff)).flat();
  const sample = (frame) => `app 1 1.000001: 1000 cpu-clock: 7f00 void [app] A::${frame} (/perf-1.map)\n`;
  const samples = (isDiff) => sample("Hot()[Optimized]+0x191").repeat(isDiff ? 900 : 300) + sample("Warm()[Optimized]+0x0").repeat(100);
  const page = await open(t, pageWith("profiled", [["A:Cold()", short], ["A:Warm()", short], ["A:Hot()", long]], samples));
  assert.deepEqual(await column(page, "name"), ["A:Hot()", "A:Warm()", "A:Cold()"]);
  assert.deepEqual(await column(page, "time"), ["75.0% → 90.0%", "25.0% → 10.0%", ""]);
  await page.click("#list-body a");
  await page.waitForSelector("#viewer .current");
  assert.ok(await isInView(page.locator("#viewer .current:has-text('eax, 101')")));
  assert.deepEqual(await page.locator("#viewer [data-share]").evaluateAll((all) => all.map((cell) => cell.dataset.share)), ["75.0%", "90.0%"]);
});

test("a compilation that has little of its method's time is listed without that time", async (t) => {
  const sample = (tier) => `app 1 1.000001: 1000 cpu-clock: 7f00 void [app] A::F()[${tier}]+0x0 (/perf-1.map)\n`;
  const samples = () => sample("Optimized").repeat(90) + sample("QuickJitted").repeat(10);
  const page = await open(t, pageWith("tiers", [["A:F()", short, "Tier0"], ["A:F()", short]], samples));
  for (const [tier, time] of [["tier0", ""], ["fullopts", "100.0% → 100.0%"]]) {
    await page.selectOption("#filter-tier", tier);
    assert.deepEqual(await column(page, "time"), [time]);
  }
});

test("a C++ function's own name is stressed", () => {
  const member = (name) => Object.fromEntries(partsOfName(name)).member;
  const names = [...NAMES, "(anonymous namespace)::run(int) const", "f(int)::{lambda(int)#1}::operator()(int) const", "name[abi:cxx11](int).isra", "<A as B>::fmt", "main"];
  assert.deepEqual(names.map(member), ["operator+", "operator-", "emplace_back", "run", "operator()", "name", "fmt", "main"]);
  assert.deepEqual(names.map((name) => partsOfName(name).map(([, text]) => text).join("")), names);
});

test("an operator and a pasted symbol are found, and Back returns to a search that was replaced", async (t) => {
  const page = await open(t, pageWith("native", NAMES.map((name) => [name, short])));
  const mangled = "_ZNSt6vectorISt4pairIiiESaIS1_EE12emplace_backIJiEEEvDpOT_";
  for (const [query, name] of [["OPERATOR+", NAMES[0]], [`0000000000001139 <${mangled}.cold>:`, NAMES[2]], ["<ns::Big::operator-(ns::Big const&)+0x1c>", NAMES[1]]]) {
    await page.fill("#filter-q", query);
    assert.deepEqual(await column(page, "name"), [name], query);
  }
  await page.goBack();
  await page.goBack();
  assert.equal(await page.inputValue("#filter-q"), "OPERATOR+");
});

test("a jump table's entry links the label that it leads to", async (t) => {
  const lines = (isDiff) => [...short(isDiff), "G_M000_IG02:", "       ret", "RWD00  \tdd\tG_M000_IG02 - G_M000_IG01"];
  const page = await open(t, `${pageWith("table", [["A:F()", lines]])}#name=A:F()&view=unified`);
  assert.equal(await page.textContent("#viewer .jump"), "G_M000_IG02");
});
