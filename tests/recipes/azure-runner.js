// A stand-in for an Azure Pipelines agent. It expands our templates and runs their steps.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { BINARY, ROOT, bash, mapValues, readYaml } from "./support.js";

const SET_VARIABLE = /^##vso\[task.setvariable variable=(\w+)(;.*?)?\](.*)$/gm;

function evaluate(expression, { parameters = {}, variables = {}, failed = false }) {
  const scope = {
    parameters,
    variables: new Proxy(variables, { get: (values, name) => values[name] ?? "" }),
    and: (...values) => values.every(Boolean),
    eq: (a, b) => a === b,
    ne: (a, b) => a !== b,
    among: (value, ...choices) => choices.includes(value),
    succeeded: () => !failed,
    succeededOrFailed: () => true,
  };
  const code = expression.replace(/\bin\(/g, "among(");
  return new Function(...Object.keys(scope), `return (${code})`)(...Object.values(scope));
}

function substitute(value, parameters) {
  if (typeof value === "object") return mapValues(value, (inner) => substitute(inner, parameters));
  if (typeof value !== "string") return value;
  const whole = value.match(/^\$\{\{([^}]*)\}\}$/);
  if (whole) return evaluate(whole[1], { parameters });
  return value.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression, { parameters }));
}

/** The plain steps that `steps` stand for. */
function flatten(steps, parameters) {
  return steps.flatMap((step) => {
    const [[key, nested]] = Object.entries(step);
    const condition = key.match(/^\$\{\{ if (.*) \}\}$/)?.[1];
    if (condition) return evaluate(condition, { parameters }) ? flatten(nested, parameters) : [];
    assert.doesNotMatch(step.bash ?? "", /\$\{\{|\$\(/, "a parameter or macro in a script would be run as code");
    if (!step.template) return [substitute(step, parameters)];

    const template = readYaml(step.template.replace("/eng/jit-report/", "action/"));
    const defaults = Object.fromEntries(template.parameters.map((parameter) => [parameter.name, parameter.default]));
    const given = substitute(step.parameters, parameters);
    Object.keys(given).forEach((name) => assert.ok(name in defaults, `${name} is no parameter`));
    return flatten(template.steps, { ...defaults, binary: BINARY, scripts: join(ROOT, "action"), ...given });
  });
}

function download(inputs, build, artifacts) {
  const prefix = inputs.itemPattern.replace("*/**", "");
  for (const artifact of artifacts) {
    if (inputs.buildType !== "specific" && artifact.build === build && artifact.name.startsWith(prefix)) {
      cpSync(artifact.folder, join(inputs.targetPath, artifact.name), { recursive: true });
    } else if (artifact.build === Number(inputs.pipelineId) && artifact.name === inputs.artifactName) {
      cpSync(join(artifact.folder, inputs.itemPattern), join(inputs.targetPath, inputs.itemPattern));
    }
  }
}

/** Runs one job's steps in `folder`. `azure` comes from `fakeAzure`. */
export async function runJob(steps, { folder, azure, variables: given, env: programs }) {
  const variables = { ...given, "Agent.TempDirectory": mkdtempSync(join(folder, "agent-")) };
  const macros = (text) => String(text).replace(/\$\(([\w.]+)\)/g, (macro, name) => variables[name] ?? macro);
  const build = Number(variables["Build.BuildId"]);
  let [failed, log] = [false, ""];

  for (const step of flatten(steps, {})) {
    if (!evaluate(step.condition ?? "succeeded()", { variables, failed })) continue;
    if (step.task) {
      download(mapValues(step.inputs, macros), build, azure.artifacts);
    } else if (step.publish) {
      const name = macros(step.artifact);
      assert.ok(!azure.artifacts.some((other) => other.build === build && other.name === name), `${name} is taken`);
      azure.artifacts.push({ build, name, folder: macros(step.publish) });
    } else {
      // A secret reaches a script only through the step's own env.
      const shared = Object.entries(variables).filter(([name]) => name !== "System.AccessToken");
      const env = Object.fromEntries(shared.map(([name, value]) => [name.toUpperCase().replaceAll(".", "_"), value]));
      Object.assign(env, programs, { TF_BUILD: "True" }, mapValues(step.env, macros));
      const result = await bash(["-c", step.bash], { cwd: folder, env });
      [failed, log] = [failed || result.status !== 0, log + result.log];
      for (const [, name, isOutput, value] of result.log.matchAll(SET_VARIABLE)) {
        variables[isOutput ? `${step.name}.${name}` : name] = value;
      }
    }
  }
  return { failed, log, variables };
}
