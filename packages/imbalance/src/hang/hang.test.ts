import { EventKind, rowsOf } from "@rankscope/core";
import { memoryHost, TraceBuilder } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { formatsPlugin } from "@rankscope/formats";
import { expect, test } from "vitest";
import { imbalancePlugin, waits } from "../index.js";
import { hang } from "./index.js";

const plugins = [formatsPlugin, imbalancePlugin];

function begin(ranks, options = {}) {
  const trace = new TraceBuilder(ranks, { plugins, ...options });
  for (let rank = 0; rank < ranks; rank++) trace.enter(rank, 0, "main");
  return trace;
}

function message(trace, from, to, time, tag = 0) {
  trace.enter(from, time, "MPI_Send");
  trace.add(from, EventKind.Send, time, 0, to, tag, 8);
  trace.leave(from, time + 0.1, "MPI_Send");
  trace.enter(to, time, "MPI_Recv");
  trace.add(to, EventKind.Recv, time + 0.1, 0, from, tag, 8);
  trace.leave(to, time + 0.1, "MPI_Recv");
}

async function report(trace) {
  const result = await trace.finish().analyze(hang);
  return { ...result, rows: rowsOf(result, "endings"), title: result.findings?.[0].title };
}

test("ranks in a collective wait for the one that is still computing", async () => {
  const trace = begin(4);
  for (const rank of [0, 1, 3]) trace.enter(rank, 2, "MPI_Allreduce");
  trace.enter(2, 5, "solve");
  const { rows, title } = await report(trace);
  expect(rows).toMatchObject([
    { ranks: [0, 1, 3], state: "blocked", callPath: ["main", "MPI_Allreduce"], waitingFor: [2], blockedSeconds: 3 },
    { ranks: [2], state: "running", callPath: ["main", "solve"], waitingFor: null },
  ]);
  expect(title).toBe(
    "The run hung: ranks 0, 1 and 3 were blocked in MPI_Allreduce (main), waiting for rank 2. Rank 2 was last in solve (main).",
  );
});

test("a ring of sends is a deadlock", async () => {
  const trace = begin(3);
  for (const rank of [0, 1, 2]) {
    trace.enter(rank, 1, "MPI_Send");
    trace.add(rank, EventKind.Send, 1, 0, (rank + 1) % 3, 0, 1e6);
  }
  const { rows, title } = await report(trace);
  expect(rows.map(({ waitingFor, inferred }) => [waitingFor, inferred])).toEqual([
    [[1], false],
    [[2], false],
    [[0], false],
  ]);
  expect(title).toMatch(/^The run deadlocked: .* Ranks 0-2 wait for each other\.$/);
});

test("a receive's source is told from the order of the earlier ones", async () => {
  const trace = begin(4);
  for (const [time, from] of [1, 2, 3, 1, 2, 3, 1].entries()) message(trace, from, 0, time);
  trace.enter(0, 8, "MPI_Recv");
  const { rows, title } = await report(trace);
  expect(rows[0]).toMatchObject({ ranks: [0], waitingFor: [2], inferred: true });
  expect(title).toContain("probably waiting for rank 2");
});

test("a source that nothing tells is not made up", async () => {
  const trace = begin(3);
  trace.enter(0, 1, "MPI_Recv");
  expect((await report(trace)).rows[0]).toMatchObject({ state: "blocked", waitingFor: null });
});

test("a message with the wrong tag is pointed out", async () => {
  const trace = begin(3);
  trace.enter(2, 1, "MPI_Send");
  trace.add(2, EventKind.Send, 1, 0, 0, 99, 8);
  trace.leave(2, 2, "MPI_Send");
  trace.enter(2, 3, "MPI_Finalize");
  trace.enter(0, 1, "MPI_Recv");
  const { findings } = await report(trace);
  expect(findings[0].evidence).toContain("Rank 0 never received a message that rank 2 sent it with tag 99.");
});

test("an unreceived message does not make its sender the source", async () => {
  const trace = begin(3);
  trace.enter(2, 1, "MPI_Isend");
  trace.add(2, EventKind.Isend, 1, 0, 0, 5, 8, 1);
  trace.leave(2, 2, "MPI_Isend");
  trace.enter(0, 1, "MPI_Recv");
  expect((await report(trace)).rows[0]).toMatchObject({ ranks: [0], waitingFor: null });
});

test.each([
  [1, 0],
  [9, 1],
])("in a Wait, a message with tag %i after others with tag 1 is pointed out %i times", async (tag, times) => {
  const trace = begin(3);
  for (const time of [1, 2]) message(trace, 2, 0, time, 1);
  trace.add(2, EventKind.Send, 3, 0, 0, tag, 8);
  trace.add(0, EventKind.IrecvRequest, 3, 0, -1, 0, 0, 1);
  trace.enter(0, 4, "MPI_Waitall");
  const { findings } = await report(trace);
  expect(findings[0].evidence.filter((line) => line.includes("never received"))).toHaveLength(times);
});

test("a Wait for a non-blocking collective waits for those who have not started it", async () => {
  const trace = begin(4);
  for (const rank of [0, 2, 3]) {
    trace.enter(rank, 1, "MPI_Iallreduce");
    trace.add(rank, EventKind.CollectiveRequest, 1, 0, -1, 0, 0, 1);
    trace.leave(rank, 2, "MPI_Iallreduce");
  }
  for (const rank of [0, 2]) trace.enter(rank, 3, "MPI_Wait");
  expect((await report(trace)).rows[0]).toMatchObject({ ranks: [0, 2], waitingFor: [1] });
});

test("ranks that skip a collective and go on to MPI_Finalize are the cause", async () => {
  const trace = begin(3);
  trace.enter(0, 1, "MPI_Barrier");
  for (const rank of [1, 2]) trace.enter(rank, 1, "MPI_Finalize");
  const { findings, title } = await report(trace);
  expect(title).toBe(
    "The run hung: rank 0 was blocked in MPI_Barrier (main), waiting for ranks 1 and 2. Ranks 1 and 2 had reached MPI_Finalize.",
  );
  expect(findings[0].advice).toMatch(/^Ranks 1 and 2 skipped a call/);
});

test("a collective waits only for the members of the communicator that it used before", async () => {
  const trace = begin(4, { communicators: [[0, 3]] });
  for (const rank of [0, 3]) trace.collective(rank, [1, 2], "Barrier", { communicator: 1 });
  trace.enter(0, 3, "MPI_Barrier");
  expect((await report(trace)).rows[0]).toMatchObject({ ranks: [0], waitingFor: [3] });
});

test("a job that was stopped while it worked has not hung", async () => {
  const trace = begin(2);
  message(trace, 1, 0, 1);
  trace.enter(0, 99.95, "MPI_Recv");
  for (const rank of [0, 1]) trace.add(rank, EventKind.Other, 100);
  const { findings, verdict } = await report(trace);
  expect(findings).toBeUndefined();
  expect(verdict).toMatch(/stopped while it worked/);
});

test("a trace that is written from inside MPI_Finalize has not hung", async () => {
  const trace = begin(2);
  for (const rank of [0, 1]) trace.enter(rank, 1 + rank, "MPI_Finalize");
  expect((await trace.finish().analyze(hang)).tables).toEqual([]);
});

test("waits reports the hang too, also after the trace was written as OTF2", async () => {
  const host = memoryHost();
  const trace = begin(2, { host });
  for (const rank of [0, 1]) trace.enter(rank, 1, "MPI_Recv");
  await trace.finish().export("otf2", "copy");
  const { findings } = await (await readRun("copy", { host, plugins })).analyze(waits);
  expect(findings[0]).toMatchObject({ id: "hang", ranks: [0, 1], callPath: ["main", "MPI_Recv"] });
});
