import { rowsOf } from "@rankscope/core";
import { openRun } from "@rankscope/formats/node";
import { metricsPlugin } from "@rankscope/metrics";
import { describe, expect, test } from "vitest";
import { analysedByScalasca, reference, scalascaMetrics } from "../../../../test/reference/runs.js";
import { needs } from "../../../../test/support.js";
import { causes, imbalancePlugin, waits } from "../index.js";

const open = (folder) => openRun(reference(folder), { jobs: 1, plugins: [metricsPlugin, imbalancePlugin] });
const analyse = async (folder) => (await open(folder)).analyze(causes);
const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);
const cost = (row) => row.directSeconds + row.indirectSeconds;

/** docs/accuracy.md gives the reason for each of these differences. */
const DELIBERATE = [
  /patterns-4.* (critical_path|delay_short).*(early_scan|late_sender_probed|completed_in_reverse)/,
  /patterns-4.* delay_short.*persistent_ring/,
  /lammps-melt-4.* delay_short/,
  /wavefront-9.* critical_path main\/MPI_Init/,
];

describe("causes", () => {
  test("the growing imbalance planted in amr comes first", async () => {
    const [first] = (await analyse("recorded/amr-8")).findings;
    expect(first).toMatchObject({ id: "load-imbalance", ranks: [2, 5] });
    expect(first.callPath.at(-1)).toBe("solve_refined_patch");
    expect(first.title).toMatch(/MPI_Allreduce.*grows/);
  });

  test("the serialized Poisson solver's chain has all its ranks in order", async () => {
    const [first] = (await analyse("simulated/network/poisson-serial")).findings;
    expect(first).toMatchObject({ id: "serialization", ranks: [...Array(16).keys()] });
    expect(first.callPath).toContain("exchange_serial");
  });

  test.each([
    ["simulated/network/poisson-overlap", ["serialization", "pipeline-fill"]],
    ["recorded/poisson-overlap-8", ["serialization", "pipeline-fill"]],
    ...(needs("shared") ? [["recorded/lammps-melt-4", ["serialization", "pipeline-fill"]]] : []),
    ["simulated/network/wavefront", ["serialization"]],
    ["recorded/wavefront-9", ["serialization"]],
  ])("%s has no %s", async (folder, ids) => {
    expect((await analyse(folder)).findings.filter(({ id }) => ids.includes(id))).toEqual([]);
  });

  test.each(["simulated/network/wavefront", "recorded/wavefront-9"])("%s is a pipeline", async (folder) => {
    expect((await analyse(folder)).findings[0].id).toBe("pipeline-fill");
  });

  test.runIf(needs("shared"))(
    "the threads that idle while their rank waits do not swell the findings about ranks",
    async () => {
      const run = await open("corpus/otf2/cuda-jacobi-large");
      const isOfRanks = (name) => !/thread|omp/.test(name);
      const waiting = sum(rowsOf(await run.analyze(waits), "patterns"), (row) => row.seconds * isOfRanks(row.pattern));
      const atStake = sum((await run.analyze(causes)).findings, ({ id, seconds }) => seconds * isOfRanks(id));
      expect(atStake / waiting).toBeGreaterThan(0.5);
      expect(atStake / waiting).toBeLessThanOrEqual(1);
    },
  );

  test.each(["amr-8", "poisson-serial-8", "wavefront-9"])("nearly all waiting in %s has a cause", async (name) => {
    const run = await open(`recorded/${name}`);
    const waiting = sum(rowsOf(await run.analyze(waits), "patterns"), (row) => row.seconds);
    const attributed = sum(rowsOf(await run.analyze(causes), "causes"), (row) => (row.rank === null ? 0 : cost(row)));
    expect(attributed / waiting).toBeGreaterThan(0.99);
    expect(attributed / waiting).toBeLessThan(1.001);
  });

  test("all the time in the MPI_Waitall of the persistent ring is charged to its planted delays", async () => {
    // Two delays of 50 ms hold up two and three of the other ranks. Scalasca misses the two that wait for a receiver.
    const run = (await open("recorded/patterns-4")).narrow({ within: "persistent_ring" });
    const rows = rowsOf(await run.analyze(causes), "causes").filter(({ callPath }) => callPath.at(-1) === "delay_on");
    expect(sum(rows, cost)).toBeCloseTo(0.25, 2);
  });

  test.each(analysedByScalasca("recorded"))("agree with Scalasca on %s", async (run) => {
    const metrics = scalascaMetrics(run);
    const result = await analyse(run);
    const compare = (names, rows, value) => {
      const total = sum(names, (name) => metrics[name].total);
      for (const callPath of new Set(names.flatMap((name) => Object.keys(metrics[name].callpaths)))) {
        const expected = sum(names, (name) => metrics[name].callpaths[callPath] ?? 0);
        if (expected < total * 0.05 || DELIBERATE.some((known) => known.test(`${run} ${names} ${callPath}`))) continue;
        const found = sum(rows, (row) => (row.callPath.join("/") === callPath ? value(row) : 0));
        expect
          .soft(Math.abs(found - expected), `${names} of ${callPath}: ${found}, not ${expected}`)
          .toBeLessThan(total * 0.05);
      }
    };
    compare(["critical_path"], rowsOf(result, "criticalPath"), (row) => row.seconds);
    compare(["delay_short", "delay_long"], rowsOf(result, "causes"), cost);
  });
});
