import fs from "node:fs";
import { analyze, rowsOf } from "@rankscope/core";
import { openRun } from "@rankscope/formats/node";
import { counters } from "@rankscope/metrics/hardware";
import { describe, expect, test } from "vitest";
import { counterScaling, usefulWork } from "../packages/metrics/src/hardware/scaling.js";
import { needs, shared } from "./support.js";

const open = (sample) => openRun(shared(`corpus/${sample}`), { jobs: 1 });
const countersOf = async (sample) => analyze(counters, { runs: [await open(sample)] });

describe.runIf(needs("shared"))("counters of public samples", () => {
  const BLAST = "cubex/blast-64-bluegene";
  const EVENTS = ["PAPI_TOT_INS", "PAPI_FP_INS", "PAPI_FP_OPS", "PEVT_L2_FETCH_LINE", "PEVT_L2_STORE_LINE"];
  const exported = (file) => {
    const [heading, ...lines] = fs
      .readFileSync(shared(`corpus/${BLAST}/${file}`), "utf8")
      .trim()
      .split(/\r?\n/);
    const names = heading.split(",").map((name) => name.trim());
    return lines.map((line) => Object.fromEntries(line.split(",").map((cell, at) => [names[at], Number(cell)])));
  };
  const countsOf = (row) => EVENTS.map((event) => row[event]);

  test("blast gives the counts of its own exports, rank by rank and call path by call path", async () => {
    const run = await open(BLAST);
    const whole = exported("incl.csv").filter((row) => row["Cnode ID"] === 0);
    expect(rowsOf(await run.analyze(counters), "ranks").map(countsOf)).toEqual(whole.map(countsOf));
    const exclusive = exported("excl.csv");
    for (const { "Thread ID": rank } of whole) {
      const ours = rowsOf(await run.narrow({ ranks: [rank] }).analyze(counters), "callPaths");
      const theirs = exclusive.filter((row) => row["Thread ID"] === rank && row.visits > 0);
      expect(ours.map(countsOf).sort()).toEqual(theirs.map(countsOf).sort());
    }
  });

  test("blast's rates and shares of peak match a calculation by hand", async () => {
    // From the exports: 64 ranks on one node run for 2869.106 / 64 = 44.830 s and do 116.89e9 operations, which is
    // 2.607 GFLOP/s, or 1.273% of 204.8. The node's L2 fetches 2.69496e9 lines and stores 0.48148e9, and
    // 128 × 3.17644e9 / 44.830 is 9.070 GB/s, or 21.29% of 42.6.
    const all = rowsOf(await countersOf(BLAST), "totals").at(-1);
    expect(all.PEVT_L2_FETCH_LINE / 1e9).toBeCloseTo(2.69496, 4);
    expect(all.flopsPerSecond / 1e9).toBeCloseTo(2.607, 2);
    expect(all.peakFlopsFraction * 100).toBeCloseTo(1.273, 2);
    expect(all.memoryBytesPerSecond / 1e9).toBeCloseTo(9.07, 2);
    expect(all.peakBandwidthFraction * 100).toBeCloseTo(21.29, 1);
  });

  test("LIKWID and perf get the metrics that they print themselves", async () => {
    const [saxpy] = rowsOf(await countersOf("likwid/saxpy-flops-dp"), "regions");
    expect(1 / saxpy.ipc).toBeCloseTo(0.7075, 3);
    expect(saxpy.flopsPerSecond / 1e6).toBeCloseTo(1.0774, 3);
    const [phold] = rowsOf(await countersOf("perf-stat/phold-4"), "regions");
    expect(phold.ipc).toBeCloseTo(1.02, 2);
    expect(phold.cyclesPerSecond / 1e9).toBeCloseTo(0.614, 3);
  });

  test("EPOCH has its published instruction, IPC and frequency scaling", async () => {
    const [base, other] = [
      await usefulWork(await open("paraver/epoch-1")),
      await usefulWork(await open("paraver/epoch-16")),
    ];
    // Summed from the .prv text, over the event records that end a Running state.
    expect([base.instructions, other.instructions]).toEqual([84792039818, 93242514399]);
    expect([base.cycles, other.cycles]).toEqual([45295758763, 60564745367]);
    // From modelfactors.csv beside the traces.
    const published = { instructionScaling: 0.91017, ipcScaling: 0.82263, frequencyScaling: 0.82054 };
    for (const [name, value] of Object.entries(counterScaling(base, other, false))) {
      expect(Math.abs(value - published[name])).toBeLessThan(0.001);
    }
  });

  test("memory traffic that helper processes read counts once, and only for the whole run", async () => {
    const result = await countersOf("paraver/lulesh-two-applications");
    const [useful, , all] = rowsOf(result, "totals");
    // Summed from the .prv text: the 24 UNC_M_CAS_COUNT events after their first reading, and the 8 working ranks' time.
    expect(all.memoryBytesPerSecond / ((64 * 217836237) / (4.2523 / 8))).toBeCloseTo(1, 2);
    expect(useful.memoryBytesPerSecond).toBeNull();
    expect(result.findings.flatMap(({ ranks = [] }) => ranks).filter((rank) => rank > 7)).toEqual([]);
    expect(result.findings.map(({ title }) => title).join()).not.toContain("the others none");
  });

  test.each([
    ["cubex/kripke-8-bluegene", "peakBandwidthFraction", "PEVT_CYCLES"],
    ["cubex/kripke-128-counters", "PAPI_L2_DCM", "PAPI_TOT_INS"],
    ["cubex/mm-series-compressed/mm.x1000y1z1.r1", "flopsPerSecond", "PAPI_TOT_CYC"],
    ["otf2/ping-pong-papi", "cyclesPerSecond", "PAPI_TOT_INS"],
    ["tau/mpas-papi-ppk", "floatFraction", "PAPI_TOT_CYC"],
    ["tau/xgc-no-time-ppk", "ipc", "PAPI_FP_OPS"],
    ["paraver/lulesh-two-applications", "ipc", "PAPI_FP_OPS"],
    ["paraver/qsort-2004", "ipc", "PAPI_FP_OPS"],
  ])("%s gives %s and asks for %s", async (sample, known, missing) => {
    const result = await countersOf(sample);
    expect(rowsOf(result, "totals").at(-1)[known]).toBeGreaterThan(0);
    expect(rowsOf(result, "missing").flatMap(({ record }) => record)).toContain(missing);
  });
});
