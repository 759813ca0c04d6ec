import { COMMUNICATION, CollectiveOp, EventKind, REPLAY, rowsOf } from "@rankscope/core";
import { Store } from "@rankscope/core/internal";
import { memoryHost, randomPrograms, runFromDiagram, runFromPrograms, TraceBuilder } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { memoryScratch } from "../../../../test/scratch.js";
import { eventsOf, messagesOf } from "../../../formats/src/export/test-views.js";
import { formatsPlugin } from "../../../formats/src/plugin.js";
import { imbalancePlugin, waits } from "../../../imbalance/src/plugin.js";
import { idealInBrief } from "../analyses/ideal.js";
import { ideal, idealPlugin, predict } from "../plugin.js";

const plugins = [idealPlugin, formatsPlugin, imbalancePlugin];
const efficiencyOf = async (run, options = {}) => rowsOf(await run.analyze(ideal, options), "efficiency")[0];
const idealized = async (run) => (await (await run.get(REPLAY))("ideal")).retimed();

/** When each rank enters MPI_Finalize on the ideal network. */
async function endsOf(run) {
  const { calls, finalize } = await (await idealized(run)).get(COMMUNICATION);
  return Array.from(finalize, (call) => calls.enter.get(call) / run.ticksPerSecond);
}

describe("on the ideal network", () => {
  test.each([
    ["a receive ends when its send starts", "(....SS) to 1", "(RRRRRRR..) from 0", [5, 7]],
    ["a short send ends at once", "(SSSSS...) to 1, bytes 8", "(....RR) from 0", [4, 5]],
    ["a long send waits for its receive", "(SSSSS...) to 1 bytes 32768", "(....RR) from 0", [8, 5]],
    ["a long send that did not wait does not", "(S...) to 1 bytes 32768", "(....RR) from 0", [4, 5]],
    ["a synchronous send waits at any size", "(YYYYY...) to 1", "(....RR) from 0", [8, 5]],
    ["computation hides a request", "(..IWW) to 1", "(J.....WW) from 0", [3, 6]],
    ["a probe waits for the message", "(....S) to 1", "(PPPPPP..R) from 0", [5, 7]],
    ["a barrier waits for the last", "(.BBBBB.)", "(....BB)", [6, 5]],
    ["a broadcast's root does not wait", "(.CCCCC.) root 0", "(....CC) root 0", [3, 5]],
    ["a broadcast waits for its root", "(.CCCCC.) root 1", "(....CC) root 1", [6, 5]],
    ["only a reduction's root waits", "(.DDDDD.) root 1", "(....DD) root 1", [3, 5]],
    ["a scan waits only for lower ranks", "(.NNNNN.)", "(....NN)", [3, 5]],
  ])("%s", async (_, first, second, ends) => {
    expect(await endsOf(runFromDiagram(`rank 0 ${first}\nrank 1 ${second}`, { plugins }))).toEqual(ends);
  });

  test("a probe waits for the message that its wait state names", async () => {
    // The first message is there at once, so it is the second that holds the probe for 8 s.
    const run = runFromDiagram(
      `rank 0  .PPPPPPPPPR..RR.  from 1, from 2
       rank 1  .SS.............  to 0
       rank 2  .........SS.....  to 0`,
      { plugins },
    );
    const { calls } = await (await idealized(run)).get(COMMUNICATION);
    expect((calls.leave.get(0) - calls.enter.get(0)) / run.ticksPerSecond).toBe(8);
    expect(rowsOf(await run.analyze(waits), "patterns")[0]).toMatchObject({ pattern: "late-sender-probe", seconds: 8 });
  });

  test("the efficiencies are those of POP", async () => {
    // Useful time is 6 s and 4 s. Rank 1 can start its last 2 s only after rank 0's 6 s.
    const run = runFromDiagram("rank 0 (......SS) to 1\nrank 1 (..RRRRRR..) from 0", { plugins });
    const expected = { seconds: 10, idealSeconds: 8, loadBalance: 5 / 6, serialization: 6 / 8, transfer: 8 / 10 };
    expect(await efficiencyOf(run)).toEqual({ ...expected, communication: 6 / 10, parallel: 5 / 10 });
    expect(rowsOf(await run.analyze(ideal), "functions")).toMatchObject([
      { function: "MPI_Recv", seconds: 6, networkSeconds: 2, waitingSeconds: 4 },
      { function: "MPI_Send", seconds: 2, networkSeconds: 2, waitingSeconds: 0 },
    ]);
  });

  test("a region has efficiencies of its own", async () => {
    const run = runFromDiagram("rank 0 (ffff..BB)\nrank 1 (ff..BBBB)", { plugins });
    expect(rowsOf(await run.analyze(ideal), "regions")).toMatchObject([{ region: "f", loadBalance: 0.75 }]);
    expect(await efficiencyOf(run.narrow({ within: "f" }))).toMatchObject({ seconds: 4, loadBalance: 0.75 });
  });

  test("operations that wait for each other are named", async () => {
    const diagram = "rank 0 (RRS) from 1, to 1\nrank 1 (RRS) from 0, to 0";
    await expect(
      efficiencyOf(runFromDiagram(diagram, { plugins, settings: { correctClocks: false } })),
    ).rejects.toThrow(/rank 0 in main > MPI_Recv from rank 1 .* rank 1 in main > MPI_Recv from rank 0/);
  });

  test("a receive without a send keeps its length, with a warning", async () => {
    const result = await runFromDiagram("rank 0 (..)\nrank 1 (RRRR.) from 0", { plugins }).analyze(ideal);
    expect(rowsOf(result, "efficiency")[0].idealSeconds).toBe(5);
    expect(rowsOf(result, "efficiency")[0]).toMatchObject({ loadBalance: 0.75, serialization: null, transfer: null });
    expect(rowsOf(result, "functions")[0]).toMatchObject({ seconds: 4, networkSeconds: null, waitingSeconds: null });
    expect(result.warnings.map(({ code }) => code)).toContain("not-replayed");
  });

  test("so does a collective that has no record, beside one that has", async () => {
    const trace = new TraceBuilder(2, { plugins });
    for (const rank of [0, 1]) {
      trace.enter(rank, 0, "MPI_Barrier");
      trace.add(rank, EventKind.CollectiveBegin, 0);
      trace.add(rank, EventKind.CollectiveEnd, 1, 0, -1, CollectiveOp.Barrier);
      trace.leave(rank, 1, "MPI_Barrier");
      trace.enter(rank, 1, "MPI_Bcast");
      trace.leave(rank, 4, "MPI_Bcast");
    }
    const result = await trace.finish().analyze(ideal);
    expect(rowsOf(result, "efficiency")[0]).toMatchObject({ idealSeconds: 3, serialization: null, transfer: null });
    expect(result.warnings.map(({ message }) => message).join()).toMatch(/75% of the run .* \(MPI_Bcast\)/);
  });

  test("the rings of short ranks may end anywhere in the kernel's memory", async () => {
    const asks = Array.from({ length: 4000 }, () => ({ compute: "MPI_Comm_rank", seconds: 1e-6 }));
    for (let ranks = 20; ranks < 40; ranks++) {
      const work = (rank) => ({ compute: "work", seconds: 1 + (rank % 3) });
      const programs = Array.from({ length: ranks }, (_, rank) => [...asks, work(rank), { collective: "Barrier" }]);
      expect((await efficiencyOf(runFromPrograms(programs, { plugins }))).idealSeconds).toBeCloseTo(3, 1);
    }
  });
});

describe("files and windows", () => {
  /** Each rank's calls, as name, enter, leave and what is recorded in the call. */
  function runOf(...ranks) {
    const trace = new TraceBuilder(ranks.length, { plugins });
    for (const [rank, calls] of ranks.entries()) {
      const end = calls.at(-1)[2];
      for (const [name, enter, leave, ...record] of [["Init", 0, 0], ...calls, ["Finalize", end, end]]) {
        trace.enter(rank, enter, `MPI_${name}`);
        if (record[0] === EventKind.CollectiveEnd) trace.add(rank, EventKind.CollectiveBegin, enter);
        if (record.length > 0)
          trace.add(rank, record[0], record[0] === EventKind.Lock ? enter : leave, ...record.slice(1));
        trace.leave(rank, leave, `MPI_${name}`);
      }
    }
    return trace.finish();
  }
  const MEETS = [EventKind.CollectiveEnd, 0, -1, CollectiveOp.Barrier];

  test("a collective write waits for the last rank, and its own time is not the network's", async () => {
    const result = await runOf([["File_write_all", 1, 7, ...MEETS]], [["File_write_all", 4, 7, ...MEETS]]).analyze(
      ideal,
    );
    expect(rowsOf(result, "efficiency")[0]).toMatchObject({ idealSeconds: 7, transfer: 1 });
    expect(rowsOf(result, "functions")[0]).toMatchObject({ networkSeconds: 0, waitingSeconds: 3, otherSeconds: 6 });
    expect(result.verdict).toContain("the most is lost to file calls");
  });

  test("a fence is a barrier", async () => {
    expect(await endsOf(runOf([["Win_fence", 1, 7, ...MEETS]], [["Win_fence", 4, 7, ...MEETS]]))).toEqual([4, 4]);
  });

  test("a lock is handed over when its holder releases it", async () => {
    const epoch = (locked, unlocked) => [
      ["Win_lock", ...locked, EventKind.Lock, 0, 0, 1],
      ["Win_unlock", ...unlocked, EventKind.Unlock, 0, 0],
    ];
    // Each holds it for 3 s, and taking or releasing it costs 1 s.
    expect(await endsOf(runOf(epoch([0, 1], [4, 5]), epoch([2, 6], [9, 10])))).toEqual([3, 6]);
  });
});

describe("random programs", () => {
  const seeds = Array.from({ length: 60 }, (_, seed) => seed);
  /** The generator lets only Ssend wait for its receiver. */
  const shortened = (programs) => programs.map((steps) => steps.map((step) => ({ ...step, bytes: 8 })));

  test("end where they do when they run without latency", async () => {
    for (const seed of seeds) {
      const programs = shortened(randomPrograms(seed));
      const { seconds } = await efficiencyOf(runFromPrograms(programs, { plugins }));
      const { idealSeconds } = await efficiencyOf(runFromPrograms(programs, { plugins, latency: 0.05 }));
      expect(idealSeconds).toBeCloseTo(seconds, 7);
    }
  });

  test("never end later than they did, and have factors that multiply", async () => {
    for (const seed of seeds) {
      const run = runFromPrograms(randomPrograms(seed), { plugins, latency: seed % 3 ? 0.02 : 0 });
      const { seconds, recordedSeconds } = await (await run.get(REPLAY))("ideal");
      expect(seconds).toBeLessThanOrEqual(recordedSeconds);
      const efficiency = await efficiencyOf(run, { wholeRun: true });
      expect(efficiency.loadBalance * efficiency.serialization * efficiency.transfer).toBeCloseTo(
        efficiency.parallel,
        9,
      );
      const [brief] = rowsOf(await idealInBrief(run), "efficiency");
      for (const [name, value] of Object.entries(efficiency)) expect(brief[name]).toBeCloseTo(value, 9);
    }
  });

  test("keep their messages when they are written, and do not change when idealized twice", async () => {
    const shapes = async (run) =>
      (await messagesOf(run)).map(({ sender, receiver, bytes }) => [sender, receiver, bytes]);
    for (const seed of seeds) {
      const run = runFromPrograms(randomPrograms(seed), { plugins, latency: 0.02 });
      const written = async (source, write) => {
        await source.analyze(ideal, { write });
        return readRun(write, { host: run.host, plugins });
      };
      const once = await written(run, "once");
      expect(await shapes(once)).toEqual(await shapes(run));
      expect((await efficiencyOf(once)).seconds).toBeCloseTo((await efficiencyOf(run)).idealSeconds, 7);
      expect(await eventsOf(await written(once, "twice"))).toEqual(await eventsOf(once));
    }
  });
});

test("a long run has the same replays when its tables do not fit in memory", async () => {
  // Rank 0 runs thousands of calls ahead of rank 1, whose times rank 2 reads at once.
  const repeated = (...steps) => Array.from({ length: 6000 }, () => steps).flat();
  const programs = [
    [...repeated({ compute: "make", seconds: 0.002 }, { call: "Send", to: 1 }), { call: "Send", to: 1, tag: 1 }],
    [{ call: "Recv", from: 0, tag: 1 }, ...repeated({ call: "Recv", from: 0 }, { call: "Ssend", to: 2 })],
    repeated({ call: "Recv", from: 1 }, { compute: "use", seconds: 0.001 }),
  ];
  const scratch = memoryScratch();
  for (const store of [new Store(), new Store(0, scratch)]) {
    const run = runFromPrograms(programs, { plugins, latency: 0.0005, host: { ...memoryHost(), store } });
    expect((await efficiencyOf(run)).idealSeconds).toBeCloseTo(12 + 6, 6);
    expect(rowsOf(await idealInBrief(run), "efficiency")[0].idealSeconds).toBeCloseTo(12 + 6, 6);
    for (const network of [{}, { latency: "1ms" }]) {
      const result = await run.analyze(predict, { speedUp: "make=2", ...network });
      expect(rowsOf(result, "predictions")[0].gainSeconds).toBeCloseTo(6, 6);
    }
  }
  expect(scratch.bytes()).toBeGreaterThan(0);
});
