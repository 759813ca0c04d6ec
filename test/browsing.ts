// What the tests in a browser share.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { chromium, firefox } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { cli, temporaryFolder } from "./support.js";

// Later versions of Playwright send a command that Debian's Firefox does not know, so package.json pins one.
const LAUNCH = {
  chromium: (executablePath) => chromium.launch({ executablePath, args: ["--disable-gpu"] }),
  "firefox-esr": (executablePath) => firefox.launch({ executablePath, channel: "moz-firefox" }),
};

/** Starts one browser for a suite, and returns what opens a page in it. */
export function useBrowser(program) {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    browser = await LAUNCH[program](execFileSync("which", [program], { encoding: "utf8" }).trim());
  });
  afterAll(() => browser?.close());

  /** A page, with everything that it should never do: log an error, open a dialog, or ask another host. */
  return async (address, viewport = { width: 1400, height: 900 }) => {
    const page = await browser.newPage({ viewport });
    onTestFinished(() => page.close());
    page.setDefaultTimeout(60_000);
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.context().on("request", (request) => {
      const { protocol, host } = new URL(request.url());
      if (protocol !== "data:" && host !== address.host) faults.push(request.url());
    });
    await page.goto(address.href);
    return { page, faults };
  };
}

export async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 200))));
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
}

export const lane = (page, title) => page.getByRole("region", { name: title, exact: true });
export const range = (page) => page.getByLabel("Selected range").innerText();
export const shows = (locator, text) => locator.getByText(text).first().waitFor();
export const button = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" });
export const firstFinding = (page) => page.locator(".finding > button").first();

/** Serves the exported viewer as any web server would, from below the root. */
export async function staticViewer() {
  const folder = path.join(temporaryFolder(), "viewer");
  expect(cli(["view", "--export", folder]).status).toBe(0);
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };
  const server = http.createServer(({ url }, response) =>
    response.setHeader("Content-Type", types[path.extname(url)]).end(fs.readFileSync(path.join(folder, "..", url))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return new URL(`http://127.0.0.1:${server.address().port}/viewer/index.html`);
}

/** Only Chromium can be told to. */
export async function drop(page, ...files) {
  const session = await page.context().newCDPSession(page);
  await page.locator(".app").waitFor();
  await settled(page);
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 600,
      y: 20,
      data: { items: [], files, dragOperationsMask: 1 },
    });
}
