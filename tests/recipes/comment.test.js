// Runs the comment's script against stand-ins for both services, and checks the comments that it leaves.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BOT as BUILD_SERVICE, TOKEN, fakeAzure } from "./fake-azure.js";
import { fakeGitHub } from "./fake-github.js";
import { ROOT, bash, folderFor, sha, withoutPauses } from "./support.js";

const BOT = "github-actions[bot]";
const MARKER = "<!-- jit-report -->";
const OLD = `${MARKER}\n## Diffs found\n`;
const NEW = `${MARKER}\n## No diffs found\n\n\`List<T>\` · "quoted" \\n $HOME\n`;
const PULL = 7;
const HEAD = { sha: sha("a"), ref: "faster-casts", repo: { id: 2 } };
const OTHER_SHA = sha("b");

const pull = (number, head = {}, state = "open") => ({ number, state, head: { ...HEAD, ...head } });
const comment = (id, login, body, issue = PULL) => ({ id, issue, user: { login }, body });
const thread = (id, ...comments) => ({ id, comments: comments.map((comment, at) => ({ id: at + 1, ...comment })) });
const by = (id, content) => ({ author: { id }, content });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));

/** Posts `report`, checks the exit code, and returns the log. */
async function runScript(t, { report = NEW, summary = {}, status = 0 }, env) {
  const folder = folderFor(t);
  mkdirSync(join(folder, "out"));
  writeFileSync(join(folder, "out/report.md"), report);
  writeFileSync(join(folder, "out/summary.json"), JSON.stringify(summary));
  const common = { PATH: withoutPauses(folder), JR_WORK: folder, JR_COMMENT: "true", JR_HEAD_SHA: HEAD.sha };
  const result = await bash([join(ROOT, "action/comment.sh")], { env: { ...common, ...env } });
  assert.equal(result.status, status, result.log);
  assert.doesNotMatch(result.log, /(job|github)-token/);
  return result.log;
}

async function postToGitHub(t, { env, ...options } = {}) {
  const github = await fakeGitHub(t, structuredClone({ pulls: [pull(PULL)], ...options }));
  const log = await runScript(t, options, {
    GITHUB_API_URL: github.url,
    GITHUB_REPOSITORY: "owner/runtime",
    JR_TOKEN: "github-token",
    JR_BOT_LOGIN: BOT,
    JR_PULL: "",
    JR_HEAD_REPOSITORY: HEAD.repo.id,
    JR_HEAD_BRANCH: HEAD.ref,
    ...env,
  });
  return { log, comments: github.comments, texts: github.comments.map(({ body }) => body) };
}

async function postToAzure(t, { state, ...options }) {
  const azure = await fakeAzure(t);
  Object.assign(azure, structuredClone(options), { head: HEAD.sha, status: state ?? "active" });
  const log = await runScript(t, options, {
    TF_BUILD: "True",
    BUILD_REPOSITORY_ID: "repo",
    BUILD_REPOSITORY_PROVIDER: "TfsGit",
    SYSTEM_ACCESSTOKEN: TOKEN,
    SYSTEM_COLLECTIONURI: azure.url,
    SYSTEM_PULLREQUEST_PULLREQUESTID: PULL,
    SYSTEM_TEAMPROJECTID: "project",
  });
  return { log, threads: azure.threads, texts: azure.threads.map(({ comments }) => comments[0]?.content) };
}

const post = async (t, options) => (await postToGitHub(t, options)).comments;

test("updates its comment, though it is not the bot's last", async (t) => {
  const later = comment(2, BOT, "Coverage: 80%");
  assert.deepEqual(await post(t, { comments: [comment(1, BOT, OLD), later] }), [comment(1, BOT, NEW), later]);
});

test("updates a comment whose lines end in CRLF", async (t) => {
  assert.deepEqual(await post(t, { comments: [comment(1, BOT, OLD.replaceAll("\n", "\r\n"))] }), [comment(1, BOT, NEW)]);
});

for (const [name, other] of Object.entries({
  "another workflow's comment with another marker": comment(1, BOT, "<!-- jit-report tpdiff -->\n## Throughput\n"),
  "another workflow's comment with the marker in a fence": comment(1, BOT, `Lint:\n\`\`\`\n${MARKER}\n\`\`\`\n`),
  "a comment whose first line only starts with the marker": comment(1, BOT, `${MARKER} is the marker\n`),
  "a human's comment with the marker": comment(1, "maintainer", OLD),
  "an empty comment": comment(1, BOT, ""),
  "a comment without an author": { ...comment(1, BOT, OLD), user: null },
  "its comment on another pull request": comment(1, BOT, OLD, PULL + 1),
})) {
  test(`leaves alone ${name}`, async (t) => {
    assert.deepEqual(await post(t, { comments: [other] }), [other, comment(2, BOT, NEW)]);
  });
}

test("a report with --marker updates only the comment with that marker", async (t) => {
  const marked = (id, text) => `<!-- jit-report ${id} -->\n${text}\n`;
  const others = [comment(1, BOT, OLD), comment(2, BOT, marked("tp-x64", "old"))];
  const report = marked("tp.x64", "new");
  const comments = [...others, comment(3, BOT, marked("tp.x64", "old"))];
  assert.deepEqual(await post(t, { report, comments }), [...others, comment(3, BOT, report)]);
});

test("finds its comment on a later page", async (t) => {
  const all = (body) => many(350, (id) => (id === 250 ? comment(id, BOT, body) : comment(id, "maintainer", "Ok")));
  assert.deepEqual(await post(t, { comments: all(OLD) }), all(NEW));
});

test("updates one comment when several pages hold a match", async (t) => {
  const comments = many(150, (id) => comment(id, BOT, OLD));
  assert.deepEqual(await post(t, { comments }), [comment(1, BOT, NEW), ...comments.slice(1)]);
});

test("finds the pull request on a later page", async (t) => {
  const pulls = [...many(150, (index) => pull(PULL + index, { sha: OTHER_SHA })), pull(PULL)];
  assert.deepEqual(await post(t, { pulls }), [comment(1, BOT, NEW)]);
});

for (const [name, pulls] of Object.entries({
  "the head has moved on": [pull(PULL, { sha: OTHER_SHA })],
  "the pull request is closed": [pull(PULL, {}, "closed")],
  "the commit heads only another fork's pull request": [pull(PULL, { repo: { id: 3 } })],
  "the commit heads only another branch's pull request": [pull(PULL, { ref: "other" })],
  "the fork is deleted": [pull(PULL, { repo: null })],
  "the branch has two pull requests": [pull(PULL), pull(PULL + 1)],
})) {
  test(`changes nothing when ${name}`, async (t) => {
    const comments = [comment(1, BOT, OLD)];
    assert.deepEqual(await post(t, { pulls, comments }), comments);
  });
}

test("posts a report of the largest size whole", async (t) => {
  const report = `${MARKER}\n`.padEnd(65_536, "x");
  assert.deepEqual(await post(t, { report }), [comment(1, BOT, report)]);
});

test("bot-login names another bot", async (t) => {
  const login = "jit-app[bot]";
  const comments = [comment(1, BOT, OLD), comment(2, login, OLD)];
  assert.deepEqual(await post(t, { login, comments, env: { JR_BOT_LOGIN: login } }), [comments[0], comment(2, login, NEW)]);
});

test("a quiet comment is left out only for a verdict that says that nothing changed", async (t) => {
  const empty = { warnings: [], tripped_gates: [], platforms: [] };
  const quiet = (verdict) => ({ env: { JR_COMMENT: "quiet" }, summary: { verdict, ...empty } });
  assert.deepEqual(await post(t, quiet("no-diffs")), []);
  for (const verdict of ["diffs", "layout-only", "known-diffs", "of-a-later-release"]) {
    assert.deepEqual(await post(t, quiet(verdict)), [comment(1, BOT, NEW)], verdict);
  }
});

test("an app's token without its account is told what it lacks", async (t) => {
  assert.match((await postToGitHub(t, { env: { JR_BOT_LOGIN: "" }, status: 2 })).log, /its account as bot-login/);
});

test("on Azure Repos, only the bot's own report is updated", async (t) => {
  const others = [
    thread(1, by("maintainer", OLD)),
    thread(2, by(BUILD_SERVICE, "<!-- jit-report tpdiff -->\nOld\n")),
    thread(3, by("maintainer", "Why?"), by(BUILD_SERVICE, OLD)),
    thread(4, { ...by(BUILD_SERVICE, undefined), isDeleted: true }),
    { ...thread(5, by(BUILD_SERVICE, OLD)), isDeleted: true },
    thread(6),
  ];
  const threads = [...others, thread(7, by(BUILD_SERVICE, OLD.replaceAll("\n", "\r\n")))];
  assert.deepEqual((await postToAzure(t, { threads })).threads, [...others, thread(7, by(BUILD_SERVICE, NEW))]);
});

test("on Azure Repos, a completed pull request gets no comment", async (t) => {
  assert.deepEqual((await postToAzure(t, { state: "completed" })).texts, []);
});

for (const { service, post, existing, reads, create, update, permission } of [
  {
    service: "GitHub",
    post: postToGitHub,
    existing: { comments: [comment(1, BOT, OLD)] },
    reads: ["GET pulls", "GET issues/N/comments"],
    create: "POST issues/N/comments",
    update: "PATCH issues/comments/N",
    permission: /It needs the permission 'pull-requests: write'/,
  },
  {
    service: "Azure Repos",
    post: postToAzure,
    existing: { threads: [thread(1, by(BUILD_SERVICE, OLD))] },
    reads: ["GET pull", "GET connectionData", "GET pull/threads"],
    create: "POST pull/threads",
    update: "PATCH pull/threads/N/comments/N",
    permission: /It needs the permission 'Contribute to pull requests'/,
  },
]) {
  for (const route of [...reads, update]) {
    test(`${service}: one 502 from ${route} is overcome, and a lasting one changes nothing`, async (t) => {
      assert.deepEqual((await post(t, { ...existing, faults: [{ route, status: 502, times: 1 }] })).texts, [NEW]);
      const { texts, log } = await post(t, { ...existing, faults: [{ route, status: 502 }], status: 2 });
      assert.deepEqual(texts, [OLD]);
      assert.equal(log.match(/answered 502/g).length, 4);
    });
  }

  for (const fault of [{ status: 502 }, { status: 502, late: true }, { status: "reset", late: true }]) {
    test(`${service}: there is one comment after creating it meets ${JSON.stringify(fault)}`, async (t) => {
      assert.deepEqual((await post(t, { faults: [{ route: create, times: 1, ...fault }] })).texts, [NEW]);
    });
  }

  for (const fault of [{ status: 429 }, { status: 403, message: "You have exceeded a secondary rate limit." }]) {
    test(`${service}: a rate limit that answers ${fault.status} is waited out`, async (t) => {
      const { texts, log } = await post(t, { faults: [{ route: create, times: 1, ...fault }] });
      assert.deepEqual(texts, [NEW]);
      assert.match(log, /^slept 60$/m);
    });
  }

  test(`${service}: a refusal names the permission, and is not tried again`, async (t) => {
    for (const refusal of [{ faults: [{ route: create, status: 403, message: "Not allowed" }] }, { token: "another" }]) {
      const { texts, log } = await post(t, { ...refusal, status: 2 });
      assert.deepEqual(texts, []);
      assert.match(log, permission);
      assert.doesNotMatch(log, /slept/);
    }
  });
}
