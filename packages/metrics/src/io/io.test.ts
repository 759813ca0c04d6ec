import { COMMUNICATION, EventKind, rowsOf, WAIT_STATES } from "@rankscope/core";
import { TraceBuilder } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { io } from "../analyses.js";

function run(options) {
  const trace = new TraceBuilder(2, options);
  for (const rank of [0, 1]) {
    const call = (name, start, end, ...event) => {
      trace.enter(rank, start, name);
      if (event.length > 0) trace.add(rank, event[0], end, ...event.slice(1));
      trace.leave(rank, end, name);
    };
    call("MPI_File_open", 0, 0.01);
    call("MPI_File_write_all", 1 + 2 * rank, 5, EventKind.FileTransfer, 0, -1, 1, 600);
    call("MPI_Put", 6, 7, EventKind.RmaTransfer, 0, 1 - rank, 0, 32);
    call("MPI_Win_fence", 7, 10);
  }
  return trace.finish();
}

test("a file's rate is all bytes over the slowest rank's time", async () => {
  const result = await run().analyze(io);
  expect(rowsOf(result, "files")).toMatchObject([
    { callPath: ["MPI_File_write_all"], operation: "write", calls: 2, bytes: 1200, seconds: 6, bytesPerSecond: 300 },
    { callPath: ["MPI_File_open"], bytes: null, bytesPerSecond: null },
  ]);
  expect(result.findings).toMatchObject([{ id: "file-time", seconds: 6 }]);
});

test("waiting in a collective call is not held against the files", async () => {
  // Rank 0 waits 2 s for rank 1, and then both write for 2 s.
  const { calls } = await run().get(COMMUNICATION);
  const column = (value) => ({ get: () => value });
  const waits = {
    first: [0, 1],
    end: [1, 1],
    start: column(1e9),
    ticks: column(2e9),
    call: column(calls.first[0] + 1),
  };
  const plugins = [{ name: "waits", providers: [{ key: WAIT_STATES, compute: async () => waits }] }];
  const result = await run({ plugins }).analyze(io);
  expect(rowsOf(result, "files")[0]).toMatchObject({ seconds: 6, waitingSeconds: 2 });
  expect(result.findings).toMatchObject([{ seconds: 4, title: expect.stringContaining("600 B/s") }]);
});

test("a put has bytes but no rate, and a window leaves out what lies before it", async () => {
  const result = await run().narrow({ from: 5.5 }).analyze(io);
  expect(rowsOf(result, "files")).toEqual([]);
  expect(rowsOf(result, "oneSided")).toMatchObject([
    { callPath: ["MPI_Win_fence"], seconds: 6 },
    { callPath: ["MPI_Put"], operation: "put", bytes: 64, bytesPerSecond: null },
  ]);
});

test("a transfer that is recorded as its call ends belongs to a window that ends there", async () => {
  expect(rowsOf(await run().narrow({ to: 5 }).analyze(io), "files")[0]).toMatchObject({ calls: 2, bytes: 1200 });
});
