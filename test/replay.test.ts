import { spawnSync } from "node:child_process";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { median } from "../bench/measure.mjs";
import * as accuracy from "../bench/replay-accuracy.mjs";
import { textOf } from "./markdown.js";
import { reference } from "./reference/runs.js";
import { cliJson, needs, sample, shared, sharedFiles, temporaryFolder } from "./support.js";

describe("replays are as near to SimGrid's times as docs/accuracy.md says", () => {
  test.each([
    ["Ideal time, simulated", accuracy.idealErrors],
    ["Simulated networks, recorded one given", () => accuracy.simulatedErrors()],
    ["Simulated networks, recorded one estimated", () => accuracy.simulatedErrors(true)],
    ["Gain of a non-blocking exchange, simulated", accuracy.nonBlockingErrors],
  ])("%s", (name, measure) => {
    const row = textOf("docs/accuracy.md").match(new RegExp(`^\\| ${name} .*`, "m"))[0];
    const [values, typical, worst] = row.split("|").slice(2).map(Number.parseFloat);
    const percents = measure().map((error) => Number((100 * error).toFixed(2)));
    expect(percents).toHaveLength(values);
    expect(median(percents)).toBeLessThanOrEqual(typical);
    expect(Math.max(...percents)).toBeLessThanOrEqual(worst);
  });
});

describe.runIf(needs("shared"))("replays of real runs", () => {
  // Real runs at one rate differ by up to 15%.
  test.each(["melt", "peptide"])("LAMMPS %s on other links", (program) => {
    const errors = accuracy.measuredErrors(program);
    expect(median(errors)).toBeLessThanOrEqual(0.05);
    expect(Math.max(...errors)).toBeLessThanOrEqual(0.15);
  });

  test.each([
    ["measured/melt/melt-100mbit", "7.3us", "95.3Mb/s"],
    ["measured/melt/melt-100mbit", "7.3us", "70Mb/s"],
    ["recorded/poisson-overlap-8", "4us", "10Gb/s"],
  ])("%s, said to be recorded on %s and %s, takes its recorded time there", (run, latency, bandwidth) => {
    const network = ["--recorded-on", `${latency},${bandwidth}`, "--latency", latency, "--bandwidth", bandwidth];
    expect(cliJson(["predict", shared(run), ...network]).tables.predictions[0].speedup).toBeCloseTo(1, 6);
  });

  test("predict explains why a perfect network does not give the ideal time", () => {
    const run = shared("recorded/lammps-melt-4");
    const { tables, verdict } = cliJson(["predict", run, "--latency", "0", "--bandwidth", "inf"]);
    const [{ idealSeconds, hostSeconds }] = tables.limits;
    expect(idealSeconds).toBeCloseTo(cliJson(["ideal", run]).tables.efficiency[0].idealSeconds, 6);
    expect(idealSeconds + hostSeconds).toBeCloseTo(tables.predictions[0].seconds, 4);
    expect(verdict).toContain("which no network removes");
  });

  test("a loop that ends in an OpenMP barrier is balanced, also with one thread a rank", () => {
    const args = ["predict", shared("corpus/otf2/partdiff-16-multinode"), "--balance", "!$omp for @partdiff.c:496"];
    // Its slowest rank spends 6.04 s there, and the mean is 5.89 s.
    expect(cliJson(args).tables.predictions[0].gainSeconds).toBeCloseTo(0.15, 1);
  });

  test("Paraver traces have the efficiencies that BSC's tools give", () => {
    const { parallel, loadBalance, communication, serialization, transfer } = accuracy.paraverDifferences();
    expect(Math.max(...parallel, ...loadBalance, ...communication)).toBeLessThan(0.00165);
    expect(Math.max(...serialization, ...transfer)).toBeLessThan(0.00965);
  });
});

describe.runIf(needs("otf2-print"))("an idealized recording", () => {
  const recordings = [
    sample,
    ...["hybrid-2", "patterns-4", "iallreduce-2"].map((name) => reference(`recorded/${name}`)),
    ...sharedFiles("recorded", /eztrace.*\.otf2$/).map(shared),
  ];
  test.each(recordings)("of %s is valid OTF2, and ideal already", (recording) => {
    const folder = path.join(temporaryFolder(), "ideal");
    const [before] = cliJson(["ideal", recording, "--whole-run", "--write", folder]).tables.efficiency;
    const printed = spawnSync("otf2-print", ["--silent", "-Werror", path.join(folder, "traces.otf2")]);
    expect(printed.status).toBe(0);
    const [after] = cliJson(["ideal", folder, "--whole-run"]).tables.efficiency;
    expect(after.seconds).toBeCloseTo(before.idealSeconds, 7);
    expect(after.idealSeconds).toBeCloseTo(after.seconds, 7);
  });
});
