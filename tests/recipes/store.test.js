// Runs the recipes that store main's summaries, from the checkout to the comment, on a real git history.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runJob as runAzureJob } from "./azure-runner.js";
import { TOKEN, fakeAzure, runVariables } from "./fake-azure.js";
import { fakeGit } from "./fake-git.js";
import { fakeGitHub } from "./fake-github.js";
import { runJob as runGitHubJob } from "./github-runner.js";
import { CHANGED, commits, folderFor, git, read, readYaml } from "./support.js";

const BRANCH = "jit-summaries";
const BASIC = `Basic ${btoa("x-access-token:github-token")}`;

/** The recipe's steps, with a build that takes each commit's listing from git. `publish` hands on the base commit. */
function filledIn(steps, key, publish) {
  const build = `set -e; mkdir -p out/base out/diff
    git show "$base:code.dasm" >out/base/code.dasm; cp "$source/code.dasm" out/diff; ${publish}`;
  return (setup) => steps.map((step) => (step[key]?.includes("Replace this step") ? { ...step, [key]: `${setup}; ${build}` } : step));
}

async function onGitHub(t) {
  const [service, server] = [await fakeGitHub(t), await fakeGit(t, BASIC)];
  const { collect, summarize } = readYaml("docs/recipes/github-store.yml").jobs;
  const steps = filledIn(collect.steps, "run", 'echo "base_commit=$base" >>"$GITHUB_OUTPUT"');
  async function run({ id, folder, commit, main, isPull, base }) {
    const head = { sha: commit, ref: "change", repo: { id: 1, full_name: "owner/runtime" } };
    if (isPull) service.pulls = [{ number: 7, state: "open", head }];
    const github = {
      ...{ repository: "owner/runtime", server_url: server.url, token: service.token },
      ...{ run_id: id, run_attempt: "1", sha: commit, event_name: isPull ? "pull_request" : "push" },
      event: isPull ? { pull_request: { number: 7, head, base: { sha: main } } } : { before: main },
    };
    await runGitHubJob(steps(`source=. base=${base ?? "$WANTED"}`), { folder, github, service });
    return runGitHubJob(summarize.steps, { folder: folderFor(t), github, service });
  }
  return { run, server, service, permission: /'contents: write'/ };
}

const onAzure = (provider) => async (t) => {
  const [azure, github] = [await fakeAzure(t), await fakeGitHub(t, { login: "jit-bot" })];
  const server = await fakeGit(t, provider === "GitHub" ? BASIC : `Bearer ${TOKEN}`);
  const recipe = readYaml("docs/recipes/azure-store.yml").steps;
  if (provider === "GitHub") recipe.at(-1).parameters.githubToken = github.token;
  const steps = filledIn(recipe, "bash", 'echo "##vso[task.setvariable variable=BASE_SHA]$base"');
  async function run({ id, folder, commit, main, isPull, base }) {
    if (isPull) git(folder, "checkout", "--quiet", git(folder, "commit-tree", "-p", main, "-p", commit, "-m", "Merge", "HEAD:"));
    const variables = {
      ...runVariables(azure, id, git(folder, "rev-parse", "HEAD"), isPull && commit),
      "Build.Repository.Provider": provider,
      "Build.Repository.Uri": `${server.url}/owner/runtime`,
    };
    github.pulls = [{ number: 70, state: "open", head: { sha: commit } }];
    return runAzureJob(steps(`source=pushed base=${base ?? "$WANTED_SHA"}`), { folder, azure, github, variables });
  }
  return { run, server, service: azure, permission: provider === "GitHub" ? /'contents: write'/ : /'Contribute'/ };
};

/** A history of six commits, in which every odd one changes the code, and every even one changes it back. */
async function project(t, setUp) {
  const [source, ci] = [folderFor(t), await setUp(t)];
  const main = commits(source, [0, 1, 2, 3, 4, 5], (index) =>
    copyFileSync(index % 2 ? CHANGED.diff : CHANGED.base, join(source, "code.dasm")),
  );
  let runs = 0;
  async function run(commit, options, fails = false) {
    const [id, folder] = [++runs, folderFor(t)];
    git(folder, "clone", "--quiet", source, ".");
    git(folder, "checkout", "--quiet", commit);
    const { failed, log } = await ci.run({ id, folder, commit, ...options });
    assert.equal(failed, fails, log);
    assert.ok(![TOKEN, "github-token", BASIC.slice(6)].some((secret) => log.includes(secret)));
    const artifact = (kind) =>
      ci.service.artifacts.find((it) => (it.build ?? it.workflow_run.id) === id && it.name.includes(kind))?.folder;
    return { log, summary: JSON.parse(read(artifact(".report"), "summary.json")), history: artifact(".history") };
  }
  const push = (index, options, fails) => run(main[index], { main: main[index - 1], ...options }, fails);
  /** A pull request that changes no code. It starts from commit 1, but has only the build of commit 0 as its base. */
  function pull() {
    git(source, "checkout", "--quiet", "-B", "change", main[1]);
    git(source, "commit", "--quiet", "--allow-empty", "--message", "Change");
    return run(git(source, "rev-parse", "HEAD"), { isPull: true, main: main[2], base: main[0] });
  }
  const files = () => git(ci.server.folder, "ls-tree", "-r", "--name-only", BRANCH).split("\n");
  const stored = (index) => JSON.parse(git(ci.server.folder, "show", `${BRANCH}:jit-report/${main[index]}.json`));
  const filesOf = (...indexes) => indexes.map((index) => `jit-report/${main[index]}.json`).sort();
  return { ...ci, source, main, push, pull, files, filesOf, stored };
}

for (const [name, setUp] of Object.entries({
  "GitHub Actions": onGitHub,
  "Azure Repos": onAzure("TfsGit"),
  "Azure Pipelines for GitHub": onAzure("GitHub"),
})) {
  test(`${name}: a pull request with a stale base is not blamed for a stored push`, async (t) => {
    const { source, main, push, pull, files, filesOf, stored } = await project(t, setUp);
    const before = await pull();
    assert.equal(before.summary.verdict, "diffs");
    assert.deepEqual(before.summary.warnings.map(({ code }) => code), ["stale-baseline"]);

    const { summary, history } = await push(1);
    assert.deepEqual(stored(1), summary);
    assert.deepEqual([summary.compared.base_commits, summary.compared.diff_commits], [[main[0]], [main[1]]]);
    assert.equal(Date.parse(summary.compared.commit_date), 1000 * git(source, "show", "-s", "--format=%ct", main[1]));
    assert.ok(read(history, "history.html").includes(main[1].slice(0, 7)));

    const after = await pull();
    assert.deepEqual([after.summary.verdict, after.summary.warnings], ["known-diffs", []]);
    assert.deepEqual(files(), filesOf(1), "a pull request stores nothing");
  });

  test(`${name}: a token that cannot write is told the permission`, async (t) => {
    const { server, push, permission } = await project(t, setUp);
    server.canWrite = false;
    assert.match((await push(1, {}, true)).log, permission);
  });
}

test("a push that is overtaken is stored too, whether or not the branch was there", async (t) => {
  const { server, push, files, filesOf } = await project(t, onGitHub);
  for (const index of [1, 3]) {
    server.beforePush = () => push(index + 1);
    assert.doesNotMatch((await push(index)).log, /slept/);
  }
  assert.deepEqual(files(), filesOf(1, 2, 3, 4));
});

test("five pushes at once are all stored", async (t) => {
  const { push, files, filesOf } = await project(t, onGitHub);
  await Promise.all([1, 2, 3, 4, 5].map((index) => push(index)));
  assert.deepEqual(files(), filesOf(1, 2, 3, 4, 5));
});

test("a run that lost its job is stored, but never in place of a result", async (t) => {
  const { push, stored } = await project(t, onGitHub);
  await push(1, { base: "absent" }, true);
  assert.equal(stored(1).verdict, "incomplete");
  await push(1);
  await push(1);
  await push(1, { base: "absent" }, true);
  assert.equal(stored(1).verdict, "diffs");
});

test("a short outage is overcome, and a long one costs a pull request only a warning", async (t) => {
  const { server, push, pull, files, filesOf } = await project(t, onGitHub);
  server.outages = 2;
  await push(1);
  assert.deepEqual(files(), filesOf(1));
  server.outages = Infinity;
  const { summary, log } = await pull();
  assert.equal(summary.verdict, "diffs");
  assert.match(log, /^::warning .*stored summaries could not be fetched/m);
});
