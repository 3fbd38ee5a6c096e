// Runs the action as the GitHub recipes use it, with the real jit-report and stand-ins for the runner and the service.

import assert from "node:assert/strict";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fakeGitHub } from "./fake-github.js";
import { evaluate, expand, runAction } from "./github-runner.js";
import { CHANGED, ROOT, SLOWER, UNCHANGED, bash, commits, folderFor, git, mapValues, read, readYaml, sha } from "./support.js";

const OWN = { id: 1, full_name: "owner/runtime" };
const FORK = { id: 2, full_name: "fork/runtime" };
const SINCE = /last push/i;
const recipeInputs = (file, job) => readYaml(`docs/recipes/${file}`).jobs[job].steps.at(-1).with;

/** A repository with one pull request from `repo`. `push(N)` pushes a commit, and returns its run, number N. */
async function pullRequest(t, repo = OWN) {
  const folder = folderFor(t);
  const service = await fakeGitHub(t);
  const common = { repository: OWN.full_name, server_url: service.url, token: service.token, run_attempt: "1" };
  const runner = (github) => async (inputs, status = 0) => {
    const given = mapValues(inputs, (value) => expand(value, { github }));
    const result = await runAction(given, { folder, service, github: { ...common, ...github } });
    assert.equal(result.status, status, result.log);
    return result;
  };
  function push(id) {
    const head = { sha: sha(id), ref: 'casts-$(x)"', repo };
    service.pulls = [{ number: 7, state: "open", head }];
    const event = { pull_request: { number: 7, head } };
    const workflow_run = { id, event: "pull_request", head_sha: sha(id), head_branch: head.ref, head_repository: repo };
    const step = runner({ run_id: id, event });
    const rerun = runner({ run_id: id, event, run_attempt: "2" });
    return {
      step,
      collect: (inputs = CHANGED) => step({ command: "collect", platform: "linux-x64", ...inputs }),
      summarize: (inputs, status) => step({ command: "summarize", expect: "linux-x64", ...inputs }, status),
      summarizeAgain: (inputs, status) => rerun({ command: "summarize", expect: "linux-x64", ...inputs }, status),
      rerun,
      afterwards: runner({ run_id: id + 100, run_attempt: "2", event: { workflow_run } }),
    };
  }
  return { folder, service, push, comments: () => service.comments.map((comment) => comment.body) };
}

/** As `pullRequest`, after a first push that was reported on, and a second whose job has finished. */
async function secondPush(t) {
  const pull = await pullRequest(t);
  const first = pull.push(1);
  await first.collect();
  await first.summarize();
  const [report] = pull.service.artifacts;
  const run = pull.push(2);
  await run.collect(UNCHANGED);
  return { ...pull, run, report };
}

test("summarize reports what the collect jobs uploaded", async (t) => {
  const { push, comments } = await pullRequest(t);
  const run = push(1);
  await run.collect({ ...CHANGED, "base-commit": sha(9) });
  await run.collect({ ...UNCHANGED, platform: "windows-x64" });
  const { outputs, summary } = await run.summarize({ expect: "linux-x64,windows-x64" });

  assert.equal(outputs.verdict, "diffs");
  assert.match(outputs.net_bytes, /^-?[1-9]\d*$/);
  const { compared } = JSON.parse(read(outputs.folder, "summary.json"));
  assert.deepEqual([compared.base_commits, compared.diff_commits], [[sha(9)], [sha(1)]]);
  assert.match(read(outputs.folder, "report.html"), /<html/);
  assert.match(summary, /windows-x64/);
  assert.doesNotMatch(summary, SINCE);
  assert.deepEqual(comments(), []);
});

test("a run in which every job died is published as incomplete, and then fails", async (t) => {
  const { push, comments, service } = await pullRequest(t);
  const { outputs } = await push(1).summarize({ comment: true }, 1);
  assert.equal(outputs.verdict, "incomplete");
  assert.deepEqual(comments(), [read(service.artifacts[0].folder, "report.md")]);
});

test("a gate fails the step", async (t) => {
  const run = (await pullRequest(t)).push(1);
  await run.collect();
  assert.equal((await run.summarize({ "fail-on": "diffs,size>0.1%" }, 1)).outputs.verdict, "diffs");
});

test("every profile of a job reaches the report and its gate", async (t) => {
  const { push, folder } = await pullRequest(t);
  const profiles = (side, counts) =>
    counts.map((count) => {
      writeFileSync(join(folder, `${side} ${count}.folded`), `main ${count}\n`);
      return `${side} ${count}.folded`;
    }).join("\n");
  const run = push(1);
  await run.collect({ ...SLOWER, "base-profile": profiles("base", [400, 600]), "diff-profile": profiles("diff", [900, 1100]) });
  const { outputs } = await run.summarize({ "fail-on": "runtime>2%" }, 1);
  const { runtime, tripped_gates } = JSON.parse(read(outputs.folder, "summary.json"));
  assert.deepEqual([runtime[0].base, runtime[0].diff, tripped_gates[0].gate], [1000, 2000, "runtime>2%"]);
});

test("a pull request's reviewed diffs pass the gate new-diffs", async (t) => {
  const { push } = await pullRequest(t);
  const diff = { command: "diff", ...CHANGED, "fail-on": "new-diffs" };
  const known = join((await push(1).step(diff, 1)).outputs.folder, "summary.json");
  assert.equal((await push(2).step({ ...diff, known })).outputs.verdict, "known-diffs");
});

test("shards of one platform all arrive", async (t) => {
  const run = (await pullRequest(t)).push(1);
  await run.collect({ ...CHANGED, args: "--shard 1/2" });
  assert.equal((await run.summarize({}, 1)).outputs.verdict, "incomplete");
  await run.collect({ ...UNCHANGED, args: "--shard=2/2" });
  assert.equal((await run.summarizeAgain()).outputs.verdict, "diffs");
});

test("a re-run's result replaces the first attempt's, and is not compared with it", async (t) => {
  const run = (await pullRequest(t)).push(1);
  await run.collect();
  await run.summarize();
  await run.rerun({ command: "collect", platform: "linux-x64", ...UNCHANGED });
  const { outputs, summary } = await run.summarizeAgain();
  assert.equal(outputs.verdict, "no-diffs");
  assert.doesNotMatch(summary, SINCE);
});

test("reports with different names keep their jobs and comments apart", async (t) => {
  const { push, comments } = await pullRequest(t);
  const run = push(1);
  await run.collect({ ...UNCHANGED, name: "asm" });
  await run.collect({ ...CHANGED, name: "asm-checked" });
  assert.equal((await run.summarize({ name: "asm", comment: true })).outputs.verdict, "no-diffs");
  assert.equal((await run.summarize({ name: "asm-checked", comment: true })).outputs.verdict, "diffs");
  const markers = comments().map((body) => body.split("\n")[0]);
  assert.deepEqual(markers, ["<!-- jit-report asm -->", "<!-- jit-report asm-checked -->"]);
});

test("a second report of one name cannot replace the first's comment", async (t) => {
  const { push, comments } = await pullRequest(t);
  const run = push(1);
  const { outputs } = await run.step({ command: "diff", ...CHANGED, comment: true });
  await assert.rejects(run.step({ command: "diff", ...UNCHANGED, comment: true }), /name is taken/);
  assert.deepEqual(comments(), [read(outputs.folder, "report.md")]);
});

test("a command that cannot run replaces the last push's all-clear", async (t) => {
  const { push, comments } = await pullRequest(t);
  await push(1).step({ command: "diff", ...UNCHANGED, comment: true });
  const { log } = await push(2).step({ command: "diff", ...CHANGED, diff: "absent", "fail-on": "none", comment: true }, 1);
  assert.match(log, /absent/);
  assert.match(comments().join(), /^<!-- jit-report -->\n## Incomplete.*could not run/s);
});

test("inputs stay text, however they are spelled", async (t) => {
  const { push, folder } = await pullRequest(t);
  const [results, collection] = ["-my results $(touch ran) *", "a 'b' $HOME; `touch ran`"];
  const run = push(1);
  const job = await run.collect({ ...CHANGED, args: `\r\n  --collection  ${collection} \r\n` });
  cpSync(job.outputs.folder, join(folder, results), { recursive: true });
  const { outputs } = await run.summarize({ paths: `\n${results}\r\n\n` });
  assert.equal(JSON.parse(read(outputs.folder, "summary.json")).collections[0].name, collection);
  assert.ok(!existsSync(join(folder, "ran")));
});

for (const [inputs, message] of [
  [{ command: "summarise" }, /command must be/],
  [{ command: "summarize" }, /needs expect/],
  [{ command: "collect" }, /needs paths/],
  [{ command: "diff", base: "a" }, /needs base and diff/],
  [{ command: "install", name: "a.b" }, /name may hold/],
  [{ command: "collect", ...CHANGED, name: "a--b" }, /single hyphens/],
  [{ command: "collect", ...CHANGED, name: "a".repeat(65) }, /up to 64/],
  [{ command: "install", comment: "yes" }, /true, false or quiet/],
  [{ command: "collect", ...CHANGED, "store-branch": "summaries" }, /only summarize and diff/],
  [{ command: "diff", ...CHANGED, "store-branch": "my summaries" }, /name that git refuses/],
  [{ command: "install", previous: "quiet" }, /true or false/],
  [{ command: "install", binary: "absent" }, /binary does not name a file/],
  [{ command: "install", binary: "" }, /set repository/],
  [{ command: "collect", paths: "absent" }, /absent/],
  [{ command: "collect", paths: ROOT, "fail-on": "diffs" }, /--fail-on/],
]) {
  test(`stops with ${message} and uploads nothing`, async (t) => {
    const { push, service } = await pullRequest(t);
    assert.match((await push(1).step(inputs, 2)).log, message);
    assert.deepEqual(service.artifacts, []);
  });
}

test("a push is compared with the last one that has a report", async (t) => {
  const { run, push } = await secondPush(t);
  assert.match((await run.summarize()).summary, /last push.*1111111/is);
  push(3);
  const fourth = push(4);
  await fourth.collect();
  assert.match((await fourth.summarize()).summary, /last push.*2222222/is);
  assert.doesNotMatch((await fourth.summarizeAgain({ previous: false })).summary, SINCE);
});

for (const [name, changes, origin] of [
  ["has expired", { expired: true }],
  ["is another pull request's", { name: "jit-report.report.pr70" }],
  ["comes from another repository", {}, { head_repository_id: FORK.id }],
  ["comes from another branch", {}, { head_branch: "other" }],
  ["is of the same commit", {}, { head_sha: sha(2) }],
  ["is of a later run", {}, { id: 3 }],
]) {
  test(`a push is not compared with a report that ${name}`, async (t) => {
    const { run, report } = await secondPush(t);
    Object.assign(report, changes, { workflow_run: { ...report.workflow_run, ...origin } });
    assert.doesNotMatch((await run.summarize()).summary, SINCE);
  });
}

test("the last push's report is fetched after a passing fault", async (t) => {
  const { run, service } = await secondPush(t);
  service.faults.push({ route: "GET actions/artifacts/N/zip", status: 503, times: 1 });
  assert.match((await run.summarize()).summary, SINCE);
});

for (const [name, damage] of Object.entries({
  "cannot be listed": ({ service }) => service.faults.push({ route: "GET actions/artifacts", status: 403 }),
  "cannot be downloaded": ({ service }) => service.faults.push({ route: "GET actions/artifacts/N/zip", status: 502 }),
  "is damaged": ({ report }) => writeFileSync(join(report.folder, "summary.json"), "{"),
})) {
  test(`a last report that ${name} costs only a warning`, async (t) => {
    const pull = await secondPush(t);
    damage(pull);
    const { outputs, log } = await pull.run.summarize();
    assert.equal(outputs.verdict, "no-diffs");
    assert.match(log, /^::warning .*last push's summary/m);
  });
}

test("the comment recipe keeps one comment on a fork's pull request, about its newest push", async (t) => {
  const { push, comments } = await pullRequest(t, FORK);
  const inputs = recipeInputs("github-comment.yml", "comment");
  const report = async (run, results) => {
    await run.collect(results);
    await run.summarize({ comment: true });
  };
  const first = push(1);
  await report(first, CHANGED);
  assert.deepEqual(comments(), [], "a fork's own run cannot comment");
  await first.afterwards(inputs);
  assert.match(comments()[0], /actions\/runs\/1\)/);

  const second = push(2);
  await report(second, UNCHANGED);
  await second.afterwards(inputs);
  await first.afterwards(inputs);
  assert.equal(comments().length, 1);
  assert.match(comments()[0], /actions\/runs\/2\)/);
  assert.match(comments()[0], /last push.*1111111/is);
  assert.match(comments()[0], /osx-arm64/, "the platforms that left no result are named");
});

test("a workflow that another one starts reports on its own jobs, unless it names the other run", async (t) => {
  const { run } = await secondPush(t);
  const summarize = { command: "summarize", expect: "linux-x64" };
  assert.equal((await run.afterwards(summarize, 1)).outputs.verdict, "incomplete");
  await run.afterwards({ command: "collect", platform: "linux-x64", ...CHANGED });
  const { outputs, summary } = await run.afterwards(summarize);
  assert.equal(outputs.verdict, "diffs");
  assert.doesNotMatch(summary, SINCE);
  assert.equal((await run.afterwards({ ...summarize, "run-id": 2 })).outputs.verdict, "no-diffs");
});

test("the comment recipe answers every run that ran", () => {
  const { if: condition } = readYaml("docs/recipes/github-comment.yml").jobs.comment;
  const answered = ["success", "failure", "cancelled", "timed_out", "action_required", "skipped"].filter((conclusion) =>
    evaluate(condition, { github: { event: { workflow_run: { event: "pull_request", conclusion } } } }),
  );
  assert.deepEqual(answered, ["success", "failure", "cancelled", "timed_out"]);
});

test("a name of the full 64 characters reaches the comment's marker whole", async (t) => {
  const { push, comments } = await pullRequest(t);
  const name = "-a_".repeat(21) + "-";
  await push(1).step({ command: "diff", ...CHANGED, name, comment: true });
  assert.ok(comments()[0].startsWith(`<!-- jit-report ${name} -->`));
});

test("a quiet comment starts with the first change, and is then kept up to date", async (t) => {
  const { push, comments } = await pullRequest(t);
  const diff = (id, results) => push(id).step({ command: "diff", comment: "quiet", ...results });
  await diff(1, UNCHANGED);
  assert.deepEqual(comments(), []);
  await diff(2, CHANGED);
  const { outputs } = await diff(3, UNCHANGED);
  assert.deepEqual(comments(), [read(outputs.folder, "report.md")]);
});

/** A details CSV of a small method that is not optimized, with these cells, and a large one that is unchanged. */
function details(folder, { result = "Success", instructions = 100_000, allocated = 64 }) {
  const path = join(folder, "libraries.mch.csv");
  const columns = ["instructions", "ActualCodeBytes", "BytesAllocated"].flatMap((name) => [`Base ${name}`, `Diff ${name}`]);
  const rows = [
    `Context,Context size,Method full name,Tier name,Base result,Diff result,MinOpts,Has diff,${columns}`,
    `1,9,Small,MinOpts,Success,${result},True,False,100000,${instructions},8,8,64,${allocated}`,
    "2,9,Large,FullOpts,Success,Success,False,False,1000000000,1000000000,8,8,64,64",
  ];
  writeFileSync(path, `${rows.join("\n")}\n`);
  return { paths: path };
}

const profile = (side) => join(ROOT, "fixtures/profiles/words", side);

function equalProfiles(folder) {
  cpSync(profile("base"), join(folder, "copy"), { recursive: true });
  return { base: profile("base"), diff: join(folder, "copy") };
}

/** The same code on both sides, in which one method took 1,000 samples before, and `samples` after. */
function sameCode(folder, samples) {
  const base = join(ROOT, "fixtures/runtime/prices/run/linux-x64/base.dasm");
  const method = "int64 [Prices] Demo.Prices.Checkout::WithTax(int64)[Optimized]";
  cpSync(base, join(folder, "diff.dasm"));
  writeFileSync(join(folder, "before"), `${method} 1000\n`);
  writeFileSync(join(folder, "after"), `${method} ${samples}\n`);
  return { base, diff: "diff.dasm", "base-profile": "before", "diff-profile": "after" };
}

for (const [name, isPosted, results, inputs] of [
  ["has two equal profiles", false, equalProfiles],
  ["has two different profiles", true, () => ({ base: profile("base"), diff: profile("diff") })],
  ["has the same code and run time", false, (folder) => sameCode(folder, 1010)],
  ["has the same code and another run time", true, (folder) => sameCode(folder, 2000)],
  ["moved a metric", true, (folder) => details(folder, { allocated: 128 })],
  ["failed", true, (folder) => details(folder, { result: "Error" }), { "fail-on": "none" }],
  ["is incomplete", true, () => UNCHANGED, { expect: "linux-x64,linux-arm", "fail-on": "none" }],
  ["has a warning", true, () => ({ ...UNCHANGED, args: `--base-commit ${sha(8)}\n--wanted-base-commit ${sha(9)}` })],
]) {
  test(`a run that ${name} gets ${isPosted ? "a" : "no"} quiet comment`, async (t) => {
    const { push, folder, comments } = await pullRequest(t);
    const run = push(1);
    await run.collect(results(folder));
    const { summary } = await run.summarize({ comment: "quiet", ...inputs });
    assert.equal(comments().length, isPosted ? 1 : 0, summary);
  });
}

test("a tier's throughput gets a quiet comment just when the headline tells of it", async (t) => {
  const { push, folder, comments } = await pullRequest(t);
  for (const [id, instructions] of [100_004, 100_006].entries()) {
    const run = push(id + 1);
    await run.collect(details(folder, { instructions }));
    const { outputs } = await run.summarize({ comment: "quiet" });
    const { headline } = JSON.parse(read(outputs.folder, "summary.json"));
    assert.deepEqual([comments().length, /MinOpts throughput/.test(headline)], [id, id === 1], headline);
  }
});

test("a tripped gate gets a quiet comment, though no code changed", async (t) => {
  const { push, comments } = await pullRequest(t);
  const { outputs } = await push(1).step({ command: "diff", ...UNCHANGED, comment: "quiet", "fail-on": "throughput>1%" }, 1);
  assert.deepEqual([outputs.verdict, comments().length], ["no-diffs", 1]);
});

test("a late run of an old push shares no concurrency group with the newest push", () => {
  const commenting = readYaml("docs/recipes/github-comment.yml");
  const comment = (id, head_sha) =>
    expand(commenting.jobs.comment.concurrency.group, { github: { event: { workflow_run: { id, head_sha } } } });
  assert.equal(commenting.concurrency, undefined);
  assert.notEqual(comment(1, sha(1)), comment(2, sha(2)));
  assert.equal(comment(1, sha(1)), comment(2, sha(1)));

  const { group } = readYaml("docs/recipes/github-diffs.yml").concurrency;
  const diffs = (run_id, run_attempt) => expand(group, { github: { run_id, run_attempt } });
  assert.equal(diffs(1, "1"), diffs(2, "1"));
  assert.notEqual(diffs(1, "2"), diffs(2, "1"));
});

test("the recipe for two builds finds its base, comments, and compares with the last push", async (t) => {
  const { folder, push, comments } = await pullRequest(t);
  const [, findBase, , { with: inputs }] = readYaml("docs/recipes/github-two-builds.yml").jobs.diff.steps;
  const [start, main] = commits(folder, ["start", "main"]);
  git(folder, "checkout", "--quiet", start);
  git(folder, "commit", "--quiet", "--allow-empty", "--message", "change");
  await bash(["-ec", findBase.run], { cwd: folder, env: { MAIN: main, GITHUB_OUTPUT: "output" } });
  assert.equal(read(folder, "output"), `commit=${start}\n`);

  assert.equal((await push(1).step({ ...inputs, ...CHANGED })).outputs.verdict, "diffs");
  assert.equal((await push(2).step({ ...inputs, ...UNCHANGED })).outputs.verdict, "no-diffs");
  assert.equal(comments().length, 1);
  assert.match(comments()[0], SINCE);
});
