import { spawnSync } from "node:child_process";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { median } from "../bench/measure.mjs";
import * as accuracy from "../bench/replay-accuracy.mjs";
import { cliJson, needs, sample, shared, sharedFiles, temporaryFolder } from "./support.js";

describe.runIf(needs("shared"))("replays of runs whose true times are known", () => {
  test.each([
    ["the ideal network", accuracy.idealErrors, 0.005, 0.005],
    ["simulated networks", accuracy.simulatedErrors, 0.02, 0.1],
    ["LAMMPS melt on other links", () => accuracy.measuredErrors("melt"), 0.05, 0.15],
    ["LAMMPS peptide on other links", () => accuracy.measuredErrors("peptide"), 0.05, 0.15],
    ["a non-blocking exchange", accuracy.nonBlockingErrors, 0.1, 0.1],
  ])("%s", (_, measure, typical, worst) => {
    const errors = measure();
    expect(median(errors)).toBeLessThanOrEqual(typical);
    expect(Math.max(...errors)).toBeLessThanOrEqual(worst);
  });

  test("a loop that ends in an OpenMP barrier is balanced, also with one thread a rank", () => {
    const args = ["predict", shared("corpus/otf2/partdiff-16-multinode"), "--balance", "!$omp for @partdiff.c:496"];
    // Its slowest rank spends 6.04 s there, and the mean is 5.89 s.
    expect(cliJson(args).tables.predictions[0].gainSeconds).toBeCloseTo(0.15, 1);
  });

  test("Paraver traces have the efficiencies that BSC's tools give", () => {
    const { parallel, loadBalance, communication, serialization, transfer } = accuracy.paraverDifferences();
    expect(Math.max(...parallel, ...loadBalance, ...communication)).toBeLessThanOrEqual(0.005);
    expect(Math.max(...serialization, ...transfer)).toBeLessThanOrEqual(0.01);
  });
});

describe.runIf(needs("otf2-print"))("an idealized recording", () => {
  const recordings = [sample, ...sharedFiles("recorded", /(hybrid|eztrace|patterns|iallreduce).*\.otf2$/).map(shared)];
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
