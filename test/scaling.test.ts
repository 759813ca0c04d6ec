import fs from "node:fs";
import path from "node:path";
import { evaluate } from "@rankscope/scaling";
import { describe, expect, test } from "vitest";
import { accuracyOf, measuredPredictions, simulatedPredictions } from "../bench/scaling-accuracy.mjs";
import { wavefront } from "../packages/scaling/examples/wavefront.js";
import { cli, cliJson, needs, sample, shared, temporaryFolder } from "./support.js";

function rowsIn(name) {
  const [header, ...lines] = fs
    .readFileSync(shared(name), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return lines.map((cells) => Object.fromEntries(header.map((column, at) => [column, Number(cells[at]) || cells[at]])));
}

const errorOf = (predicted, truth) => Math.abs(predicted / truth - 1);

test.each([
  ["svg", /<svg[\s\S]*MPI_Sendrecv/],
  ["dot", /^digraph[\s\S]*MPI_Sendrecv/],
])("the graph is drawn as %s", (extension, content) => {
  const file = path.join(temporaryFolder(), `graph.${extension}`);
  expect(cli(["graph", sample, "--output", file]).status).toBe(0);
  expect(fs.readFileSync(file, "utf8")).toMatch(content);
});

test("a flag that cannot apply to a table is refused", () => {
  const file = path.join(temporaryFolder(), "times.csv");
  fs.writeFileSync(file, "ranks,seconds\n1,4\n2,2\n4,1\n");
  expect(cli(["scale", file, "--production-steps", "100"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is for runs"),
  });
});

describe.runIf(needs("shared"))("on reference runs", () => {
  test("simulated programs are predicted at 128 and 256 ranks", () => {
    const predictions = simulatedPredictions();
    expect(predictions.length).toBeGreaterThanOrEqual(4);
    expect(accuracyOf(predictions).worstError).toBeLessThan(0.1);
  });

  test("the serialized solver is fastest near 16 ranks, because of its exchange", () => {
    const { findings } = cliJson(["scale", shared("simulated/scaling/poisson-serial"), "--at", "256"]);
    expect(findings[0].title).toMatch(/fastest near 16 ranks.*exchange_serial/);
  });

  test("real series are predicted at their largest rank count", () => {
    const { medianError, inside } = accuracyOf(measuredPredictions(temporaryFolder()));
    expect(medianError).toBeLessThanOrEqual(0.1);
    expect(inside).toBeGreaterThanOrEqual(0.8);
  });

  test("runs of GROMACS that shared two cores predict nothing at 64 ranks", () => {
    const runs = [1, 2, 3, 4].map((ranks) => shared(`applications/recordings/gromacs-two-cores-${ranks}`));
    expect(cli(["scale", ...runs, "--at", "64"])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/shared 2 cores.*Add runs/s),
    });
  });

  test("EPOCH's efficiency is that of its published run times", () => {
    const runs = [1, 2, 4, 8, 16].map((ranks) => shared(`corpus/paraver/epoch-${ranks}`));
    const { measurements } = cliJson(["scale", ...runs]).tables;
    expect(measurements.at(-1).efficiency).toBeCloseTo(21.8987 / 2.33956 / 16, 2);
  });

  test("profiles are modelled too", () => {
    const runs = [4, 8, 16, 32, 64].map((ranks) => shared(`corpus/tau/gromacs-series-ppk/${ranks}.ppk`));
    const [{ lowSeconds, highSeconds }] = cliJson(["scale", ...runs, "--at", "128"]).tables.predictions;
    // The profile of the run at 128 ranks has 34.5 s between MPI_Init and MPI_Finalize.
    expect([lowSeconds < 34.5, highSeconds > 34.5]).toEqual([true, true]);
  });

  test("the AMR code has one loop, and ranks 2 and 5 apart", () => {
    const { tasks, classes } = cliJson(["graph", shared("recorded/amr-8")]).tables;
    expect(tasks.filter(({ kind }) => kind === "loop")).toMatchObject([{ count: 20 }]);
    expect(classes.map(({ ranks }) => ranks)).toEqual([
      [0, 1, 3, 4, 6, 7],
      [2, 5],
    ]);
  });

  test("the critical path through other threads is shown on their rank", () => {
    const { tasks } = cliJson(["graph", shared("recorded/hybrid-2")]).tables;
    const { seconds, criticalSeconds } = tasks.find(({ kind }) => kind === "loop");
    expect(errorOf(criticalSeconds, seconds)).toBeLessThan(0.01);
  });

  test("the wavefront has four sweeps of eight blocks", () => {
    const { tasks } = cliJson(["graph", shared("recorded/wavefront-9")]).tables;
    expect(tasks.filter(({ kind }) => kind === "loop").map(({ count }) => count)).toEqual([4, 8, 8, 8, 8]);
  });

  test("the wavefront model matches the simulated runs", () => {
    const model = wavefront({ steps: 3, blocks: 8, blockSeconds: 10e-6, faceBytes: 4096 });
    const truths = rowsIn("simulated/network/truth.csv").filter(
      (row) => row.trace === "wavefront" && row.ranks_per_node === 1,
    );
    expect(truths).toHaveLength(7);
    for (const { latency_us, bandwidth_gbit, seconds } of truths) {
      const network = { latency: latency_us * 1e-6, bandwidth: (bandwidth_gbit * 1e9) / 8 };
      expect(errorOf(evaluate(model, { ranks: 16, network }).seconds, seconds)).toBeLessThan(0.1);
    }
  });
});
