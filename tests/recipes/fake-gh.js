// A stand-in for `gh api`, serving one repository from the JSON file that FAKE_GH_STATE names.
// It refuses any flag or route it does not know, so that a test cannot pass on something ignored.

import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { URLSearchParams } from "node:url";
import { parseArgs } from "node:util";

const MAX_BODY_BYTES = 65_536;

const statePath = process.env.FAKE_GH_STATE;
const state = JSON.parse(readFileSync(statePath, "utf8"));
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    method: { type: "string", short: "X" },
    field: { type: "string", short: "F" },
    paginate: { type: "boolean" },
    silent: { type: "boolean" },
  },
});

function fail(message) {
  process.stderr.write(`gh: ${message}\n`);
  process.exit(1);
}

function pages(items, query) {
  const size = Math.min(Number(query.get("per_page") ?? 30), 100);
  const count = flags.paginate ? Math.max(1, Math.ceil(items.length / size)) : 1;
  return Array.from({ length: count }, (_, page) => items.slice(page * size, (page + 1) * size));
}

function save(comment) {
  const file = flags.field?.match(/^body=@(.+)$/)?.[1] ?? fail("expected --field body=@FILE");
  const body = readFileSync(file);
  if (body.length > MAX_BODY_BYTES) fail("Body is too long (HTTP 422)");
  comment.body = body.toString();
  writeFileSync(statePath, JSON.stringify(state));
  return [comment];
}

function respond(method, path, query) {
  const route = `${method} ${path.replace(`repos/${state.repository}/`, "").replace(/\d+/, "N")}`;
  const number = Number(path.match(/\/(\d+)(\/|$)/)?.[1]);
  if (route === state.broken) fail("Bad Gateway (HTTP 502)");
  switch (route) {
    case "GET pulls":
      return pages(state.pulls.filter((pull) => pull.state === (query.get("state") ?? "open")), query);
    case "GET pulls/N":
      return [state.pulls.find((pull) => pull.number === number) ?? fail("Not Found (HTTP 404)")];
    case "GET user":
      return [{ login: state.login }];
    case "GET actions/artifacts": {
      const named = state.artifacts.filter((artifact) => artifact.name === query.get("name"));
      return pages(named, query).map((artifacts) => ({ artifacts }));
    }
    case "GET actions/artifacts/N/zip": {
      const { folder } = state.artifacts.find((artifact) => artifact.id === number);
      return [execFileSync("zip", ["-qr", "-", "."], { cwd: folder, maxBuffer: Infinity })];
    }
    case "GET issues/N/comments":
      return pages(state.comments.filter((comment) => comment.issue === number), query);
    case "POST issues/N/comments": {
      const id = Math.max(0, ...state.comments.map((comment) => comment.id)) + 1;
      state.comments.push({ id, issue: number, user: { login: state.login } });
      return save(state.comments.at(-1));
    }
    // A token that may write can edit anyone's comment, so the author is not checked.
    case "PATCH issues/comments/N":
      return save(state.comments.find((comment) => comment.id === number) ?? fail("Not Found (HTTP 404)"));
    default:
      return fail(`${route}: Not Found (HTTP 404)`);
  }
}

if (positionals.length !== 2 || positionals[0] !== "api") fail("expected: gh api ENDPOINT");
const [path, query] = positionals[1].split("?");
const responses = respond(flags.method ?? (flags.field ? "POST" : "GET"), path, new URLSearchParams(query));
// One JSON value per page, with nothing between them.
for (const response of flags.silent ? [] : responses) {
  process.stdout.write(Buffer.isBuffer(response) ? response : JSON.stringify(response));
}
