// What the recipes' tests share: temporary folders, Bash, loopback servers and stand-in programs.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import yaml from "js-yaml";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BINARY = resolve(process.env.JIT_REPORT ?? join(ROOT, "target/debug/jit-report"));

const listing = (side) => join(ROOT, "fixtures/strength-reduction", `${side}.dasm`);
export const CHANGED = { base: listing("base"), diff: listing("diff") };

// The files' names decide the collection's, so an unchanged result needs a copy of the base named as the diff.
const copies = mkdtempSync(join(tmpdir(), "jit-report-listings-"));
process.on("exit", () => rmSync(copies, { recursive: true }));
export const UNCHANGED = { base: listing("base"), diff: join(copies, "diff.dasm") };
copyFileSync(UNCHANGED.base, UNCHANGED.diff);

const checksum = (name) => join(ROOT, "fixtures/runtime/checksum/run", name);
/** Two builds of a program, of which the diff is slower. */
export const SLOWER = { base: checksum("base"), diff: checksum("diff") };
export const profileOf = (side) => checksum(`${side}.perf.txt.gz`);

export const sha = (digit) => String(digit).repeat(40);
export const read = (...path) => readFileSync(join(...path), "utf8");
export const readYaml = (path) => yaml.load(read(ROOT, path));
export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value)]));

/** A folder that lasts as long as the test. Its name has a space, as a runner's may. */
export function folderFor(t) {
  const folder = mkdtempSync(join(tmpdir(), "jit-report test-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs a program with only the given variables. `log` holds both of its streams. */
export async function run(program, args, { env = {}, cwd } = {}) {
  const stdio = ["ignore", "pipe", "pipe"];
  const child = spawn(program, args, { cwd, stdio, env: { PATH: process.env.PATH, ...env } });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (log += text));
  const [status] = await once(child, "close");
  return { status, log };
}

export const bash = (args, options) => run("bash", args, options);

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", env: { PATH: process.env.PATH } }).trim();
}

/** Makes `folder` a repository with one commit for each subject, after `edit(index)`. Returns their hashes. */
export function commits(folder, subjects, edit) {
  git(folder, "init", "--quiet", "--initial-branch=main");
  return subjects.map((subject, index) => {
    edit?.(index);
    git(folder, "add", "--all");
    git(folder, "commit", "--quiet", "--allow-empty", "--message", subject);
    return git(folder, "rev-parse", "HEAD");
  });
}

/** Serves `respond(request, body)`, which returns a status, a body and headers, on loopback. Returns the address. */
export async function serve(t, respond) {
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const [status, content = "", headers] = await respond(request, body);
    if (status === "reset") return request.socket.destroy();
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    response.writeHead(status, headers).end(isRaw ? content : JSON.stringify(content));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Writes a stand-in program into `folder`, and returns a PATH that finds it first. */
export function standIn(folder, name, script) {
  mkdirSync(join(folder, "stand-ins"), { recursive: true });
  writeFileSync(join(folder, "stand-ins", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return join(folder, "stand-ins") + delimiter + process.env.PATH;
}

/** A PATH on which `sleep` only prints its argument. */
export const withoutPauses = (folder) => standIn(folder, "sleep", 'echo "slept $1"');

/**
 * Answers with the first of `state.faults` that is for this route, or else with `respond()`.
 * A fault happens `times` times, or always. A `late` one happens after the request has taken effect.
 */
export function withFaults(state, route, respond) {
  const fault = state.faults.find((fault) => fault.route === route && fault.times !== 0);
  if (!fault) return respond();
  if (fault.times) fault.times--;
  if (fault.late) respond();
  return [fault.status, fault.message ? { message: fault.message } : "<html>Error</html>"];
}
