// Small runs for the browser tests, and their pages.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PROGRAM, compare, pageOf, scratch, summarize } from "./browser.js";

const HEADER =
  "Context,Context size,Method full name,Tier name,Base result,Diff result,MinOpts,Has diff,Base instructions,Diff instructions," +
  "Base ActualCodeBytes,Diff ActualCodeBytes,Base BytesAllocated,Diff BytesAllocated\n";

export const HOSTILE = "=cmd|'x'!A1</script><img src=x onerror=alert(1)>\"List`1[" + "System.__Canon,".repeat(30) + "]:F()";

function write(name, text) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

/** Makes a page when a test first asks for it. */
function lazily(make) {
  let url;
  return () => (url ??= make());
}

/** The arguments that collect one collection. A row gives only what it cares about. */
function details(platform, rows) {
  const lines = rows.map(({ name, bytes = [40, 40], allocated = [100, 100], work = [0, 0], fails = false }, at) => {
    const differs = !fails && bytes[0] !== bytes[1] ? "True" : "False";
    return `${at + 1},9,"${name}",,Success,${fails ? "Error" : "Success"},False,${differs},${work},${bytes},${allocated}\n`;
  });
  return [write(`tests.${platform.replace("-", ".")}.mch.csv`, HEADER + lines.join(""))];
}

const listing = ([method, bytes, lines, tier = "FullOpts"]) =>
  `; Assembly listing for method ${method} (${tier})\n; Emitting BLENDED_CODE for generic X64 on Unix\n\n` +
  `${lines.map((line) => (line.endsWith(":") ? line : `       ${line}`)).join("\n")}\n\n; Total bytes of code ${bytes}\n\n`;

/** The arguments that collect two sides, each a list of `[name, bytes, lines]`. */
function listings(name, base, diff) {
  const [before, after] = [base, diff].map((methods, side) => write(`${name}${side}.dasm`, methods.map(listing).join("")));
  return ["--base", before, "--diff", after, "--platform", "linux-x64"];
}

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** The diff gains a block, so its labels have other numbers. It divides in its loop, and renames a register after it. */
function sum(isDiff) {
  const label = (number) => `G_M000_IG0${number + Number(isDiff && number > 1)}`;
  return [
    `${label(1)}:`, "test     esi, esi", `jle      ${label(4)}`,
    ...(isDiff ? ["G_M000_IG02:", "cmp      byte  ptr [rdi], dil"] : []),
    `${label(2)}:`, "add      eax, dword ptr [rdi+4*rcx]", ...(isDiff ? ["idiv     edx:eax, r8d"] : []), "inc      ecx", "cmp      ecx, esi", `jl       SHORT ${label(2)}`,
    `${label(3)}:`, ...times(60, (at) => `mov      dword ptr [rdi+0x${at + 10}], eax`),
    `lea      ${isDiff ? "r10" : "r11"}, [rdi+0x08]`, ...times(60, (at) => `or       dword ptr [rsi+0x${at + 10}], eax`),
    `shl      eax, ${isDiff ? 3 : 2}`, ...times(20, (at) => `and      dword ptr [rsi+0x${at + 10}], eax`),
    `${label(4)}:`, ...times(10, (at) => `xor      dword ptr [rsi+0x${at + 10}], eax`), "ret",
  ];
}

const codeJob = () =>
  listings(
    "code",
    [["Demo.Maths:Sum(int[],int):int", 900, sum(false)], ["System.Uri:CreateHostString():this", 9, ["inc      eax", "ret"]], ["demo.Lower:F()", 5, ["ret"]], ["Demo:Gone()", 10, ["neg      eax", "ret"]]],
    [["Demo.Maths:Sum(int[],int):int", 905, sum(true)], ["System.Uri:CreateHostString():this", 8, ["dec      eax", "ret"]], ["demo.Lower:F()", 7, ["not      eax", "ret"]]],
  );

/** The page of that job, after an edit of its one result, as another program might have written it. */
function edited(name, edit) {
  pageOf(PROGRAM, name, [codeJob()]);
  const job = JSON.parse(readFileSync(join(scratch, name, "0.json"), "utf8"));
  edit(job.results[0]);
  return summarize(PROGRAM, name, [write(`${name}.json`, JSON.stringify(job))]);
}

export const demo = lazily(() => pageOf(PROGRAM, "demo", [["fixtures/superpmi"]]));
export const demoLessLinux = lazily(() => pageOf(PROGRAM, "less", [["fixtures/superpmi/windows-x64"]]));
export const clean = lazily(() => pageOf(PROGRAM, "clean", [["fixtures/superpmi/osx-arm64"]]));
export const stored = lazily(() => summarize(PROGRAM, "stored", ["fixtures/v1/job.json"]));
export const code = lazily(() => pageOf(PROGRAM, "code", [codeJob()]));

export const native = lazily(() => compare(PROGRAM, "native", ["fixtures/native/elf-x64/base", "fixtures/native/elf-x64/edited"]));

/** Seven platforms of three collections. */
export const broad = lazily(() => {
  const platforms = ["linux-x64", "linux-arm", "linux-arm64", "osx-arm64", "windows-x64", "windows-x86", "windows-arm64"];
  return pageOf(PROGRAM, "broad", platforms.map((platform) => ["fixtures/superpmi/linux-x64", "--platform", platform]));
});

const sides = (folder) => ["--base", `${folder}/base`, "--diff", `${folder}/diff`];
export const throughput = lazily(() => pageOf(PROGRAM, "throughput", [[...sides("fixtures/profiles/words"), "--platform", "linux-x64"]]));

/** The command's own demo, which has a profile of the program. */
export const timed = lazily(() => {
  execFileSync(PROGRAM, ["demo", join(scratch, "timed")]);
  return pathToFileURL(join(scratch, "timed", "report.html")).href;
});

export const local = lazily(() => compare(PROGRAM, "local", codeJob().filter((word) => word.endsWith(".dasm"))));

/** No code changed, and the compiler is slower on one platform of two. */
export const gated = lazily(() => {
  const jobs = [details("linux-x64", [{ name: "A:F()", work: [1e9, 2e9] }]), details("windows-x64", [{ name: "A:F()", work: [1e9, 1e9] }])];
  return pageOf(PROGRAM, "gated", jobs, ["--fail-on", "throughput>1%"]);
});

export const wholeProgram = lazily(() => edited("program", (result) => (result.measured = { pairing: true, each_context: true, whole_program: true })));

export const cutCode = lazily(() =>
  edited("cut", ({ methods }) => {
    const method = methods.find(({ name }) => name.includes("Sum"));
    delete method.signature;
    method.diff = { text: "@12\n load a\n-add a, 1\n+add a, 2\n", omitted: 7 };
  }),
);

export const hostile = lazily(() => {
  const base = [[HOSTILE, 1, ["ret"]], ["B:Big()", 900, ["inc eax"]], ["B:Mid()", 500, ["inc eax"]]];
  const diff = [[HOSTILE, 6, [`call [${HOSTILE}]`]], ["B:Big()", 901, ["dec eax"]], ["B:Mid()", 501, ["dec eax"]]];
  return pageOf(PROGRAM, "hostile", [[...listings("hostile", base, diff), "--keep-diffs", "1"]]);
});

export const failed = lazily(() => {
  const passing = times(2000, (at) => ({ name: `Fine:M${at}()` }));
  const many = times(110, (at) => ({ name: `System.Collections.Generic.Dictionary\`2[System.__Canon,int]:Fails${at}(System.__Canon,int,ubyte):this`, fails: true }));
  const jobs = [details("linux-x64", [...many, ...passing]), details("windows-x64", [{ name: "Only:Here()", bytes: [5000, 0], fails: true }, ...passing])];
  return pageOf(PROGRAM, "failed", [...jobs, ["fixtures/superpmi/osx-arm64"]], ["--expect", "windows-x86"]);
});

export const figures = lazily(() => {
  const rows = [
    { name: "Wide:Moves()", bytes: [1_000_000, 1_250_000], allocated: [12_345_678, 339_345_678], work: [1e9, 1e9 + 1] },
    { name: "Wide:Stays()", bytes: [10, 12], work: [1e9, 1e9] },
    { name: "Wide:Fraction()", bytes: [10, 11], allocated: [0.125, 2.5], work: [1e9, 1e9] },
  ];
  return pageOf(PROGRAM, "figures", [details("linux-x64", rows), details("osx-arm64", rows.slice(1, 2))]);
});

/** Long names that do not compress, so that the page has room for only some. The small changes are all of one platform. */
export const overfull = lazily(() => {
  let seed = 1;
  const noise = () => times(400, () => ((seed = (seed * 48271) % 2147483647) % 36 ** 5).toString(36)).join("");
  const large = times(4000, (at) => ({ name: `Large:${noise()}()`, bytes: [100, 1000 + at] }));
  const small = times(1000, (at) => ({ name: `Small:${noise()}()`, bytes: [100, at < 990 ? 101 : 99] }));
  return pageOf(PROGRAM, "overfull", [details("linux-x64", large), details("linux-arm64", small)]);
});

/** superpmi.py's summary has no tier in its rows. The listings in its zip do. */
export const pipeline = lazily(() => {
  const group = (count, bytes) => ({
    "Successful compiles": count, "Missing compiles": 0, "Failing compiles": 0, "Contexts with diffs": Math.min(count, 1), "Diffed code bytes": bytes,
    "Diffed PerfScore": 0, "Relative PerfScore Geomean": 1, "Diff executed instructions": 0, "Diffed contexts": count,
  });
  const totals = (bytes) => ({ Overall: group(100, bytes), MinOpts: group(0, 0), FullOpts: group(100, bytes) });
  const row = { Context: "7", "Method full name": "A:F()", "Base ActualCodeBytes": "10", "Diff ActualCodeBytes": "8" };
  const folder = join(scratch, "artifacts");
  for (const [side, bytes, mnemonic] of [["base", 10, "dec"], ["diff", 8, "inc"]]) {
    mkdirSync(join(scratch, "asm.a", side), { recursive: true });
    write(join("asm.a", side, "7.dasm"), listing(["A:F()", bytes, [`${mnemonic} eax`], "Tier1-OSR"]));
  }
  mkdirSync(folder);
  execFileSync("zip", ["-qr", join(folder, "Asmdiffs_linux-x64-0.zip"), "asm.a"], { cwd: scratch });
  writeFileSync(join(folder, "superpmi_asmdiffs_summary_linux-x64-0.json"), JSON.stringify([[], [], [["a.mch", totals(1000), totals(998), [row], null, []]]]));
  return summarize(PROGRAM, "pipeline", [folder]);
});

/** Only one platform has a figure for BytesAllocated. */
export const partlyMeasured = lazily(() =>
  pageOf(PROGRAM, "partly-measured", [
    details("osx-arm64", [{ name: "A:F()", bytes: [1, 2], allocated: [100, 120] }]),
    listings("unmeasured", [["A:G()", 1, ["ret"]]], [["A:G()", 2, ["int3"]]]),
  ]),
);
