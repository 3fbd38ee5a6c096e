// Runs the action as the GitHub recipes use it, with the real jit-report and stand-ins for the runner and gh.

import assert from "node:assert/strict";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { expand, runAction } from "./github-runner.js";
import { CHANGED, ROOT, UNCHANGED, fakeGitHub, folderFor, read, readYaml } from "./support.js";

const OWN = { id: 1, full_name: "owner/runtime" };
const FORK = { id: 2, full_name: "fork/runtime" };
const SINCE = /last push/i;
const sha = (run) => String(run).repeat(40);
const recipeInputs = (file, job) => readYaml(`docs/recipes/${file}`).jobs[job].steps.at(-1).with;

/** A repository with one pull request from `repo`. `push(N)` pushes a commit, and returns its run, number N. */
function pullRequest(t, repo = OWN) {
  const folder = folderFor(t);
  const service = fakeGitHub(folder, { login: "github-actions[bot]" });
  const common = { repository: OWN.full_name, server_url: "https://github.example", token: "token", run_attempt: "1" };
  const runner = (github) => async (inputs, status = 0) => {
    const result = await runAction(inputs, { folder, service, github: { ...common, ...github } });
    assert.equal(result.status, status, result.log);
    return result;
  };
  function push(id) {
    const head = { sha: sha(id), ref: 'casts-$(x)"', repo };
    service.update({ pulls: [{ number: 7, state: "open", head }] });
    const event = { pull_request: { number: 7, head } };
    const workflow_run = { id, event: "pull_request", head_sha: sha(id), head_branch: head.ref, head_repository: repo };
    const step = runner({ run_id: id, event });
    return {
      step,
      collect: (inputs = CHANGED) => step({ command: "collect", platform: "linux-x64", ...inputs }),
      summarize: (inputs, status) => step({ command: "summarize", expect: "linux-x64", ...inputs }, status),
      rerun: runner({ run_id: id, event, run_attempt: "2" }),
      afterwards: runner({ run_id: id + 100, event: { workflow_run } }),
    };
  }
  return { folder, service, push, comments: () => service.state().comments.map((comment) => comment.body) };
}

/** As `pullRequest`, after a first push that was reported on, and a second whose job has finished. */
async function secondPush(t) {
  const pull = pullRequest(t);
  const first = pull.push(1);
  await first.collect();
  await first.summarize();
  const [report] = pull.service.state().artifacts;
  const run = pull.push(2);
  await run.collect(UNCHANGED);
  return { ...pull, run, report };
}

test("summarize reports what the collect jobs uploaded", async (t) => {
  const { push, comments } = pullRequest(t);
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
  const { push, comments, service } = pullRequest(t);
  const { outputs } = await push(1).summarize({ comment: true }, 1);
  assert.equal(outputs.verdict, "incomplete");
  assert.deepEqual(comments(), [read(service.state().artifacts[0].folder, "report.md")]);
});

test("a gate fails the step", async (t) => {
  const run = pullRequest(t).push(1);
  await run.collect();
  assert.equal((await run.summarize({ "fail-on": "diffs,size>0.1%" }, 1)).outputs.verdict, "diffs");
});

test("shards of one platform all arrive", async (t) => {
  const run = pullRequest(t).push(1);
  await run.collect({ ...CHANGED, args: "--shard 1/2" });
  assert.equal((await run.summarize({}, 1)).outputs.verdict, "incomplete");
  await run.collect({ ...UNCHANGED, args: "--shard=2/2" });
  assert.equal((await run.summarize()).outputs.verdict, "diffs");
});

test("a re-run's result replaces the first attempt's, and is not compared with it", async (t) => {
  const run = pullRequest(t).push(1);
  await run.collect();
  await run.summarize();
  await run.rerun({ command: "collect", platform: "linux-x64", ...UNCHANGED });
  const { outputs, summary } = await run.rerun({ command: "summarize", expect: "linux-x64" });
  assert.equal(outputs.verdict, "no-diffs");
  assert.doesNotMatch(summary, SINCE);
});

test("reports with different names keep their jobs and comments apart", async (t) => {
  const { push, comments } = pullRequest(t);
  const run = push(1);
  await run.collect({ ...UNCHANGED, name: "asm" });
  await run.collect({ ...CHANGED, name: "asm-checked" });
  assert.equal((await run.summarize({ name: "asm", comment: true })).outputs.verdict, "no-diffs");
  assert.equal((await run.summarize({ name: "asm-checked", comment: true })).outputs.verdict, "diffs");
  const markers = comments().map((body) => body.split("\n")[0]);
  assert.deepEqual(markers, ["<!-- jit-report asm -->", "<!-- jit-report asm-checked -->"]);
});

test("inputs stay text, however they are spelled", async (t) => {
  const { push, folder } = pullRequest(t);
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
  [{ command: "install", comment: "yes" }, /true or false/],
  [{ command: "install", binary: "absent" }, /binary does not name a file/],
  [{ command: "install", binary: "" }, /set repository/],
  [{ command: "collect", paths: "absent" }, /absent/],
  [{ command: "collect", paths: ROOT, "fail-on": "diffs" }, /--fail-on/],
]) {
  test(`stops with ${message} and uploads nothing`, async (t) => {
    const { push, service } = pullRequest(t);
    assert.match((await push(1).step(inputs, 2)).log, message);
    assert.deepEqual(service.state().artifacts, []);
  });
}

test("a push is compared with the last one that has a report", async (t) => {
  const { run, push } = await secondPush(t);
  assert.match((await run.summarize()).summary, /last push.*1111111/is);
  push(3);
  const fourth = push(4);
  await fourth.collect();
  assert.match((await fourth.summarize()).summary, /last push.*2222222/is);
  assert.doesNotMatch((await fourth.summarize({ previous: false })).summary, SINCE);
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
    const { run, service, report } = await secondPush(t);
    const changed = { ...report, ...changes, workflow_run: { ...report.workflow_run, ...origin } };
    service.update({ artifacts: service.state().artifacts.map((other) => (other.id === report.id ? changed : other)) });
    assert.doesNotMatch((await run.summarize()).summary, SINCE);
  });
}

for (const [name, damage] of Object.entries({
  "cannot be listed": ({ service }) => service.update({ broken: "GET actions/artifacts" }),
  "cannot be downloaded": ({ service }) => service.update({ broken: "GET actions/artifacts/N/zip" }),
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
  const { push, comments } = pullRequest(t, FORK);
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

test("the recipe for two builds comments, and compares with the last push", async (t) => {
  const { push, comments } = pullRequest(t);
  const inputs = recipeInputs("github-two-builds.yml", "diff");
  assert.equal((await push(1).step({ ...inputs, ...CHANGED })).outputs.verdict, "diffs");
  assert.equal((await push(2).step({ ...inputs, ...UNCHANGED })).outputs.verdict, "no-diffs");
  assert.equal(comments().length, 1);
  assert.match(comments()[0], SINCE);
});
