import { COMMUNICATION, EventKind, PROFILE, rowsOf } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { memoryHost, randomPrograms, runFromPrograms, seededRandom, TraceBuilder } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { formatsPlugin } from "@rankscope/formats";
import { openRun } from "@rankscope/formats/node";
import { imbalancePlugin, waits } from "@rankscope/imbalance";
import { describe, expect, test } from "vitest";
import { needs, sample, shared, sharedFiles } from "./support.js";

const plugins = [formatsPlugin, imbalancePlugin];
/** More seeds for a longer run, which also prints each trace's largest error. */
const SEEDS = Number(process.env.RANKSCOPE_CLOCK_SEEDS ?? 2);

/** The run as a recorder with bad clocks would have written it. `error(rank, seconds)` is in seconds. */
async function skewed(run, error, settings = {}, knots = 2) {
  const { start, end } = await run.get(EXTENTS);
  const original = Float64Array.from({ length: knots }, (_, k) => start + ((end - start) * k) / (knots - 1));
  const retimed = await run.retimed((location) => {
    const { rank } = run.definitions.locations[location];
    const ticks = (time) => error(rank, (time - start) / run.ticksPerSecond) * run.ticksPerSecond;
    return { original, mapped: original.map((time) => time + ticks(time)), byCall: false };
  });
  const host = memoryHost();
  await formatsPlugin.exporters.find(({ name }) => name === "otf2").write(retimed, "skewed", host.outputs);
  return readRun("skewed", { host, plugins, settings });
}

/** Offsets of up to 5 ms either way, and drifts of 50 ppm either way. */
function badClocks(seed, ranks) {
  const random = seededRandom(seed);
  const clocks = Array.from({ length: ranks }, () => [(random() - 0.5) * 0.01, random() < 0.5 ? -50e-6 : 50e-6]);
  return (rank, seconds) => clocks[rank][0] + clocks[rank][1] * seconds;
}

async function backwardMessages(run) {
  const { sends, receives } = await run.get(COMMUNICATION);
  let count = 0;
  for (const [location, first] of receives.first.entries()) {
    for (let row = first; row < receives.end[location]; row++) {
      const send = receives.send.get(row);
      count += Number(send >= 0 && receives.time.get(row) < sends.time.get(send));
    }
  }
  return count;
}

const waiting = async (run) =>
  rowsOf(await run.analyze(waits), "patterns").reduce((sum, { seconds }) => sum + seconds, 0);
const clockWarning = (run) => run.warnings.find(({ code }) => code === "clock-violations")?.message;
const open = (path) => openRun(path, { jobs: 1, plugins });

/** The error of total waiting after correction, as a share of what is allowed: 5%, or 1% of ranks × run time. */
async function errorShare(truth, run) {
  const { start, end } = await truth.get(EXTENTS);
  const expected = await waiting(truth);
  const allowed = Math.max(0.05 * expected, (0.01 * truth.definitions.ranks * (end - start)) / truth.ticksPerSecond);
  return Math.abs((await waiting(run)) - expected) / allowed;
}

function oneMessage(settings) {
  const trace = new TraceBuilder(2, { plugins, settings, ranksPerNode: 1 });
  for (const rank of [0, 1]) trace.enter(rank, 0, "main");
  trace.enter(0, 100e-6, "MPI_Send");
  trace.add(0, EventKind.Send, 100e-6, 0, 1, 0, 8);
  trace.leave(0, 101e-6, "MPI_Send");
  trace.enter(1, 80e-6, "MPI_Recv");
  trace.add(1, EventKind.Recv, 90e-6, 0, 0, 0, 8);
  trace.leave(1, 90e-6, "MPI_Recv");
  for (const rank of [0, 1]) trace.leave(rank, 200e-6, "main");
  return trace.finish();
}

describe("a message that is sent at 100 µs and received from 80 to 90 µs", () => {
  test("is matched and reported, and is a late sender of 10 µs without correction", async () => {
    const run = oneMessage({ correctClocks: false });
    expect(rowsOf(await run.analyze(waits), "patterns")[0]).toMatchObject({
      pattern: "late-sender",
      seconds: expect.closeTo(10e-6, 12),
    });
    expect(await backwardMessages(run)).toBe(1);
    expect(clockWarning(run)).toMatch(/^1 clock violation: .* by up to 10.0 µs\. Clocks were not corrected/);
  });

  test("is corrected by little more than 10 µs, and the receive keeps its length", async () => {
    const run = oneMessage();
    const { calls, sends, receives } = await run.get(COMMUNICATION);
    const receive = receives.first[1];
    const delay = receives.time.get(receive) - sends.time.get(0);
    expect(delay).toBeGreaterThanOrEqual(0);
    expect(delay).toBeLessThan(2000);
    expect(calls.leave.get(calls.first[1]) - calls.enter.get(calls.first[1])).toBeCloseTo(10_000, -1);
  });

  test("is refused by --strict", async () => {
    await expect(oneMessage({ strict: true }).analyze(waits)).rejects.toThrow(/--strict.*1 clock violation/);
  });

  test("moves what was computed before the clocks were checked", async () => {
    const run = oneMessage();
    const starts = async () => (await run.get(EXTENTS)).locations.map(({ start }) => start);
    expect(await starts()).toEqual([0, 0]);
    const [communication, [first, second]] = await Promise.all([run.get(COMMUNICATION), starts()]);
    expect(second - first).toBeGreaterThan(9999);
    expect([...communication.locationStart]).toEqual([first, second]);
  });
});

test("a consistent trace is left untouched", async () => {
  const [checked, raw] = [await open(sample), await open(sample)];
  await checked.get(COMMUNICATION);
  expect(await checked.get(EXTENTS)).toEqual(await raw.get(EXTENTS));
  expect(checked.warnings).toEqual([]);
});

test("a time window lies on the corrected clocks", async () => {
  const truth = await open(sample);
  const run = await skewed(truth, (rank) => (rank === 3 ? 100 : 0));
  const seconds = async (one) => {
    const { callPaths } = await one.narrow({ from: 0.3, to: 0.31, ranks: [3] }).get(PROFILE);
    return callPaths.seconds.exclusive.reduce((sum, time) => sum + time, 0);
  };
  expect(await seconds(run)).toBeCloseTo(0.01, 6);
});

test("the ranks of a node keep their common clock", async () => {
  const truth = runFromPrograms(
    [0, 1, 2, 3].map((rank) => [{ compute: "work", seconds: 0.001 * rank }, { collective: "Allreduce" }]),
    { ranksPerNode: 2, latency: 1e-6 },
  );
  const { locationStart } = await (await skewed(truth, (rank) => (rank < 2 ? 0 : 7))).get(COMMUNICATION);
  expect([locationStart[1], locationStart[3]]).toEqual([locationStart[0], locationStart[2]]);
  expect(Math.abs(locationStart[2] - locationStart[0])).toBeLessThan(1000);
});

test("clocks that wander are put in order, and waiting stays true", async () => {
  const truth = await open(sample);
  const run = await skewed(truth, (rank, seconds) => 1e-4 * Math.sin(rank + seconds * 15), {}, 100);
  expect(await backwardMessages(run)).toBe(0);
  expect(clockWarning(run)).toMatch(/events were then delayed by up to \d+ µs/);
  expect(await errorShare(truth, run)).toBeLessThan(1);
});

test("random programs on bad clocks end up in order", async () => {
  for (let seed = 0; seed < 20 * SEEDS; seed++) {
    const truth = runFromPrograms(randomPrograms(seed), { latency: seed % 2 ? 0 : 2e-6, ranksPerNode: 1, plugins });
    const linear = badClocks(seed, truth.definitions.ranks);
    const run = await skewed(truth, (rank, time) => linear(rank, time) + 1e-3 * Math.sin(rank + time), {}, 50);
    expect.soft(await backwardMessages(run), `seed ${seed}`).toBe(0);
    expect.soft(clockWarning(run) ?? "", `seed ${seed}`).not.toMatch(/remain|No clock/);
  }
});

test("receives that no clock can explain leave the times alone", async () => {
  const trace = new TraceBuilder(2, { plugins });
  for (const rank of [0, 1]) {
    trace.add(rank, EventKind.Recv, 1, 0, 1 - rank, 0, 8);
    trace.add(rank, EventKind.Send, 2, 0, 1 - rank, 0, 8);
  }
  const run = trace.finish();
  expect(await run.get(COMMUNICATION)).toMatchObject({ start: 1e9, end: 2e9 });
  expect(clockWarning(run)).toMatch(/^2 clock violations.*No clock explains that/);
});

describe.runIf(needs("shared"))("with offsets of ±5 ms and drifts of ±50 ppm, waiting stays true", () => {
  const traces = [
    ...sharedFiles("simulated", /\.otf2$/),
    ...sharedFiles("recorded", /(amr-8|melt-4|wavefront-9|hybrid-2|patterns-4)\/traces\.otf2$/),
    ...sharedFiles("corpus", /(multinode|4x4-long|sst-collectives)\/traces\.otf2$/),
  ];
  test.each(traces)("%s", async (file) => {
    const truth = await open(shared(file));
    const shares = [];
    for (let seed = 0; seed < SEEDS; seed++) {
      const run = await skewed(truth, badClocks(seed, truth.definitions.ranks));
      expect(await backwardMessages(run)).toBe(0);
      shares.push(await errorShare(truth, run));
    }
    if (SEEDS > 2) console.log(`${file}: at most ${Math.max(...shares).toFixed(3)} of the allowed error`);
    expect(Math.max(...shares)).toBeLessThan(1);
  });
});
