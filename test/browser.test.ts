import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { COLOURS, channelsOf } from "../packages/report/src/charts/palette.js";
import { cli, needs, sample, temporaryFolder } from "./support.js";
import { AWKWARD_NAMES, awkwardTrace, fixedSample, startViewer } from "./viewing.js";

let browser: Awaited<ReturnType<typeof chromium.launch>>;

/** A page, with everything that it should never do: log an error, open a dialog, or ask another host. */
async function open(address) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.context().on("request", (request) => new URL(request.url()).host !== address.host && faults.push(request.url()));
  await page.goto(address.href);
  return { page, faults };
}

async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 200))));
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
}

const lane = (page, title) => page.getByRole("region", { name: title, exact: true });
const range = (page) => page.getByLabel("Selected range").innerText();
const shows = (locator, text) => locator.getByText(text).first().waitFor();

/** For each of eight rows, the pixel at which its first long stretch of waiting ends. */
function waitEnds(canvas, [red, green, blue]) {
  return Array.from({ length: 8 }, (_, row) => {
    const { data } = canvas.getContext("2d").getImageData(0, (canvas.height * row) / 8 + 2, canvas.width, 1);
    let line = "";
    for (let at = 0; at < data.length; at += 4)
      line += data[at] === red && data[at + 1] === green && data[at + 2] === blue ? "w" : ".";
    // Hatching crosses it.
    const stretch = /w(\.?w){9,}/.exec(line);
    return stretch ? stretch.index + stretch[0].length : 0;
  });
}

/** Serves the exported viewer as any web server would, from below the root. */
async function staticViewer() {
  const folder = path.join(temporaryFolder(), "viewer");
  expect(cli(["view", "--export", folder]).status).toBe(0);
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
  const server = http.createServer(({ url }, response) =>
    response.setHeader("Content-Type", types[path.extname(url)]).end(fs.readFileSync(path.join(folder, "..", url))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return new URL(`http://127.0.0.1:${server.address().port}/viewer/index.html`);
}

async function drop(page, ...files) {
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

describe.runIf(needs("chromium"))("in a browser", { timeout: 300_000 }, () => {
  beforeAll(async () => {
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  });
  afterAll(() => browser?.close());

  test("the viewer leads from the summary to the staircase, the ideal network and the fixed run", async () => {
    const { page, faults } = await open((await startViewer(sample, fixedSample)).address);
    await shows(page.getByLabel("Summary"), /8 ranks .* ran for/);
    const upper = lane(page, "poisson-serial-8");
    const functions = page.getByRole("table", { name: "Functions" });
    await shows(functions, /^MPI$/);

    await page.getByLabel("Group MPI").uncheck();
    await shows(upper.getByLabel("Legend"), "MPI_Sendrecv");
    // Seven pairs of neighbours exchange in each of 100 steps.
    await shows(functions.getByRole("row", { name: "MPI_Sendrecv" }), "1,400");

    await page.getByRole("button", { name: /Serialization/ }).click();
    await shows(page.getByLabel("Selected range"), /^\d+ µs$/);
    await shows(functions.getByRole("row", { name: "MPI_Sendrecv" }), /^14$/);
    // Arrows would cross the pixels that are read.
    await page.getByRole("checkbox", { name: "Messages" }).uncheck();
    await settled(page);
    const steps = (await upper.locator("canvas").evaluate(waitEnds, channelsOf(COLOURS.waiting))).slice(2);
    for (const [index, end] of steps.slice(1).entries()) expect(end, `${steps}`).toBeGreaterThan(steps[index] + 30);

    const plot = await upper.locator("canvas").boundingBox();
    const onRank7 = [plot.x + steps[5] - 60, plot.y + (plot.height * 7.5) / 8];
    await page.mouse.move(...onRank7);
    await shows(page.getByRole("tooltip"), /Late sender: waits .* for rank 6/);
    await page.mouse.click(...onRank7);
    await shows(lane(page, "Cause of the wait"), /Rank 2 waits .* for rank 1/);
    await page.keyboard.press("Escape");

    await page.getByLabel("Compare with").selectOption("ideal");
    const ideal = lane(page, "Ideal network").locator("canvas");
    await ideal.waitFor();
    await settled(page);
    // Without transfers between them, the ranks stop waiting all but at once.
    const ends = (await ideal.evaluate(waitEnds, channelsOf(COLOURS.waiting))).slice(2);
    expect(Math.min(...ends), `${ends}`).toBeGreaterThan(Math.max(0, Math.max(...ends) - 30));

    await page.getByRole("button", { name: "Replay with the fix" }).click();
    await lane(page, "Predicted: exchange_serial non-blocking").locator("canvas").waitFor();

    await page.getByLabel("Compare with").selectOption({ label: "poisson-overlap-8" });
    const fixed = lane(page, "poisson-overlap-8");
    await shows(fixed.getByLabel("Legend"), "MPI_Waitall");
    await settled(page);
    const [shown, axis] = [await range(page), await fixed.locator(".axis").innerText()];
    await page.getByRole("button", { name: "Zoom in" }).click();
    await settled(page);
    expect(await range(page)).not.toBe(shown);
    expect(await fixed.locator(".axis").innerText()).not.toBe(axis);

    const { page: copy } = await open(new URL(page.url()));
    await shows(lane(copy, "poisson-overlap-8").getByLabel("Legend"), "MPI_Waitall");
    expect(await range(copy)).toBe(await range(page));
    expect(faults).toEqual([]);
  });

  test("the viewer works by keyboard, predicts, runs every analysis, and says when its server is gone", async () => {
    const { address, stop } = await startViewer(sample);
    const { page, faults } = await open(address);
    await lane(page, "poisson-serial-8").locator("canvas").waitFor();
    const home = await range(page);
    for (const key of ["+", "ArrowRight", "]"]) {
      await settled(page);
      await page.keyboard.press(key);
    }
    await shows(page.getByLabel("Selected range"), "ranks 2–5");
    await settled(page);
    await page.keyboard.press("0");
    await expect.poll(() => range(page), { timeout: 20_000 }).toBe(home);

    await page.getByRole("button", { name: "Rank 3" }).press("Enter");
    await shows(page.locator(".gutter"), "depth 3");
    await page.keyboard.press("/");
    await page.keyboard.type("allreduce\n");
    await shows(page.getByLabel("Selected range"), /^[\d.]+ [µm]s$/);
    await expect.poll(() => page.getByLabel("Legend").innerText(), { timeout: 20_000 }).toBe("MPI");

    await page.getByLabel("Compare with").selectOption("predicted");
    await page.getByLabel("Latency").fill("soon");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("alert"), "latency");
    await page.getByLabel("Latency").fill("50us");
    await page.keyboard.press("Enter");
    await lane(page, "Predicted: 50us latency").locator("canvas").waitFor();

    await page.getByRole("button", { name: "Analyses" }).click();
    for (const entry of await page.getByLabel("Analyses").getByRole("button").all()) {
      await entry.click();
      await shows(page.locator("article h2"), await entry.locator("span").innerText());
      expect(await page.locator("article").innerText()).not.toMatch(/analysis failed|could not be drawn|NaN/);
    }
    expect(faults).toEqual([]);

    stop();
    await page.getByRole("button", { name: "Timeline" }).click();
    await shows(page.getByRole("alert"), "The server does not answer");
  });

  test("the static viewer opens dropped archives, folders and files, and says what is wrong with others", async () => {
    const folder = temporaryFolder();
    const [tar, zip, cut] = ["run.tar.gz", "run.zip", "cut.tar.gz"].map((name) => path.join(folder, name));
    execFileSync("tar", ["-czf", tar, "-C", "/", sample.slice(1)]);
    execFileSync("python3", ["-m", "zipfile", "-c", zip, sample]);
    fs.writeFileSync(cut, fs.readFileSync(tar).subarray(0, 50_000));
    const { page, faults } = await open(await staticViewer());

    for (const run of [tar, zip, sample]) {
      await drop(page, run);
      await lane(page, path.basename(run)).locator("canvas").waitFor();
      await shows(page.getByLabel("Summary"), "Serialization");
    }
    await page.getByRole("button", { name: "Analyses" }).click();
    await page.getByRole("img", { name: "Time by rank" }).waitFor();

    await drop(page, tar, fixedSample);
    await page.getByLabel("Compare with").selectOption({ label: "run.tar.gz" });
    await lane(page, "run.tar.gz").locator("canvas").waitFor();

    await drop(page, path.join(sample, "profile.cubex"));
    await shows(page.getByRole("table", { name: "Call tree" }), "exchange_serial");

    for (const [file, message] of [
      [cut, /cut.tar.gz: it cannot be unpacked/],
      [path.join(sample, "traces.otf2"), /traces.def/],
      [path.join(sample, "../../programs/poisson.c"), /not a trace or profile/],
    ]) {
      await drop(page, file);
      await shows(page.getByRole("alert"), message);
    }
    expect(faults).toEqual([]);
  });

  test("names stay text in the viewer, the report and a saved chart", async () => {
    const trace = await awkwardTrace();
    const expectText = async ({ page, faults }) => {
      const text = await page.locator("body").textContent();
      for (const name of AWKWARD_NAMES) expect(text).toContain(name);
      expect(await page.locator("img, body script").count()).toBe(0);
      expect(faults).toEqual([]);
    };
    const viewer = await open((await startViewer(trace)).address);
    await shows(viewer.page.getByRole("table", { name: "Functions" }), "operator<<");
    await viewer.page.getByRole("button", { name: /Load imbalance/ }).waitFor();
    await expectText(viewer);
    await viewer.page.getByRole("button", { name: "Analyses" }).click();
    await viewer.page.getByRole("button", { name: /^Causes/ }).click();
    await viewer.page.getByRole("img", { name: "Critical path" }).waitFor();
    await expectText(viewer);

    const file = path.join(trace, "../report.html");
    expect(cli(["report", trace, "--output", file]).status).toBe(0);
    const report = await open(pathToFileURL(file));
    await expectText(report);
    const download = report.page.waitForEvent("download");
    await report.page.getByLabel('Save "Call paths" as SVG').click();
    const svg = fs.readFileSync(await (await download).path(), "utf8");
    const parse = (text) => {
      const { documentElement } = new DOMParser().parseFromString(text, "image/svg+xml");
      return [documentElement.querySelectorAll("parsererror, img").length, documentElement.textContent];
    };
    expect(await report.page.evaluate(parse, svg)).toEqual([0, expect.stringContaining(AWKWARD_NAMES[0])]);
  });
});
