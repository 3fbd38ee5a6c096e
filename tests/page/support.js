// Opens a page in Chromium. Every test that does also fails on a console error or a network request.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { launch } from "./browser.js";

const browser = await launch();
after(() => browser.close());

export async function open(t, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => /^(file|blob):/.test(request.url()) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  if (options.javaScriptEnabled !== false) await page.waitForFunction(() => !document.querySelector("#status")?.textContent.startsWith("Unpacking"));
  return page;
}

export const numberIn = (text) => Number(/[\d,]+/.exec(text)?.[0].replaceAll(",", "") ?? 0);
export const matched = async (page) => numberIn(await page.textContent("#status"));
export const column = (page, name) => page.locator(`#list-body .by-${name}`).allTextContents();

/** Whether all of an element is on the screen. */
export const isInView = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom, left, right } = element.getBoundingClientRect();
    return top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth && bottom > top;
  });

export async function exported(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#export")]);
  return readFileSync(await download.path(), "utf8").trim().split("\r\n");
}
