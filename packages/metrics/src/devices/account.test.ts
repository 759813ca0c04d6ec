import { EventKind, EventLog, RegionTable, rowsOf, traceFromLogs } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { createRun } from "@rankscope/engine";
import fc from "fast-check";
import { expect, test } from "vitest";
import { devices, profile } from "../analyses.js";
import { metricsPlugin } from "../plugin.js";

/** One rank's threads and streams. A call is [name, start, end, launch id], in microseconds, and holds no other. */
function runOf(threads, streams) {
  const regions = new RegionTable();
  const logs = [...threads, ...streams].map((calls, location) => {
    const log = new EventLog();
    for (const [name, start, end, launch] of calls) {
      const isDevice = location >= threads.length || name.startsWith("cuda");
      const region = regions.add({ name, paradigm: isDevice ? "device" : name.startsWith("MPI_") ? "mpi" : "user" });
      log.add(EventKind.Enter, start, region);
      if (launch) log.add(EventKind.Launch, start, 0, -1, -1, 0, launch);
      log.add(EventKind.Leave, end, region);
    }
    return log;
  });
  const definitions = {
    ranks: 1,
    locations: logs.map((_, at) => ({ name: "", kind: at < threads.length ? "thread" : "device", rank: 0 })),
    regions: regions.regions,
    communicators: [],
    counters: [],
    system: { nodes: [], nodeOfRank: Int32Array.of(-1) },
  };
  const data = { definitions, trace: traceFromLogs(logs, 1e6) };
  return createRun({ path: "gpu", format: "fixture", host: memoryHost(), plugins: [metricsPlugin], data });
}

const NCCL = "ncclDevKernel_AllReduce";
const micro = (seconds) => Math.round(seconds * 1e6);
const idleOf = (result) => rowsOf(result, "idle").map(({ cause, seconds, region }) => [cause, micro(seconds), region]);

test("the account agrees with looking at every microsecond", async () => {
  const work = fc.tuple(fc.constantFrom("gemm", NCCL, "Memcpy HtoD"), fc.nat(9), fc.nat(9));
  const streams = fc.array(fc.array(work, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(streams, fc.nat(40), fc.integer({ min: 41, max: 120 }), async (drawn, from, to) => {
    const laid = drawn.map((stream) => {
      let time = 0;
      return stream.map(([name, gap, length]) => {
        time += gap + length;
        return [name, time - length, time];
      });
    });
    const result = await runOf([[["main", 0, 120]]], laid)
      .narrow({ from: from / 1e6, to: to / 1e6 })
      .analyze(devices);
    const running = Array.from({ length: to - from }, (_, k) =>
      laid.flat().flatMap(([name, start, end]) => (start <= from + k && from + k < end ? [name] : [])),
    );
    const count = (holds) => running.filter(holds).length;
    const [row] = rowsOf(result, "devices");
    expect(
      [row.busySeconds, row.idleSeconds, row.communicationSeconds, row.exposedCommunicationSeconds].map(micro),
    ).toEqual([
      count((names) => names.length > 0),
      count((names) => names.length === 0),
      count((names) => names.includes(NCCL)),
      count((names) => names.includes(NCCL) && !names.includes("gemm")),
    ]);
    expect(idleOf(result).reduce((sum, [, time]) => sum + time, 0)).toBe(micro(row.idleSeconds));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("idle time goes to what the host does meanwhile", async () => {
  const host = [
    ["enumerate(DataLoader)#next", 0, 9000],
    ["MPI_Waitall", 10_000, 14_000],
    ["assemble", 15_000, 18_000],
    ["cudaMalloc", 18_000, 20_000],
  ];
  const stream = [9000, 14_000, 20_000].map((start) => ["gemm", start, start + 1000]);
  const run = runOf([host], [stream]);
  const result = await run.analyze(devices);
  expect(idleOf(result)).toEqual([
    ["data loader", 9000, "enumerate(DataLoader)#next"],
    ["MPI", 4000, "MPI_Waitall"],
    ["host computation", 3000, "assemble"],
    ["allocating memory", 2000, "cudaMalloc"],
  ]);
  expect(result.findings).toMatchObject([
    { id: "device-idle", title: expect.stringMatching(/idle for 86% of the run. For 50% .* data loader/) },
  ]);
  expect(idleOf(await run.narrow({ within: "assemble" }).analyze(devices))).toEqual([
    ["host computation", 3000, "assemble"],
  ]);
});

test("short gaps after small kernels are put down to launching", async () => {
  const starts = [0, 100, 200, 300];
  const run = runOf([[["forward", 0, 310]]], [starts.map((start) => ["add", start, start + 10])]);
  expect(idleOf(await run.analyze(devices))).toEqual([["launching small kernels", 270, "forward"]]);
});

test("a gap belongs to the thread that launches the next kernel, unless that was queued before it", async () => {
  const main = [["backward", 0, 12_000]];
  const autograd = [
    ["gradient", 2000, 5000],
    ["cudaLaunchKernel", 5000, 5000, 1],
    ["cudaLaunchKernel", 5010, 5020, 2],
  ];
  const stream = [
    ["gemm", 5000, 6000, 1],
    ["gemm", 10_000, 12_000, 2],
  ];
  expect(idleOf(await runOf([main, autograd], [stream]).analyze(devices))).toEqual([
    ["host computation", 5000, "gradient"],
    ["work already queued", 4000, "(outside)"],
  ]);
});

test("a host that is blocked in a tiny copy waits for the stream", async () => {
  const host = [
    ["work", 0, 6000],
    ["cudaMemcpyAsync", 6000, 10_000],
  ];
  const stream = [
    ["gemm", 5000, 9990],
    ["Memcpy DtoH (Device -> Pageable)", 9990, 9995],
  ];
  const run = runOf([host], [stream]);
  const wait = (await run.analyze(devices)).findings.find(({ id }) => id === "device-wait");
  expect(wait.title).toContain("waits for the stream");
  expect(wait.advice).not.toContain("pinned");
  expect(rowsOf(await run.analyze(profile), "breakdown").map((row) => [row.class, micro(row.seconds)])).toEqual([
    ["Computation", 6000],
    ["Waiting for a device", 4000],
  ]);
});

test("a long asynchronous copy that blocks needs pinned memory, and one that returns at once is no wait", async () => {
  const copy = (end) => runOf([[["cudaMemcpyAsync", 0, end]]], [[["Memcpy HtoD (Pageable -> Device)", 5, 5000]]]);
  expect((await copy(5000).analyze(devices)).findings).toMatchObject([
    { id: "blocking-async-copy", advice: expect.stringContaining("pinned") },
  ]);
  expect(rowsOf(await copy(8).analyze(devices), "deviceWaits")).toEqual([]);
});

test("a device that is the limit is named with its top kernels", async () => {
  const stream = [
    ["stencil", 0, 700],
    ["reduce", 700, 980],
    ["norm", 980, 1000],
  ];
  const { findings } = await runOf([[["cudaDeviceSynchronize", 0, 1000]]], [stream]).analyze(devices);
  expect(findings).toMatchObject([
    { id: "device-bound", callPath: ["stencil"], title: expect.stringContaining("stencil (70%) and reduce (28%).") },
  ]);
});

test("a device that only copies is the limit too, and launches that block wait for it", async () => {
  const starts = Array.from({ length: 500 }, (_, at) => at * 1000);
  const each = (name) => starts.map((start) => [name, start, start + 1000]);
  const result = await runOf([each("cudaLaunchKernel")], [each("Memcpy HtoD")]).analyze(devices);
  expect(result.findings).toMatchObject([
    { id: "device-bound", title: expect.stringContaining("copies are the limit") },
  ]);
  expect(rowsOf(result, "deviceWaits")).toMatchObject([{ kind: "full queue", calls: 500 }]);
});

test("a run of many slices adds up like one", async () => {
  // Every 50 µs a kernel of 10 µs, and from 5 µs after its start a communication kernel of 15 µs.
  const steps = Array.from({ length: 40_000 }, (_, step) => 100 + 50 * step);
  const streams = [steps.map((at) => ["gemm", at, at + 10]), steps.map((at) => [NCCL, at + 5, at + 20])];
  const result = await runOf([[["main", 0, 2_000_200]]], streams).analyze(devices);
  const [row] = rowsOf(result, "devices");
  expect([row.busySeconds, row.exposedCommunicationSeconds, row.idleAtEndsSeconds].map(micro)).toEqual([
    800_000, 400_000, 230,
  ]);
  expect(idleOf(result)).toEqual([
    ["launching small kernels", 39_999 * 30, "main"],
    ["host computation", 230, "main"],
  ]);
  expect(result.findings[0].evidence[0]).toContain("39,999 times");
});
