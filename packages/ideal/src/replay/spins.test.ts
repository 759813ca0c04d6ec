import { EventKind, rowsOf } from "@rankscope/core";
import { TraceBuilder } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { metricsPlugin } from "../../../metrics/src/plugin.js";
import { ideal, idealPlugin, predict } from "../plugin.js";
import { remedyGain } from "../what-if/remedy-gain.js";

/**
 * In each step, rank 1 works for 10 ms and sends. Rank 0 works for 1 ms, and polls until the message comes 1 ms
 * after that. A poll takes `length` µs, and one begins every 10 µs.
 */
function polling(name, length, between?: string, steps = 3) {
  const trace = new TraceBuilder(2, { plugins: [idealPlugin, metricsPlugin], ranksPerNode: 1 });
  const call = (rank, region, from, to, kind?, ...columns) => {
    trace.enter(rank, from * 1e-6, region);
    if (kind) trace.add(rank, kind, to * 1e-6, ...columns);
    trace.leave(rank, to * 1e-6, region);
  };
  const isProbe = /probe/.test(name);
  for (let step = 0; step < steps; step++) {
    const [start, end] = [step * 11_000, (step + 1) * 11_000];
    call(1, "work", start, start + 10_000);
    call(1, "MPI_Send", start + 10_000, start + 10_000, EventKind.Send, 0, 0, 0, 8);
    if (!isProbe) call(0, "MPI_Irecv", start, start, EventKind.IrecvRequest, 0, -1, 0, 0, step + 1);
    call(0, "work", start, start + 1000);
    for (let at = start + 1000; at < end - 10; at += 10) {
      call(0, name, at, at + length);
      if (between) call(0, between, at + length, at + 10);
    }
    if (isProbe) {
      call(0, name, end - 10, end);
      call(0, "MPI_Get_count", end, end);
      call(0, "MPI_Recv", end, end, EventKind.Recv, 0, 1, 0, 8);
    } else call(0, name, end - 10, end, EventKind.Irecv, 0, 1, 0, 8, step + 1);
    trace.collective(0, [end * 1e-6, end * 1e-6], "Barrier", {});
    trace.collective(1, [(end - 1000) * 1e-6, end * 1e-6], "Barrier", {});
  }
  return trace.finish();
}

const stepOf = async (run, options) =>
  (1000 * rowsOf(await run.analyze(predict, options), "predictions")[0].seconds) / 3;

describe.each([
  ["MPI_Test", 9],
  ["MPI_Testany", 2],
  ["MPI_Iprobe", 9],
  ["MPI_Improbe", 2],
])("a spin on %s of %d µs", (name, length) => {
  const run = polling(name, length);

  test("shrinks and stretches as a wait does, and keeps the transfer", async () => {
    expect(await stepOf(run, { balance: "work" })).toBeCloseTo(5.5 + 1, 6);
    expect(await stepOf(run, { speedUp: "work=1" })).toBeCloseTo(11, 6);
    expect(await stepOf(run, { speedUp: "work=0.5" })).toBeCloseTo(20 + 1, 6);
    expect(await remedyGain(run, { kind: "balance", callPath: ["work"] })).toBeCloseTo(3 * 4.5e-3, 9);
  });

  test("follows the network", async () => {
    const options = { recordedOn: "0s,8kB/s", latency: 0 };
    expect(await stepOf(run, { ...options, bandwidth: "inf" })).toBeCloseTo(10, 6);
    expect(await stepOf(run, { ...options, bandwidth: "2kB/s", balance: "work" })).toBeCloseTo(5.5 + 4, 6);
    expect(rowsOf(await run.analyze(ideal), "efficiency")[0].idealSeconds).toBeCloseTo(3 * 10e-3, 9);
  });
});

test("tests between pieces of work are no spin", async () => {
  // Rank 0 is busy for 11 ms whenever the message comes, and its own 1 ms becomes 0.5.
  expect(await stepOf(polling("MPI_Test", 0.5, "kernel"), { speedUp: "work=2" })).toBeCloseTo(10.5, 1);
});

test("a spin that goes on over the edge of a block of calls is still one wait", async () => {
  // A step has about 1,000 calls on rank 0. Evened out, its work takes 5.5 ms and not 10.
  const run = polling("MPI_Test", 9, undefined, 20);
  expect(rowsOf(await run.analyze(ideal), "efficiency")[0].idealSeconds).toBeCloseTo(20 * 10e-3, 9);
  expect(await remedyGain(run, { kind: "balance", callPath: ["work"] })).toBeCloseTo(20 * 4.5e-3, 9);
});
