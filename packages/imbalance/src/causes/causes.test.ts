import { COMMUNICATION, CRITICAL_PATH, callPathNamer, DELAY_COSTS, rowsOf } from "@rankscope/core";
import { randomPrograms, runFromDiagram, runFromPrograms, TraceBuilder } from "@rankscope/core/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { causes, imbalancePlugin, waits } from "../index.js";

const options = { plugins: [imbalancePlugin], regions: { f: "foo", g: "goo" } };
const costs = (result) =>
  rowsOf(result, "causes").map((row) => [row.callPath.at(-1), row.rank, row.directSeconds, row.indirectSeconds]);
const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);

describe("delay costs", () => {
  // Rank 1 waits 4 s for foo on rank 0, and only because of that rank 2 waits 3 s for rank 1.
  const relay = () =>
    runFromPrograms(
      [
        [{ collective: "Barrier" }, { compute: "foo", seconds: 5 }, { call: "Send", to: 1 }],
        [{ collective: "Barrier" }, { compute: "foo", seconds: 1 }, { call: "Recv", from: 0 }, { call: "Send", to: 2 }],
        [{ collective: "Barrier" }, { compute: "foo", seconds: 2 }, { call: "Recv", from: 1 }],
      ],
      options,
    );

  test("waiting that is passed on is charged to the work that began it", async () => {
    expect(costs(await relay().analyze(causes))).toEqual([["foo", 0, 4, 3]]);
  });

  test("waiting in the MPI_Sendrecv at which two ranks met is no work of that call", async () => {
    // Rank 1 sends at once, and then waits 4 s for foo. That makes its next send 4 s late for rank 2.
    const run = runFromDiagram(
      `rank 0  BffffffS........  to 1
       rank 1  BggXXXXXgS......  to 2 from 0, to 2
       rank 2  BRRRgRRRRR......  from 1, from 1`,
      options,
    );
    const charged = costs(await run.analyze(causes)).filter(([, rank]) => rank === 0);
    expect(charged).toEqual([["foo", 0, 4, 4]]);
  });

  test("a plugin gets them by their key", async () => {
    const run = relay();
    const [cost, ...others] = await run.get(DELAY_COSTS);
    expect([cost, others]).toMatchObject([{ rank: 0, directSeconds: 4, indirectSeconds: 3 }, []]);
    expect(callPathNamer(run)(cost.callPath)).toEqual(["main", "foo"]);
  });

  test("the critical path's imbalance is its time less the mean over ranks", async () => {
    expect(rowsOf(await relay().analyze(causes), "criticalPath")).toEqual([
      { callPath: ["main", "foo"], seconds: 5, imbalanceSeconds: expect.closeTo(5 - 8 / 3) },
    ]);
  });

  test.each([10, 200, 5000])("among %i call paths, the one with extra work is charged in every step", async (count) => {
    const step = (rank) => [
      ...Array.from({ length: count }, (_, k) => ({
        compute: `f${k}`,
        seconds: rank === 1 && k === count - 3 ? 3 : 1,
      })),
      rank === 0 ? { call: "Recv", from: 1 } : { call: "Send", to: 0 },
    ];
    const programs = [0, 1].map((rank) => [...step(rank), ...step(rank), ...step(rank)]);
    expect(costs(await runFromPrograms(programs, options).analyze(causes))).toEqual([[`f${count - 3}`, 1, 6, 0]]);
  });

  test("a wait that ends before its cause begins is still measured from its own call", async () => {
    // Rank 0's wait of 3 s is due only at 12 s. By then it has run goo, which must not count against rank 1's.
    const run = runFromDiagram(
      `rank 0  .RRRggggSS......  from 1, to 2
       rank 1  .ffffffgggggSS..  to 0
       rank 2  .RRRRRRRRRR.....  from 0`,
      { ...options, settings: { correctClocks: false } },
    );
    const ofRankOne = costs(await run.analyze(causes)).filter(([, rank]) => rank === 1);
    expect(ofRankOne.map(([name, , direct]) => [name, direct])).toEqual([
      ["foo", expect.closeTo((3 * 6) / 11)],
      ["goo", expect.closeTo((3 * 5) / 11)],
    ]);
  });

  test("no call path is blamed for a rank that starts late", async () => {
    const trace = new TraceBuilder(2, options);
    for (const [rank, start, arrival] of [
      [0, 0, 1],
      [1, 7, 10],
    ]) {
      trace.enter(rank, start, "main");
      trace.collective(rank, [arrival, 11], "Barrier", {});
      trace.leave(rank, 11, "main");
    }
    // Of 9 s of waiting, 7 s pass before rank 1 starts.
    expect(costs(await trace.finish().analyze(causes)).map(([name, , direct]) => [name, direct])).toEqual([
      ["(unattributed)", 7],
      ["main", 2],
    ]);
  });

  test("a wait is shared among call paths by their extra time", async () => {
    const run = runFromDiagram(
      `rank 0  (ffffggggggB)
       rank 1  (fffgggBBBBB)`,
      options,
    );
    expect(costs(await run.analyze(causes))).toEqual([
      ["goo", 0, 3, 0],
      ["foo", 0, 1, 0],
    ]);
  });

  test("work before the last synchronisation is not blamed again", async () => {
    const run = runFromDiagram(
      `rank 0  (ffffBgggA)
       rank 1  (fBBBBgAAA)`,
      options,
    );
    expect(costs(await run.analyze(causes))).toEqual([
      ["foo", 0, 3, 0],
      ["goo", 0, 2, 0],
    ]);
  });

  test("narrowing to a rank keeps the causes of its waiting, wherever they lie", async () => {
    const result = await relay()
      .narrow({ ranks: [2] })
      .analyze(causes);
    expect(costs(result)).toEqual([["foo", 0, 0, 3]]);
  });
});

describe("for any program that does not deadlock", () => {
  const forAll = (check) =>
    fc.assert(
      fc.asyncProperty(fc.nat(1e6), fc.constantFrom(0, 0.002), (seed, latency) =>
        check(runFromPrograms(randomPrograms(seed), { ...options, latency })),
      ),
      { seed: 7, numRuns: 80 },
    );

  test("the costs add up to the waiting, and next to nothing is left unattributed", () =>
    forAll(async (run) => {
      const waiting = sum(rowsOf(await run.analyze(waits), "patterns"), (row) => row.seconds);
      const rows = rowsOf(await run.analyze(causes), "causes");
      const cost = (row) => row.directSeconds + row.indirectSeconds;
      expect(sum(rows, cost)).toBeCloseTo(waiting, 6);
      expect(sum(rows, (row) => (row.rank === null ? cost(row) : 0))).toBeLessThanOrEqual(waiting * 0.01);
    }));

  test("the critical path has no gap from MPI_Init to the last MPI_Finalize", () =>
    forAll(async (run) => {
      const { calls, init, finalize } = await run.get(COMMUNICATION);
      const path = await run.get(CRITICAL_PATH);
      const end = Math.max(...Array.from(finalize, (call) => calls.enter.get(call)));
      expect(path.start[0]).toBe(calls.enter.get(init[path.location[0]]));
      expect(path.start.subarray(1)).toEqual(path.end.subarray(0, -1));
      expect(path.end.at(-1)).toBe(end);
      const rows = rowsOf(await run.analyze(causes), "criticalPath");
      expect(sum(rows, (row) => row.seconds)).toBeCloseTo((end - path.start[0]) / run.ticksPerSecond, 6);
    }));
});
