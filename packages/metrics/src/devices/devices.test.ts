import { EventKind, EventLog, PROFILE, RegionTable, ROOT, rowsOf, STEPS, traceFromLogs } from "@rankscope/core";
import { deviceWaitOf } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { createRun } from "@rankscope/engine";
import { expect, test } from "vitest";
import { devices, io, profile } from "../analyses.js";
import { metricsPlugin } from "../plugin.js";
import { devicesOf } from "./devices.js";
import { partProfile } from "./part-profile.js";

/** One rank: a host thread, or as many as a leading number says, then its streams. A call is [name, start, end]. */
function runOf(...locations) {
  const threads = typeof locations[0] === "number" ? locations.shift() : 1;
  const regions = new RegionTable();
  const logs = locations.map((calls, location) => {
    const log = new EventLog();
    for (const [name, start, end] of calls) {
      const region = regions.add({
        name,
        paradigm: location >= threads || name.startsWith("cuda") ? "device" : "user",
      });
      log.add(EventKind.Enter, start, region);
      log.add(EventKind.Leave, end, region);
    }
    if (location >= threads) log.add(EventKind.RmaTransfer, calls.at(-1)[2], 0, 0, 0, 4096);
    return log;
  });
  const definitions = {
    ranks: 1,
    locations: logs.map((_, location) => ({ name: "", kind: location >= threads ? "device" : "thread", rank: 0 })),
    regions: regions.regions,
    communicators: [],
    counters: [],
    system: { nodes: [], nodeOfRank: Int32Array.of(-1) },
  };
  return createRun({
    path: "gpu",
    format: "fixture",
    host: memoryHost(),
    plugins: [metricsPlugin],
    data: { definitions, trace: traceFromLogs(logs, 1) },
  });
}

const run = () =>
  runOf(
    [
      ["prepare", 0, 4],
      ["cudaDeviceSynchronize", 4, 14],
      ["cudaMemcpy", 14, 17],
      ["finish", 17, 20],
    ],
    [["stencil", 1, 10]],
    [
      ["reduce", 8, 12],
      ["late", 18, 19],
    ],
  );

test("the host's waiting names the kernels that ran meanwhile, and counts their overlap once", async () => {
  const result = await run().analyze(devices);
  expect(rowsOf(result, "deviceWaits")).toMatchObject([
    { region: "cudaDeviceSynchronize", seconds: 10, kernelSeconds: 8, kernel: "stencil" },
    { region: "cudaMemcpy", kind: "blocking copy", seconds: 3, kernelSeconds: 0, kernel: null },
  ]);
  expect(rowsOf(result, "kernels").map(({ awaitedSeconds }) => awaitedSeconds)).toEqual([6, 4, 0]);
  expect(result.findings[0].title).toContain("50% of the run waiting for the device in cudaDeviceSynchronize");
});

test("streams add nothing to the breakdown, and their copies are not one-sided MPI", async () => {
  expect(rowsOf(await run().analyze(profile), "breakdown")).toMatchObject([
    { class: "Computation", seconds: 7 },
    { class: "Waiting for a device", seconds: 13 },
  ]);
  expect(rowsOf(await run().analyze(io), "oneSided")).toEqual([]);
});

test("only calls that block count as waiting", () => {
  const waits = ["cuMemcpyDtoH_v2", "hipStreamSynchronize", "acc_wait@a.f90:3", "clFinish", "cudaMemcpy2D"];
  const others = ["cuMemcpyDtoHAsync_v2", "cudaMemcpyAsync", "cudaStreamWaitEvent", "clFinished", "cudaLaunchKernel"];
  expect([...waits, ...others].filter(deviceWaitOf)).toEqual(waits);
});

test("a copy on a stream is not taken for a kernel that sets the pace", async () => {
  const result = await runOf([["cudaMemcpy", 0, 10]], [["Memcpy HtoD (Pageable -> Device)", 1, 10]]).analyze(devices);
  expect(rowsOf(result, "deviceWaits")).toMatchObject([{ kernelSeconds: 0, kernel: null }]);
  expect(rowsOf(result, "kernels")).toMatchObject([{ awaitedSeconds: 9 }]);
  expect(result.findings[0].advice).toContain("Copy less");
});

test("threads that wait at the same time count once in shares and for a kernel", async () => {
  const thread = [
    ["work", 0, 6],
    ["cudaStreamSynchronize", 6, 10],
  ];
  const result = await runOf(2, thread, thread, [["stencil", 5, 9]]).analyze(devices);
  expect(result.verdict).toContain("40% of the run: 8.00 s, summed over threads");
  expect(rowsOf(result, "kernels")).toMatchObject([{ seconds: 4, awaitedSeconds: 3 }]);
});

test("a long copy call during which the device hardly copies is not blamed on the copy", async () => {
  const { findings } = await runOf([["cudaMemcpy", 0, 100]], [["CopyHostToDevice", 98, 99]]).analyze(devices);
  expect(findings[0].advice).toContain("starts the runtime");
});

test("a few calls of a device's runtime are no main loop", async () => {
  const four = (name, at) => [0, 1, 2, 3].map((k) => [name, at + 10 * k, at + 10 * k + 9]);
  expect(await runOf(four("cudaMalloc", 0)).get(STEPS)).toBeNull();
  expect(await runOf(four("work", 0)).get(STEPS)).toMatchObject({ count: 4 });
});

test("time in NCCL's kernels is a finding, although the host never waits", async () => {
  const { findings } = await runOf([["work", 0, 10]], [["ncclDevKernel_AllReduce", 2, 5]]).analyze(devices);
  expect(findings).toMatchObject([
    { id: "device-idle", seconds: 7 },
    { id: "device-communication", seconds: 3, title: expect.stringContaining("30%") },
  ]);
});

test("the summary ranks a wait in the steps above a longer one in the start-up", async () => {
  const steps = [20, 24, 28, 32, 36].flatMap((at) => [
    ["work", at, at + 3],
    ["cudaDeviceSynchronize", at + 3, at + 4],
  ]);
  const { findings } = await devicesOf(runOf([["cudaMemcpy", 0, 20], ...steps]), true);
  expect(findings.map(({ callPath, seconds, part }) => [callPath, seconds, part])).toEqual([
    [["cudaDeviceSynchronize"], 5, undefined],
    [["cudaMemcpy"], 20, "start-up"],
  ]);
  expect(findings[0].title).toContain("25% of the time in the steps");
});

test("a part's times from the devices' activity are those of reading the events again", async () => {
  const part = run().narrow({ from: 3, to: 15 });
  const times = ({ callPaths: { first, id, seconds } }) =>
    Array.from(id, (callPath, row) => [first.findLastIndex((at) => at <= row), callPath, seconds.exclusive[row]])
      .filter(([location, callPath, spent]) => spent > 0 && (location === 0 || callPath !== ROOT))
      .sort();
  expect(times(await partProfile(part))).toEqual(times(await part.get(PROFILE)));
});

test("the instances of a template are one kernel in a finding", async () => {
  const instance = (type) => `void library::detail::scale<${type}>(${type}*, unsigned long)`;
  const kernels = [
    [instance("float"), 0, 3],
    ["stencil", 3, 7],
    [instance("double"), 7, 10],
  ];
  const { findings } = await runOf([["cudaDeviceSynchronize", 0, 10]], kernels).analyze(devices);
  expect(findings[0].title).toContain("chiefly library::detail::scale (60%) and stencil (40%).");
});
