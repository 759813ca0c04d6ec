import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { kernel, sampleExport } from "../packages/formats/src/nsight/test-sample.js";
import { COLOURS, channelsOf } from "../packages/report/src/charts/palette.js";
import { button, drop, firstFinding, lane, range, settled, shows, staticViewer, useBrowser } from "./browsing.js";
import { cli, needs, root, sample, shared, temporaryFolder } from "./support.js";
import { AWKWARD_NAMES, awkwardTrace, fixedSample, startViewer } from "./viewing.js";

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

describe.each(["chromium", "firefox-esr"].filter((program) => needs(program)))(
  "in %s",
  { timeout: 300_000 },
  (program) => {
    const open = useBrowser(program);

    test("the viewer leads from the summary to the staircase, the ideal network and the fixed run", async () => {
      const { page, faults } = await open((await startViewer(sample, fixedSample)).address);
      const upper = lane(page, "poisson-serial-8");
      const functions = page.getByRole("table", { name: "Functions" });
      await shows(functions, /^MPI$/);

      await page.getByLabel("Group MPI").uncheck();
      await shows(upper.getByLabel("Legend"), "MPI_Sendrecv");
      // Seven pairs of neighbours exchange in each of 100 steps.
      await shows(functions.getByRole("row", { name: "MPI_Sendrecv" }), "1,400");

      await firstFinding(page).click();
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
      await lane(page, "Predicted: the fix of finding 1").locator("canvas").waitFor();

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

    test("files that are picked open in the browser, and a second run is added to compare", async () => {
      const { page, faults } = await open(await staticViewer());
      const pick = async (run) => {
        const file = path.join(temporaryFolder(), `${path.basename(run)}.tgz`);
        execFileSync("tar", ["-czf", file, "-C", run, "."]);
        await page.getByLabel("Choose files").setInputFiles(file);
      };
      await pick(sample);
      await lane(page, "poisson-serial-8.tgz").locator("canvas").waitFor();
      await button(page, "Analyses").click();
      await button(page, /^Compare/).click();
      await pick(fixedSample);
      await shows(page.locator("article"), "exchange_overlap");
      expect(faults).toEqual([]);
    });

    test("the viewer goes from step to step, through matches and calls to the source, and back", async () => {
      const { address } = await startViewer(sample, "--source-dir", path.join(root, "examples/programs"));
      const { page, faults } = await open(address);
      const upper = lane(page, "poisson-serial-8");
      const press = async (...keys) => {
        for (const key of keys) {
          await settled(page);
          await page.keyboard.press(key);
        }
      };
      await upper.locator("canvas").waitFor();
      const home = await range(page);
      await press("+");
      await settled(page);
      await page.goBack();
      await expect.poll(() => range(page), { timeout: 20_000 }).toBe(home);
      await press("n", "n", "n", "p");
      await shows(upper, "step 2 of 100");

      await press("0", "/");
      await page.keyboard.type(" exchange_serial ");
      await press("Enter", "Enter", "Enter", "Shift+Enter");
      // Each of eight ranks calls it in each of 100 steps.
      await shows(page.getByLabel("Matches"), /^2 of 800$/);
      await shows(lane(page, "Selected call"), "exchange_serial");
      await lane(page, "Selected call").getByRole("button", { name: "poisson.c:12" }).press("Enter");
      await shows(page.getByRole("dialog").locator("[aria-current]"), "void exchange_serial(void)");
      await press("Escape");
      await page.getByRole("dialog").waitFor({ state: "detached" });
      await press("l");
      await shows(lane(page, "Selected call"), /64.0 KiB to rank \d, tag 1/);

      await press("/", "Escape");
      await expect.poll(() => page.getByLabel("Search regions").inputValue(), { timeout: 20_000 }).toBe("");
      await page.getByLabel("Keys and gestures").click();
      await press("Escape");
      await page.locator(".help dl").waitFor({ state: "hidden" });

      await button(page, "Dark").click();
      await page.reload();
      await button(page, "Light").waitFor();
      expect(faults).toEqual([]);
    });
  },
);

describe.runIf(needs("chromium"))("in a browser", { timeout: 300_000 }, () => {
  const open = useBrowser("chromium");

  test.runIf(needs("shared"))(
    "a match on a GPU opens its rank, with names for the streams and the kernel",
    async () => {
      const { page } = await open((await startViewer(shared("corpus/otf2/cuda-jacobi-small"))).address, {
        width: 1280,
        height: 720,
      });
      await page.getByLabel("Search regions").fill("_Z13jacobi_kernelPKfPfiiS1_");
      // On each of two ranks, a function of that name on the host and its stub come before the kernel.
      for (let match = 1; match <= 6; match++) await page.keyboard.press("Enter");
      await shows(page.getByLabel("Matches"), "6 of 60");
      await shows(lane(page, "Selected call"), /^jacobi_kernel$/);
      await shows(page.locator(".gutter"), /CUDA/);
      // A long name is cut at its end, which takes a box that is no wider than its cell.
      const overhangs = (names) => names.filter((name) => name.offsetWidth > name.closest("td").clientWidth).length;
      expect(await page.locator(".name button").evaluateAll(overhangs)).toBe(0);
    },
  );

  test("the viewer works by keyboard, predicts, runs every analysis, and says when its server is gone", async () => {
    const { address, stop } = await startViewer(sample);
    const { page, faults } = await open(address);
    await lane(page, "poisson-serial-8").locator("canvas").waitFor();
    const home = await range(page);
    for (const key of ["+", "ArrowRight", "]"]) {
      await settled(page);
      await page.keyboard.press(key);
    }
    await shows(page.getByLabel("Selected range"), "ranks 2-5");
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
      await shows(page.locator("article h2"), await entry.locator("strong").innerText());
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

    const junk = path.join(root, "examples/programs/poisson.c");

    for (const run of [tar, zip, sample]) {
      await drop(page, run);
      await lane(page, path.basename(run)).locator("canvas").waitFor();
      await firstFinding(page).waitFor();
    }
    await page.getByRole("button", { name: "Analyses" }).click();
    await page.locator("article svg").first().waitFor();

    await button(page, "Close all").click();
    await drop(page, fixedSample, junk, tar);
    await shows(page.getByRole("alert"), "poisson.c: not a trace or profile");
    await page.getByLabel("Compare with").selectOption({ label: "run.tar.gz" });
    await lane(page, "run.tar.gz").locator("canvas").waitFor();

    const nsight = path.join(temporaryFolder(), "report.sqlite");
    fs.writeFileSync(nsight, await sampleExport([{ rows: [kernel("stencil", 0, 1e6)] }]));
    await button(page, "Close all").click();
    await drop(page, nsight);
    await shows(page.getByLabel("Summary"), "stencil");

    await button(page, "Close all").click();
    await drop(page, path.join(sample, "profile.cubex"));
    await shows(page.getByRole("table", { name: "Call tree" }), "exchange_serial");

    for (const [file, message] of [
      [cut, /cut.tar.gz: it cannot be unpacked/],
      [path.join(sample, "traces.otf2"), /traces.def/],
      [junk, /not a trace or profile/],
    ]) {
      await drop(page, file);
      await shows(page.getByRole("alert"), message);
      await shows(page.getByRole("table", { name: "Call tree" }), "exchange_serial");
    }

    await button(page, "Close all").click();
    await drop(
      page,
      ...["traces", "profile.cubex", "traces.def", "traces.otf2"].map((name) => path.join(sample, name)),
    );
    await lane(page, "traces.otf2").locator("canvas").waitFor();
    expect(await page.locator("[role=alert], header select").count()).toBe(0);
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
    await firstFinding(viewer.page).waitFor();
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
