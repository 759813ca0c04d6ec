import { EventKind, EventLog, RegionTable, Run, rowsOf, traceFromLogs } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { devices, io, profile } from "../analyses.js";
import { deviceWaitOf } from "./calls.js";

/** One rank: a host thread, then its streams. Each has calls of a name, a start and an end. */
function runOf(...locations) {
  const regions = new RegionTable();
  const logs = locations.map((calls, location) => {
    const log = new EventLog();
    for (const [name, start, end] of calls) {
      const region = regions.add({ name, paradigm: location > 0 || name.startsWith("cuda") ? "device" : "user" });
      log.add(EventKind.Enter, start, region);
      log.add(EventKind.Leave, end, region);
    }
    if (location > 0) log.add(EventKind.RmaTransfer, 20, 0, 0, 0, 4096);
    return log;
  });
  const definitions = {
    ranks: 1,
    locations: logs.map((_, location) => ({ name: "", kind: location > 0 ? "device" : "thread", rank: 0 })),
    regions: regions.regions,
    communicators: [],
    counters: [],
    system: { nodes: [], nodeOfRank: Int32Array.of(-1) },
  };
  return Run.create({
    path: "gpu",
    format: "fixture",
    host: memoryHost(),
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
  expect(result.findings[0].title).toContain("stencil (6.00 s) and reduce (4.00 s)");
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
