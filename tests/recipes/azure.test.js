// Runs the Azure recipes with the real jit-report, and stand-ins for the agent and the service.

import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runJob } from "./azure-runner.js";
import { BOT, TOKEN, fakeAzure } from "./fake-azure.js";
import { CHANGED, UNCHANGED, fakeGitHub, folderFor, read, readYaml } from "./support.js";

const [COLLECT, SUMMARIZE] = readYaml("docs/recipes/azure-pipelines.yml").jobs.map((job) => job.steps.at(-1));
const OLD = "<!-- jit-report -->\nOld\n";
const sha = (run) => String(run).repeat(40);
const withParameters = (step, parameters) => ({ ...step, parameters: { ...step.parameters, ...parameters } });
const thread = (id, ...comments) => ({ id, comments: comments.map((comment, at) => ({ id: at + 1, ...comment })) });
const by = (id, content) => ({ author: { id }, content });

/** A project with one pull request. `push(N)` pushes a commit, and returns its run, number N. */
async function pullRequest(t, overrides = {}) {
  const [folder, azure] = [folderFor(t), await fakeAzure(t)];
  const github = fakeGitHub(folder, { login: "jit-bot" });
  function push(id) {
    const branch = "refs/pull/7/merge";
    azure.head = sha(id);
    azure.builds.unshift({ id, branch, definition: "5", sourceVersion: sha(id) });
    github.update({ pulls: [{ number: 70, state: "open", head: { sha: sha(id) } }] });
    const variables = {
      "Build.BuildId": String(id),
      "Build.Reason": "PullRequest",
      "Build.Repository.ID": "repo",
      "Build.Repository.Name": "owner/runtime",
      "Build.Repository.Provider": "TfsGit",
      "Build.SourceBranch": branch,
      "Build.SourceVersion": sha(id),
      "System.AccessToken": TOKEN,
      "System.CollectionUri": azure.url,
      "System.DefinitionId": "5",
      "System.JobAttempt": "1",
      "System.JobName": "__default",
      "System.PhaseName": "replay",
      "System.PullRequest.PullRequestId": "7",
      "System.PullRequest.PullRequestNumber": "70",
      "System.PullRequest.SourceCommitId": sha(id),
      "System.TeamProjectId": "project",
      BASE_SHA: sha(9),
      JIT_PLATFORM: "linux-x64",
      ...overrides,
    };
    async function job(steps, { fails = false, attempt = "1" } = {}) {
      const setting = { folder, azure, env: github.env, variables: { ...variables, "System.JobAttempt": attempt } };
      const result = await runJob(steps, setting);
      assert.equal(result.failed, fails, result.log);
      return result;
    }
    const collect = (results, options) => job([withParameters(COLLECT, { paths: "", ...results })], options);
    const summarize = (parameters, options) =>
      job([withParameters(SUMMARIZE, { expect: "linux-x64", ...parameters })], options);
    const report = (results = CHANGED, parameters, options) =>
      collect(results).then(() => summarize(parameters, options));
    return { job, collect, summarize, report };
  }
  return { folder, azure, github, push, comments: () => azure.threads.map((thread) => thread.comments[0].content) };
}

test("the pipeline keeps one comment, about the newest push and how it differs from the last", async (t) => {
  const { azure, push, comments } = await pullRequest(t);
  const first = push(1);
  const { variables, log } = await first.report();
  assert.equal(variables["report.verdict"], "diffs");
  assert.match(log, /^##vso\[task.uploadsummary\]/m);
  assert.deepEqual(comments(), [read(variables.jit_report_folder, "report.md")]);
  assert.equal(azure.threads[0].status, "closed");
  assert.doesNotMatch(comments()[0], /last push/i);

  push(2);
  await push(3).report(UNCHANGED);
  await first.summarize({}, { attempt: "2" });
  assert.equal(comments().length, 1);
  assert.match(comments()[0], /buildId=3\)/);
  assert.match(comments()[0], /last push.*1111111/is);
});

test("the last push's report is that of its last attempt, on this pull request", async (t) => {
  const { azure, push } = await pullRequest(t);
  const first = push(1);
  await first.report();
  await first.summarize({}, { attempt: "10" });
  await first.summarize({}, { attempt: "9" });
  await push(2).report();
  azure.builds[0].branch = "refs/pull/8/merge";
  const { variables } = await push(3).report();
  assert.equal(variables.jit_report_previous_run, "1");
  assert.equal(variables.jit_report_previous_artifact, "jit-report.report.10");
});

test("earlier runs that cannot be read cost only a warning", async (t) => {
  const { azure, push, comments } = await pullRequest(t);
  azure.broken = "GET build/builds";
  assert.match((await push(1).report()).log, /type=warning\]The last push's summary/);
  assert.equal(comments().length, 1);
});

test("a run in which every job died is posted as incomplete, and then fails", async (t) => {
  const { azure, push, comments } = await pullRequest(t);
  const { variables } = await push(1).job([SUMMARIZE], { fails: true });
  assert.equal(variables["report.verdict"], "incomplete");
  assert.deepEqual(comments(), [read(azure.artifacts[0].folder, "report.md")]);
});

test("only the bot's own report is updated", async (t) => {
  const { azure, push } = await pullRequest(t);
  const others = [
    thread(1, by("maintainer", OLD)),
    thread(2, by(BOT, "<!-- jit-report tpdiff -->\nOld\n")),
    thread(3, by("maintainer", "Why?"), by(BOT, OLD)),
    thread(4, { ...by(BOT, undefined), isDeleted: true }),
    { ...thread(5, by(BOT, OLD)), isDeleted: true },
    thread(6),
  ];
  azure.threads = JSON.parse(JSON.stringify([...others, thread(7, by(BOT, OLD.replaceAll("\n", "\r\n")))]));
  const { variables } = await push(1).report();
  const updated = thread(7, by(BOT, read(variables.jit_report_folder, "report.md")));
  assert.equal(JSON.stringify(azure.threads), JSON.stringify([...others, updated]));
});

for (const [name, changes, fails] of [
  ["the pull request is completed", { status: "completed" }, false],
  ["the token is refused", { token: "another" }, true],
  ["the pull request cannot be read", { broken: "GET pull" }, true],
  ["the threads cannot be read", { broken: "GET pull/threads" }, true],
  ["the update is refused", { broken: "PATCH pull/threads/N/comments/N" }, true],
]) {
  test(`the comments stay as they are when ${name}`, async (t) => {
    const { azure, push, comments } = await pullRequest(t);
    Object.assign(azure, { threads: [thread(1, by(BOT, OLD))] }, changes);
    const { log } = await push(1).report(CHANGED, {}, { fails });
    assert.deepEqual(comments(), [OLD]);
    assert.ok(!log.includes(TOKEN));
  });
}

test("a run that is not for a pull request posts nothing", async (t) => {
  const { push, comments } = await pullRequest(t, { "Build.Reason": "Manual" });
  assert.equal((await push(1).report()).variables["report.verdict"], "diffs");
  assert.deepEqual(comments(), []);
});

test("a repository at GitHub gets its one comment there, if the run has a token", async (t) => {
  const { github, push } = await pullRequest(t, { "Build.Repository.Provider": "GitHub" });
  assert.match((await push(1).report(CHANGED, { githubToken: "$(Withheld)" })).log, /no GitHub token/);
  assert.deepEqual(github.state().comments, []);
  await push(2).report(CHANGED, { githubToken: "token" });
  const { variables } = await push(3).report(UNCHANGED, { githubToken: "token" });
  const body = read(variables.jit_report_folder, "report.md");
  assert.deepEqual(github.state().comments, [{ id: 1, issue: 70, user: { login: "jit-bot" }, body }]);
});

test("the superpmi recipe reports after a failed step, with or without results and a log", async (t) => {
  const { folder, push, comments } = await pullRequest(t);
  const parameters = { results: "the results", setupLog: "the setup.log", expect: "linux-x64", comment: true };
  const steps = [{ bash: "exit 1" }, { template: "docs/recipes/azure-superpmi.yml", parameters }];
  const early = await push(1).job(steps, { fails: true });
  assert.equal(early.variables["report.verdict"], "incomplete");
  assert.match(early.log, /There is no setup log/);

  const run = push(2);
  const { variables } = await run.collect({ ...CHANGED, baseCommit: "" });
  cpSync(variables.jit_report_folder, join(folder, parameters.results), { recursive: true });
  writeFileSync(join(folder, parameters.setupLog), `Base JIT path: /spmi/basejit/${sha(8)}/libclrjit.so\n`);
  assert.equal((await run.job(steps, { fails: true })).variables["report.verdict"], "diffs");
  assert.equal(comments().length, 1);
  assert.match(comments()[0], /^<!-- jit-report jit-replay-__default -->\n.*8888888/s);
});
