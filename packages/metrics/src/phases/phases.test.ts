import { rowsOf } from "@rankscope/core";
import { runFromPrograms, seededRandom } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { phases } from "../analyses.js";
import { metricsPlugin } from "../plugin.js";
import { splitInstance } from "./profiled.js";
import { driftOf } from "./trend.js";

/** Steps on three ranks, in which `patch` takes what `seconds` says. */
function stepped(seconds, length = 12) {
  const step = (rank, index) => ({
    region: "step",
    steps: [
      { compute: "even", seconds: 9 },
      { compute: "patch", seconds: seconds(rank, index) },
      { collective: "Allreduce" },
    ],
  });
  return runFromPrograms(
    [0, 1, 2].map((rank) => Array.from({ length }, (_, index) => step(rank, index))),
    { plugins: [metricsPlugin] },
  );
}

test("even steps are no finding", async () => {
  expect((await stepped(() => 1).analyze(phases)).findings).toEqual([]);
});

test("growth is measured, and traced to its region and rank", async () => {
  const result = await stepped((rank, index) => (rank === 1 ? 1 + index : 1)).analyze(phases);
  expect(rowsOf(result, "phases")[11]).toMatchObject({ instance: 12, seconds: 63, mpiSeconds: 22 });
  expect(rowsOf(result, "totals")[0].growth).toBeCloseTo(1.1, 9);
  expect(result.findings).toMatchObject([{ id: "phase-drift", callPath: ["main", "step", "patch"], ranks: [1] }]);
});

test("a slow instance of a named region is found, and is no drift", async () => {
  const result = await stepped((rank, index) => (rank === 2 && index === 9 ? 21 : 1)).analyze(phases, {
    phase: ["step"],
  });
  expect(result.findings).toMatchObject([
    { id: "slow-instances", seconds: 60, ranks: [2], instance: { startSeconds: 90, endSeconds: 120 } },
  ]);
});

test.each([
  ["in a cycle", (index) => [0, 3, 7, 12].includes(index % 20), /Something recurs/],
  ["at random", (_, random) => random < 0.2, /the machine disturbed them/],
])("steps that are slow %s get their advice", async (_, isSlow, advice) => {
  const random = seededRandom(5);
  const slow = Array.from({ length: 200 }, (_, index) => isSlow(index, random()));
  const run = stepped((rank, index) => (rank === 2 && slow[index] ? 21 : 1), slow.length);
  const { findings } = await run.analyze(phases, { phase: ["step"] });
  expect(findings.find(({ id }) => id === "slow-instances").advice).toMatch(advice);
});

test("narrowed steps keep their numbers", async () => {
  const result = await stepped(() => 1)
    .narrow({ steps: [3, 4], ranks: [0] })
    .analyze(phases);
  expect(rowsOf(result, "phases")).toMatchObject([
    { instance: 3, seconds: 10 },
    { instance: 4, seconds: 10 },
  ]);
});

test("noise is no drift", () => {
  const drifts = Array.from({ length: 200 }, (_, seed) => {
    const random = seededRandom(seed);
    return driftOf(Float64Array.from({ length: 30 }, () => 1 + random()));
  });
  expect(drifts.filter(Boolean).length).toBeLessThan(4);
});

test("a dynamic phase's name ends in its instance", () => {
  expect(["Iteration 156", "step [3]", "IO Phase"].map(splitInstance)).toEqual([
    { phase: "Iteration", instance: 156 },
    { phase: "step", instance: 3 },
    { phase: "IO Phase", instance: Number.NaN },
  ]);
});
