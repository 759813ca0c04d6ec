import { REPLAY, rowsOf } from "@rankscope/core";
import { randomPrograms, runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { metricsPlugin } from "../../../metrics/src/plugin.js";
import { idealPlugin, predict } from "../plugin.js";
import { remedyGain } from "./remedy-gain.js";

const plugins = [idealPlugin, metricsPlugin];
const gainOf = async (run, kind, ...callPath) => remedyGain(run, { kind, callPath: ["main", ...callPath] });
const predicted = async (run, options) => rowsOf(await run.analyze(predict, options), "predictions")[0];
const secondsOf = async (run) => (await (await run.get(REPLAY))("ideal")).recordedSeconds;

describe("balancing", () => {
  test("gains the slowest rank's excess over the mean", async () => {
    const run = runFromDiagram("rank 0 (ffffffB)\nrank 1 (ffBBBBB)", { plugins });
    expect(await gainOf(run, "balance", "f")).toBe(2);
    expect(await predicted(run, { balance: "f" })).toMatchObject({ seconds: 5, gainSeconds: 2 });
    // In a simulation too, the barrier's second is paid once, though both ranks now wait for a message in it.
    expect(await predicted(run, { balance: "f", latency: 1 })).toMatchObject({ seconds: 5, gainSeconds: 2 });
  });

  test("a remedy's replay is shorter by its gain", async () => {
    const replay = await runFromDiagram("rank 0 (ffffffB)\nrank 1 (ffBBBBB)", { plugins }).get(REPLAY);
    const remedy = { kind: "balance", callPath: ["main", "f"] };
    expect(await replay({ remedy })).toMatchObject({ recordedSeconds: 7, seconds: 5 });
  });

  test("gains nothing where another region makes up for it", async () => {
    expect(await gainOf(runFromDiagram("rank 0 (ffffggB)\nrank 1 (ffggggB)", { plugins }), "balance", "f")).toBe(0);
  });

  test("evens out each step, also when the totals are even", async () => {
    const run = runFromDiagram("rank 0 (fffBfBBB)\nrank 1 (fBBBfffB)", { plugins });
    expect(await gainOf(run, "balance", "f")).toBe(2);
  });

  test("gives work to a rank that had none", async () => {
    expect(await gainOf(runFromDiagram("rank 0 (ffffB)\nrank 1 (BBBBB)", { plugins }), "balance", "f")).toBe(2);
  });
});

test("a speed-up counts only as far as the critical path goes", async () => {
  const run = runFromDiagram("rank 0 (ffffffB)\nrank 1 (ggggBBB)", { plugins });
  expect((await predicted(run, { speedUp: "f=3" })).seconds).toBe(5);
  expect((await predicted(run, { speedUp: ["f=3", "g=4"] })).seconds).toBeCloseTo(3, 9);
  await expect(predicted(run, { speedUp: "MPI_Barrier=2" })).rejects.toThrow("is an MPI call");
  await expect(predicted(run, { speedUp: "h=2" })).rejects.toThrow('no region "h"');
});

test("a non-blocking exchange breaks a chain", async () => {
  const programs = Array.from({ length: 6 }, (_, rank) => {
    const peers = [rank - 1, rank + 1].filter((peer) => peer >= 0 && peer < 6);
    return [{ region: "halo", steps: peers.map((peer) => ({ call: "Sendrecv", to: peer, from: peer })) }];
  });
  // Each rank waits for the one below it: 5 latencies in all, where one would do.
  const run = runFromPrograms(programs, { plugins, latency: 1, ranksPerNode: 1 });
  expect(await secondsOf(run)).toBe(5);
  expect((await predicted(run, { nonBlocking: "halo", recordedOn: "1s,inf" })).seconds).toBeCloseTo(1, 6);
  expect(await gainOf(run, "non-blocking", "halo")).toBe(4);
});

test("so does one that lies across the edge of a block of calls, in each of many steps", async () => {
  const programs = Array.from({ length: 6 }, (_, rank) => {
    const peers = [rank - 1, rank + 1].filter((peer) => peer >= 0 && peer < 6);
    const halo = { region: "halo", steps: peers.map((peer) => ({ call: "Sendrecv", to: peer, from: peer })) };
    return Array.from({ length: 4200 }, () => [halo, { collective: "Barrier" }]).flat();
  });
  const run = runFromPrograms(programs, { plugins, latency: 1, ranksPerNode: 1 });
  expect(await gainOf(run, "non-blocking", "halo")).toBe(4 * 4200);
});

test("removing barriers gains what the program without them does", async () => {
  for (let seed = 0; seed < 40; seed++) {
    const programs = randomPrograms(seed);
    const without = programs.map((steps) => steps.filter(({ collective }) => collective !== "Barrier"));
    const short = (steps) => steps.map((step) => ({ ...step, bytes: 8 }));
    const [run, changed] = [programs, without].map((all) => runFromPrograms(all.map(short), { plugins }));
    const gain = (await gainOf(run, "remove", "MPI_Barrier")) ?? 0;
    expect(gain).toBeCloseTo((await secondsOf(run)) - (await secondsOf(changed)), 7);
  }
});

describe("a gain counts in its own part of the run", () => {
  /** One region holds 2 s of start-up on rank 0, and 20 steps in which rank 1 is 20 ms behind. */
  const programs = [0, 1].map((rank) => [
    { compute: "work", seconds: rank === 0 ? 2 : 0 },
    { collective: "Bcast" },
    ...Array.from({ length: 20 }, () => ({
      region: "step",
      steps: [{ compute: "move", seconds: rank === 1 ? 0.03 : 0.01 }, { collective: "Allreduce" }],
    })),
  ]);
  const run = runFromPrograms(programs, { plugins });

  test.each([
    [{}, undefined, 1 + 0.2],
    [{}, "start-up", 1],
    [{}, "steady", 0.2],
    [{}, "shutdown", 0],
    [{ steps: [5, 10] }, "steady", 0.06],
    [{ from: 2.3 }, "steady", 0.1],
    [{ to: 2.3 }, "steady", 1 + 0.1],
  ])("%o, %s", async (selection, part, gain) => {
    expect(await remedyGain(run.narrow(selection), { kind: "balance", callPath: ["main"] }, part)).toBeCloseTo(gain, 6);
  });
});

describe("with production steps", () => {
  /** 2 s of start-up, then 20 steps of 30 ms, which would take 20 ms in balance. */
  const programs = [0, 1].map((rank) => [
    { compute: "read", seconds: rank === 0 ? 2 : 0 },
    { collective: "Bcast" },
    ...Array.from({ length: 20 }, () => ({
      region: "step",
      steps: [{ compute: "move", seconds: rank === 1 ? 0.03 : 0.01 }, { collective: "Allreduce" }],
    })),
  ]);
  const run = runFromPrograms(programs, { plugins, settings: { productionSteps: 1000 } });

  test("the steps count that often, and the start-up once", async () => {
    expect((await predicted(run, {})).seconds).toBeCloseTo(2 + 30, 3);
    expect((await run.analyze(predict)).verdict).toBe(
      "With 1,000 steps the run would take 32.0 s at the recorded pace.",
    );
    await expect(predicted(run.narrow({ ranks: [0] }), {})).rejects.toThrow("predicts the whole job");
    expect((await predicted(run, { balance: "move" })).seconds).toBeCloseTo(2 + 20, 3);
    expect((await predicted(run.narrow({ steps: [5, 9] }), { balance: "move" })).seconds).toBeCloseTo(2 + 20, 3);
  });

  test("so do the gains of remedies", async () => {
    expect(await gainOf(run, "balance", "step", "move")).toBeCloseTo(10, 6);
    expect(await gainOf(run, "balance", "read")).toBeCloseTo(1, 6);
  });
});
