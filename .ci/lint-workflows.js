// Runs actionlint on the workflows, the GitHub recipes and the action's steps.
//
// Usage: node .ci/lint-workflows.js ACTIONLINT
// actionlint reads only workflows, and checks the inputs only of an action in the same repository. So it is given
// a copy in which the recipes use the local action, and the action's steps form a workflow.

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import yaml from "js-yaml";

const root = fileURLToPath(new URL("..", import.meta.url));
const copy = mkdtempSync(join(tmpdir(), "jit-report-lint-"));
const workflows = join(copy, ".github/workflows");

try {
  mkdirSync(join(copy, ".git"));
  for (const path of [".github", "action.yml"]) cpSync(join(root, path), join(copy, path), { recursive: true });

  for (const name of readdirSync(join(root, "docs/recipes")).filter((name) => name.startsWith("github-"))) {
    const recipe = readFileSync(join(root, "docs/recipes", name), "utf8");
    writeFileSync(join(workflows, name), recipe.replaceAll("OWNER/jit-report@TAG", "./"));
  }

  const action = yaml.load(readFileSync(join(root, "action.yml"), "utf8"));
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]));
  const outputs = Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, value]));
  const job = { "runs-on": "ubuntu-latest", outputs, steps: action.runs.steps };
  writeFileSync(join(workflows, "action.yml"), yaml.dump({ on: { workflow_call: { inputs } }, jobs: { job } }));

  const { error, status } = spawnSync(process.argv[2], { cwd: copy, stdio: "inherit" });
  if (error) throw error;
  process.exitCode = status ?? 1;
} finally {
  rmSync(copy, { recursive: true });
}
