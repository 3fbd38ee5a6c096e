// Starts Chromium, and makes pages with the real binary.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const scratch = mkdtempSync(join(tmpdir(), "jit-report-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  const executablePath = process.env.CHROMIUM ?? onPath;
  if (!executablePath) throw new Error("Put chromium on PATH, or set CHROMIUM to a browser's path");
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}

// Collects each list of arguments as a job, and returns the address of the page of them all.
export function pageOf(program, name, jobs, flags = []) {
  const run = (...args) => execFileSync(resolve(program), args, { stdio: "pipe" });
  jobs.forEach((args, at) => run("collect", ...args, "-o", join(scratch, name, `${at}.json`)));
  const page = join(scratch, `${name}.html`);
  run("summarize", join(scratch, name), "--html", page, "--fail-on", "none", ...flags);
  return pathToFileURL(page).href;
}
