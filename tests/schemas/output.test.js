// What the command writes, and what earlier releases wrote, against the schemas that it prints.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import Ajv from "ajv/dist/2020.js";

const PROGRAM = process.env.JIT_REPORT ?? "target/debug/jit-report";
const scratch = mkdtempSync(join(tmpdir(), "jit-report-"));
after(() => rmSync(scratch, { recursive: true }));

function run(...args) {
  const { status, stdout, stderr } = spawnSync(PROGRAM, args, { encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return stdout;
}

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const ajv = new Ajv({ strict: false, validateFormats: false });
const [job, summary, history] = ["job", "summary", "history"].map((kind) => ajv.compile(JSON.parse(run("schema", kind))));
const assertValid = (schema, path) => assert.ok(schema(read(path)), ajv.errorsText(schema.errors));
const sides = (base, diff) => ["--base", `fixtures/${base}`, "--diff", `fixtures/${diff}`, "--platform", "linux-x64"];

for (const [name, inputs] of Object.entries({
  "a replay": ["fixtures/superpmi/linux-x64"],
  "listings, time logs and profiles": sides("demo-run/linux-x64/base", "demo-run/linux-x64/diff"),
  "a program": sides("native/elf-x64/base", "native/elf-x64/edited"),
  "a RISC-V program": sides("native/elf-riscv64/base", "native/elf-riscv64/edited"),
})) {
  test(`the job file and the summary of ${name} are valid`, () => {
    const [own, merged] = ["job.json", "summary.json"].map((file) => join(scratch, file));
    run("collect", ...inputs, "-o", own);
    assertValid(job, own);
    const flags = ["--fail-on", "method>1B", "--expect", "osx-x64", "--previous", "fixtures/v1/summary.json"];
    run("summarize", own, ...flags, "--json", merged);
    assertValid(summary, merged);
  });
}

test("stored job files are valid, and a wrong one is not", () => {
  for (const version of ["v1", "v2", "v3"]) assertValid(job, `fixtures/${version}/job.json`);
  assert.equal(job({ ...read("fixtures/v2/job.json"), results: [{ platform: 7 }] }), false);
  assert.equal(summary({ ...read("fixtures/v2/summary.json"), verdict: "fine" }), false);
});

test("a summary with run times or known diffs is valid, and so is a history", () => {
  const [stored, known, timeline] = ["stored.json", "known.json", "history.json"].map((file) => join(scratch, file));
  run("summarize", "fixtures/v3/job.json", "--json", stored);
  run("summarize", "fixtures/v3/job.json", "--known", stored, "--json", known);
  run("history", stored, "--json", timeline);
  for (const path of [stored, known, "fixtures/v3/summary.json"]) assertValid(summary, path);
  assertValid(history, timeline);
});
