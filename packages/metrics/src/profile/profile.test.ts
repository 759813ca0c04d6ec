import { rowsOf } from "@rankscope/core";
import { runFromDiagram, runFromPrograms, TraceBuilder } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { profile } from "../analyses.js";
import { timeBreakdown } from "../breakdown.js";

const byName = (rows, column = "region") => Object.fromEntries(rows.map((row) => [String(row[column]), row]));

const twoRanks = () =>
  runFromDiagram(`
    rank 0  (ffff..SS..BB)  to 1
    rank 1  (..RRRRRRR.BB)  from 0
  `);

test("the breakdown puts every second in one class", async () => {
  const { classes, seconds, mpiFraction } = await timeBreakdown(twoRanks());
  const { computation, pointToPoint, collective, initFinalize } = byName(classes, "name");
  expect([...computation.byRank]).toEqual([8, 3]);
  expect([pointToPoint.seconds, collective.seconds, initFinalize.seconds]).toEqual([9, 4, 4]);
  expect([seconds, mpiFraction]).toEqual([28, 17 / 28]);
});

test("a rank that never calls a region counts as zero in its minimum and mean", async () => {
  const result = await twoRanks().analyze(profile);
  expect(byName(rowsOf(result, "regions")).f).toMatchObject({
    calls: 1,
    minSeconds: 0,
    meanSeconds: 2,
    maxSeconds: 4,
    maxRank: 0,
  });
  expect(rowsOf(result, "callPaths")[0]).toMatchObject({
    callPath: ["main"],
    inclusiveSeconds: 28,
    exclusiveSeconds: 7,
  });
});

test("narrowing to a rank leaves the others out of the mean", async () => {
  const result = await twoRanks()
    .narrow({ ranks: [1] })
    .analyze(profile);
  expect(byName(rowsOf(result, "regions")).MPI_Recv).toMatchObject({ minSeconds: 7, meanSeconds: 7, maxRank: 1 });
});

test("recursion is not counted twice", async () => {
  const inner = { region: "f", steps: [{ compute: "g", seconds: 2 }] };
  const result = await runFromPrograms([[{ region: "f", steps: [{ compute: "g", seconds: 1 }, inner] }]]).analyze(
    profile,
  );
  expect(byName(rowsOf(result, "regions")).f).toMatchObject({ calls: 2, inclusiveSeconds: 3 });
});

test("an MPI call inside another counts for the outer one", async () => {
  const trace = new TraceBuilder(1);
  trace.enter(0, 0, "MPI_Allreduce");
  trace.enter(0, 1, "MPI_Send");
  trace.leave(0, 4, "MPI_Send");
  trace.leave(0, 5, "MPI_Allreduce");
  const result = await trace.finish().analyze(profile);
  expect(rowsOf(result, "breakdown")).toMatchObject([{ class: "MPI collective", seconds: 5 }]);
  expect(rowsOf(result, "mpiFunctions")).toMatchObject([{ region: "MPI_Allreduce", calls: 1, seconds: 5 }]);
  const shown = rowsOf({ tables: result.tables.map((table) => table.display ?? table) }, "regions");
  expect(shown).toMatchObject([{ region: "MPI (all functions)", calls: 1, inclusiveSeconds: 5, exclusiveSeconds: 5 }]);
});

test("a very deep call path is named by its two ends", async () => {
  const trace = new TraceBuilder(1);
  for (let depth = 0; depth < 1000; depth++) trace.enter(0, depth, "f");
  for (let depth = 0; depth < 1000; depth++) trace.leave(0, 1000 + depth, "f");
  const { callPath } = rowsOf(await trace.finish().analyze(profile), "callPaths").at(-1);
  expect([callPath.length, callPath[128]]).toEqual([257, "(744 more)"]);
});
