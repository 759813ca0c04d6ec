// What the kernels keep has to outgrow their first memory, and to reach back past the block that they hold.
import { COMMUNICATION, EventKind, PROFILE } from "@rankscope/core";
import { SEGMENTS, Store } from "@rankscope/core/internal";
import { memoryHost, TraceBuilder } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { memoryScratch } from "../../../../test/scratch.js";

const rowsOf = (table, column) => Array.from({ length: table.end[0] }, (_, row) => table[column].get(row));

test.each([
  ["ids are counters", (k) => k, memoryHost()],
  ["ids are addresses that share their low bits", (k) => (k % 8) * 2 ** 32 + 64 * (k >> 3), memoryHost()],
  ["rows have gone to disk", (k) => k, { ...memoryHost(), store: new Store(0, memoryScratch()) }],
])("30,000 open requests whose %s are each completed by the right call", async (_, idOf, host) => {
  const count = 30_000;
  const trace = new TraceBuilder(2, { host });
  let time = 0;
  const call = (name, kind, ...columns) => {
    trace.enter(0, ++time, name);
    trace.add(0, kind, time, ...columns);
    trace.leave(0, ++time, name);
  };
  for (let k = 0; k < count; k++) call("MPI_Irecv", EventKind.IrecvRequest, 0, -1, 0, 0, idOf(k));
  // The k-th wait completes request 7k, modulo their number, and has k as its tag.
  const waitOf = [];
  for (let k = 0; k < count; k++) {
    waitOf[(7 * k) % count] = k;
    call("MPI_Wait", EventKind.Irecv, 0, 1, k, 8, idOf((7 * k) % count));
  }
  const { receives } = await trace.finish().get(COMMUNICATION);
  expect(rowsOf(receives, "tag")).toEqual(waitOf);
  expect(rowsOf(receives, "completeCall")).toEqual(waitOf.map((k) => count + k));
});

test("50,000 call paths that all run in one gap each keep their time", async () => {
  const count = 50_000;
  const trace = new TraceBuilder(1);
  let time = 0;
  for (let round = 0; round < 2; round++) {
    for (let k = 1; k <= count; k++) {
      trace.enter(0, time, `f${k}`);
      time += k;
      trace.leave(0, time, `f${k}`);
    }
  }
  trace.collective(0, [time, time + 1], "Barrier", {});
  const run = trace.finish();
  const [{ callPaths }, segments] = await Promise.all([run.get(PROFILE), run.get(SEGMENTS)]);
  const expected = Array.from({ length: count }, (_, k) => 2 * (k + 1));
  const ofFunctions = [...callPaths.id.keys()].filter((row) => callPaths.id[row] >= 1 && callPaths.id[row] <= count);
  ofFunctions.sort((a, b) => callPaths.id[a] - callPaths.id[b]);
  expect(ofFunctions.map((row) => callPaths.seconds.exclusive[row])).toEqual(expected);
  expect(new Set(ofFunctions.map((row) => callPaths.calls[row]))).toEqual(new Set([2]));
  expect(rowsOf(segments, "ticks").map((ticks) => ticks / run.ticksPerSecond)).toEqual(expected);
});
