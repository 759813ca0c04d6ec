import { analyze, CallTree, ProfileBuilder, RegionTable, ROOT, rowsOf } from "@rankscope/core";
import { COUNTER_RULES, isMpiName } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { createRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { summary } from "../../../../diagnose/src/index.js";
import { metricsPlugin } from "../../plugin.js";
import { counters, hardwarePlugin } from "../index.js";
import { counterScaling, usefulWork } from "../scaling.js";
import { canonicalName } from "./events.js";

/** Each rank is an object of regions, and each region is [seconds, ...counts]. An array of them is a rank's threads. */
function profileOf(events, ranks, { ranksPerNode = ranks.length, plugins = [] } = {}) {
  const regions = new RegionTable();
  const callTree = new CallTree();
  const pathOf = (name) => callTree.child(ROOT, regions.add({ name, paradigm: isMpiName(name) ? "mpi" : "user" }));
  const threads = ranks.flatMap((ofRank, rank) => [ofRank].flat().map((rows) => ({ rank, rows })));
  for (const { rows } of threads) Object.keys(rows).forEach(pathOf);
  const builder = new ProfileBuilder(callTree, events.length);
  for (const { rows } of threads) {
    for (const [name, values] of Object.entries(rows)) builder.add(pathOf(name), 1, values);
    builder.endLocation();
  }
  const definitions = {
    ranks: ranks.length,
    locations: threads.map(({ rank }) => ({ name: "thread", kind: "thread", rank })),
    regions: regions.regions,
    communicators: [],
    counters: events.map((name) => ({ name, accumulated: true })),
    system: { nodes: [], nodeOfRank: Int32Array.from(ranks, (_, rank) => (ranksPerNode ? rank / ranksPerNode : -1)) },
  };
  const data = { definitions, callTree, profile: builder.finish() };
  return createRun({ path: "p", format: "test", data, host: memoryHost(), plugins: [hardwarePlugin, ...plugins] });
}

const near = (values) => Object.fromEntries(Object.entries(values).map(([k, v]) => [k, expect.closeTo(v, 6)]));
const first = async (run, name = "regions", options = {}) => rowsOf(await run.analyze(counters, options), name)[0];
const IPC = ["PAPI_TOT_INS", "PAPI_TOT_CYC"];

describe("derived metrics", () => {
  test("IPC is the ratio of the sums", async () => {
    const run = profileOf(IPC, [{ f: [1, 100, 100] }, { f: [1, 2700, 900] }]);
    expect(await first(run)).toMatchObject({ region: "f", PAPI_TOT_INS: 2800, ipc: 2.8 });
  });

  test("a rank that spins in MPI does not improve the useful IPC", async () => {
    const result = await profileOf(IPC, [{ f: [1, 50, 100], MPI_Wait: [1, 300, 100] }]).analyze(counters);
    const ipcs = rowsOf(result, "totals").map(({ part, ipc }) => [part, ipc]);
    expect(Object.fromEntries(ipcs)).toEqual({ useful: 0.5, mpi: 3, all: 1.75 });
    expect(rowsOf(result, "ranks")[0]).toMatchObject({ PAPI_TOT_INS: 350, ipc: 0.5 });
  });

  test("Blue Gene/Q's own events give the mix, the loads and the shares of peak", async () => {
    const events = ["INST_XU_ALL", "INST_QFPU_ALL", "INST_QFPU_FPGRP1", "LSU_COMMIT_CACHEABLE_LDS"]
      .concat("LSU_COMMIT_LD_MISSES", "L1P_BAS_MISS", "L2_MISSES", "L2_FETCH_LINE", "L2_STORE_LINE")
      .map((name) => `PEVT_${name}`);
    // Two nodes of 32 ranks for a second. Every rank reads its node's three L2 counters.
    const ranks = Array(64).fill({ f: [1, 3e8, 1e8, 4e8, 1e8, 1e7, 4e6, 32e6, 8e7, 2e7] });
    expect(await first(profileOf(events, ranks, { ranksPerNode: 32 }))).toMatchObject(
      near({
        PEVT_L2_FETCH_LINE: 16e7,
        coreIpc: (32 * 4e8) / (16 * 1.6e9),
        floatFraction: 0.25,
        integerFraction: 0.75,
        flopsPerInstruction: 4,
        flopsPerSecond: 25.6e9,
        peakFlopsFraction: 12.8 / 204.8,
        l1Fraction: 0.9,
        prefetchBufferFraction: 0.06,
        l2Fraction: 0.03,
        memoryFraction: 0.01,
        memoryBytesPerSecond: 25.6e9,
        peakBandwidthFraction: 12.8 / 42.6,
        flopsPerByte: 1,
      }),
    );
  });

  test("a node's counter counts once however many threads read it, and is unknown without the nodes", async () => {
    const events = ["PEVT_L2_FETCH_LINE", "PEVT_L2_STORE_LINE"];
    const ranks = Array(2).fill([{ f: [1, 10, 0] }, { f: [1, 10, 0] }]);
    expect(await first(profileOf(events, ranks))).toMatchObject({ PEVT_L2_FETCH_LINE: 10, memoryBytesPerSecond: 1280 });
    const unplaced = profileOf(events, ranks, { ranksPerNode: 0 });
    expect(await first(unplaced)).toMatchObject({ PEVT_L2_FETCH_LINE: null, memoryBytesPerSecond: null });
    expect(await first(unplaced, "regions", { ranksPerNode: 1 })).toMatchObject({ PEVT_L2_FETCH_LINE: 20 });
  });

  test("a node's counter that only one rank reads is not spread over the others", async () => {
    const run = profileOf(["UNC_M_CAS_COUNT:ALL", "skx_unc_imc0::CLOCKTICKS"], [{ f: [2, 100, 7] }, { f: [2, 0, 0] }]);
    const expected = { "UNC_M_CAS_COUNT:ALL": 100, memoryBytesPerSecond: 3200, peakBandwidthFraction: 0.5 };
    expect(await first(run, "regions", { machine: { memoryBandwidth: 6400 } })).toMatchObject(expected);
    expect((await first(run.narrow({ ranks: [1] }))).memoryBytesPerSecond).toBeNull();
  });

  test("a region with more cycles than time has no metrics, and one that sleeps is not judged", async () => {
    const result = await profileOf(IPC, [{ f: [0.001, 1e8, 1e9], sleeps: [1, 1e3, 1e5] }]).analyze(counters);
    expect(rowsOf(result, "regions")[1]).toMatchObject({ region: "f", PAPI_TOT_CYC: 1e9, ipc: null });
    expect(result.warnings).toMatchObject([{ code: "misplaced-counts" }]);
    expect(result.findings).toEqual([]);
  });

  test("a metric without its counters is null and names them", async () => {
    const result = await profileOf(["PAPI_TOT_INS"], [{ f: [1, 5] }]).analyze(counters);
    expect(rowsOf(result, "regions")[0].ipc).toBeNull();
    expect(rowsOf(result, "missing")).toContainEqual({ metric: "ipc", record: ["PAPI_TOT_CYC"], describe: [] });
    expect(result.findings).toBeUndefined();
  });

  test("a run without counters is told what to record, and takes no part in the summary", async () => {
    const run = profileOf(["task_migration_win"], [{ f: [1, 5] }]);
    await expect(run.analyze(counters)).rejects.toThrow(/no hardware counters.*SCOREP_METRIC_PAPI/);
    expect(counters.summary.when(run)).toBe(false);
    expect(counters.summary.when(profileOf(["MAX_CPU_CLOCK"], [{ f: [1, 5] }]))).toBe(true);
  });

  test("every plugin can add events", async () => {
    const teach = (rule) => ({ name: "site", providers: [{ key: COUNTER_RULES, compute: async () => [rule] }] });
    const plugins = [
      teach({ quantity: "flops", events: { VEC: 8 } }),
      teach({ quantity: "cycles", events: { TICK: 1 } }),
    ];
    const run = profileOf(["VEC", "TICK"], [{ f: [2, 10, 6] }], { plugins });
    expect(await first(run)).toMatchObject({ flopsPerSecond: 40, cyclesPerSecond: 3 });
  });

  test("an event has one name however a tool dresses it, but the kernel's share is another event", () => {
    const names = ["cycles:u", "cpu_core/cycles/", "cpu/cycles/uk", "PAPI_NATIVE_perf::CYCLES", "PEVT_CYCLES"];
    expect(new Set(names.map((name) => canonicalName(name).name))).toEqual(new Set(["CYCLES"]));
    expect(["cycles:k", "cpu_atom/cycles/"].map((name) => canonicalName(name).name)).not.toContain("CYCLES");
  });
});

describe("guidance", () => {
  const machine = { cores: 1, threadsPerCore: 2, clock: "1GHz", simdWidth: 4, flopsPerCycle: 8 };
  Object.assign(machine, { instructionsPerCycle: 4, memoryBandwidth: "6.4GB/s" });
  const events = [...IPC, "PAPI_FP_INS", "PAPI_FP_OPS", "UNC_M_CAS_COUNT:ALL"];
  // One second; 1e8 lines of 64 bytes are the machine's whole bandwidth.
  const judge = (ipc, flopsEach, bandwidth) =>
    profileOf(events, [{ f: [1, ipc * 1e9, 1e9, ipc * 3e8, ipc * 3e8 * flopsEach, bandwidth * 1e8] }]).analyze(
      counters,
      { machine },
    );
  const ids = (result) => result.findings.map(({ id }) => id).sort();

  test.each([
    [0.5, 1, 0.8, ["memory-bandwidth-bound", "more-threads-unlikely"]],
    [0.5, 6, 0.1, ["latency-bound", "more-threads-likely"]],
    [3.5, 6, 0.1, ["issue-bound", "more-threads-unlikely"]],
    [2, 1.5, 0.5, ["no-simd"]],
    [2, 6, 0.5, []],
  ])("IPC %d, %d FLOP an instruction and %d of the bandwidth give %j", async (ipc, flops, bandwidth, expected) => {
    expect(ids(await judge(ipc, flops, bandwidth))).toEqual(expected);
  });

  test("the roofline's ridge lies where the two peaks meet", async () => {
    const result = await judge(1, 4, 0.5);
    expect(rowsOf(result, "roof")[1]).toEqual({ flopsPerByte: 1.25, gigaflops: 8 });
    // 1.2 GFLOP over 3.2 GB, under a roof of 0.375 × 6.4 GFLOP/s.
    expect(rowsOf(result, "roofline")[0]).toMatchObject(
      near({ flopsPerByte: 0.375, gigaflops: 1.2, roofFraction: 0.5 }),
    );
  });

  test.each([
    [[2, 4e9, 2e9], "imbalance-of-instructions", /Share the work/],
    [[2, 2e9, 2e9], "imbalance-of-speed", /IPC is lower/],
    [[2, 2e9, 1e9], "imbalance-of-speed", /fewer cycles a second/],
    [[2, 2.8e9, 2e9], "imbalance-of-both", /Share the work.*IPC is lower/],
  ])("a slow rank with %j is an %s", async (slow, id, advice) => {
    const usual = { f: [1, 2e9, 1e9] };
    const { findings } = await profileOf(IPC, [usual, usual, { f: slow }, usual]).analyze(counters);
    expect(findings).toMatchObject([
      { id, ranks: [2], seconds: 3, callPath: ["f"], advice: expect.stringMatching(advice) },
    ]);
  });

  test("in the summary, counters explain an imbalance and do not repeat it", async () => {
    const usual = { f: [1, 2e9, 1e9], MPI_Barrier: [1, 0, 1e9] };
    const run = profileOf(IPC, [usual, usual, { f: [2, 2e9, 2e9] }, usual], { plugins: [metricsPlugin] });
    const { findings } = await run.analyze(summary);
    expect(findings).toMatchObject([
      { id: "likely-imbalance", ranks: [2], advice: expect.stringMatching(/^Their IPC/) },
    ]);
    expect(findings[0].evidence.join()).toContain("more slowly");
  });
});

describe("several runs", () => {
  const throughputs = async (runs, options) =>
    rowsOf(await analyze(counters, { runs, options }), "runs").map((row) => [row.threadsPerCore, row.throughput]);

  test("the same problem on 1, 2 and 4 threads a core gives the throughput gained", async () => {
    const runOf = (ranks, seconds) => profileOf(IPC, Array(ranks).fill({ f: [seconds, 1, 1] }));
    const runs = [runOf(64, 4), runOf(16, 8), runOf(32, 5)];
    const expected = [
      [1, 1],
      [2, 1.6],
      [4, 2],
    ];
    expect(await throughputs(runs, { machine: "bgq" })).toEqual(expected);
    expect(await throughputs(runs, { threadsPerCore: "4,1,2" })).toEqual(expected);
    await expect(throughputs(runs, {})).rejects.toThrow(/Give --threads-per-core/);
  });

  test("a problem that grows with the ranks is weighed by its operations", async () => {
    const runOf = (ranks, seconds) => profileOf(["PAPI_FP_OPS"], Array(ranks).fill({ f: [seconds, 100] }));
    expect(await throughputs([runOf(16, 3), runOf(32, 4)], { machine: "bgq" })).toEqual([
      [1, 1],
      [2, 1.5],
    ]);
  });

  test("POP's three factors multiply to the computation scaling", async () => {
    const base = await usefulWork(profileOf(IPC, [{ f: [10, 40, 20], MPI_Recv: [5, 99, 9] }]));
    const other = await usefulWork(profileOf(IPC, Array(2).fill({ f: [10, 25, 15] })));
    const expected = { instructionScaling: 0.8, ipcScaling: 5 / 6, frequencyScaling: 0.75 };
    expect(counterScaling(base, other, false)).toEqual(near(expected));
    expect(counterScaling(base, other, true).instructionScaling).toBeCloseTo(1.6);
    expect(counterScaling(base, { ...other, cycles: null }, false).ipcScaling).toBeNull();
  });
});
