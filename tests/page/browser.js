// Starts a browser, and makes pages with the real binary.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

export const PROGRAM = resolve(process.env.JIT_REPORT ?? "target/debug/jit-report");
export const scratch = mkdtempSync(join(tmpdir(), "jit-report-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

function find(program, variable) {
  const path = process.env[variable] ?? process.env.PATH.split(delimiter).map((folder) => join(folder, program)).find(existsSync);
  if (!path) throw new Error(`Put ${program} on PATH, or set ${variable} to the browser's path`);
  return path;
}

export const launch = () => chromium.launch({ executablePath: find("chromium", "CHROMIUM"), args: ["--disable-quic"] });

// Playwright needs its own build of Firefox. Puppeteer drives an ordinary one.
export const launchFirefox = () => puppeteer.launch({ browser: "firefox", executablePath: find("firefox-esr", "FIREFOX") });

const run = (program, ...args) => execFileSync(resolve(program), args, { stdio: "pipe" });

// Returns the address of the page.
export function summarize(program, name, args) {
  const page = join(scratch, `${name}.html`);
  const hasGate = args.includes("--fail-on");
  try {
    run(program, "summarize", ...args, "--html", page, ...(hasGate ? [] : ["--fail-on", "none"]));
  } catch (error) {
    if (!hasGate || error.status !== 1) throw error;
  }
  return pathToFileURL(page).href;
}

// Returns the address of the page of a local comparison.
export function compare(program, name, sides) {
  const page = join(scratch, `${name}.html`);
  run(program, "diff", ...sides, "--html", page);
  return pathToFileURL(page).href;
}

// Collects each list of arguments as a job, and returns the address of the page of them all.
export function pageOf(program, name, jobs, flags = []) {
  jobs.forEach((args, at) => run(program, "collect", ...args, "-o", join(scratch, name, `${at}.json`)));
  return summarize(program, name, [join(scratch, name), ...flags]);
}
