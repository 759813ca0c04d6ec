// Compares the engine with its slow twins, through the keys of docs/plugins.md and the analyses' tables alone.
// RANKSCOPE_SEEDS=20 tries twenty times as many programs.
import { COMMUNICATION, CRITICAL_PATH, callPathNamer, PATTERNS, REPLAY, rowsOf, WAIT_STATES } from "@rankscope/core";
import { ideal } from "@rankscope/ideal";
import { causes, waits } from "@rankscope/imbalance";
import { describe, expect, test } from "vitest";
import { criticalPath } from "./critical-path.js";
import { delayCosts } from "./delay.js";
import { idealReplay } from "./ideal.js";
import { match } from "./matching.js";
import { openRecording, SETUPS, TICKS_PER_SECOND } from "./open.js";
import { randomRecording } from "./program.js";
import { sum, Tally } from "./tally.js";
import { completionOf, findWaits, wrongOrder } from "./waits.js";

const LONG = { ranks: [4, 4], operations: [9000, 9000], collectives: 0, shifts: 0, farMessages: 0.002 };
const TANGLED = { nonBlocking: true, subCommunicators: true, halves: 4 };

/**
 * `seeds` programs of each shape are tried, in all comparisons but those of `without`. The efficiencies count as useful
 * a main thread's wait for a worker that is inside MPI, and the twin does not.
 */
const SHAPES = {
  "blocking calls": { seeds: 12 },
  "sub-communicators": { seeds: 12, subCommunicators: true, collectives: 5 },
  "non-blocking calls": { seeds: 12, nonBlocking: true },
  "messages that are received much later": { seeds: 12, ...TANGLED },
  probes: { seeds: 12, probes: true, shifts: 0 },
  "probes for a later receive": {
    seeds: 12,
    ...TANGLED,
    probes: true,
    probesAhead: true,
  },
  "collectives that are left early": { seeds: 12, earlyLeavers: true, collectives: 8 },
  "collectives and tests that hold a rank longer than MPI requires": {
    seeds: 12,
    ...TANGLED,
    holds: true,
    collectives: 8,
  },
  threads: { seeds: 12, parallelRegions: 4 },
  "threads that communicate": {
    seeds: 12,
    ...TANGLED,
    parallelRegions: 6,
    threadsCommunicate: true,
    without: ["the table of efficiencies"],
  },
  "requests that another thread completes": {
    seeds: 12,
    ...TANGLED,
    parallelRegions: 6,
    threadsCommunicate: true,
    threadsHandOver: true,
    without: ["the table of efficiencies"],
  },
  "many ranks": { seeds: 2, ranks: [40, 70], operations: [400, 400], subCommunicators: true },
  "long stretches without a collective": { seeds: 1, ...LONG },
  "enough calls for several slabs of dependences": {
    seeds: 1,
    ...TANGLED,
    ranks: [3, 3],
    operations: [50_000, 50_000],
    messages: 60,
    halves: 30,
    collectives: 1,
    // Among so many calls some tests follow each other like a spin, which the twin of the replay does not know.
    without: ["the critical path", "the tables of waits", "the ideal replay", "the table of efficiencies"],
  },
};

/** The rows of one of the engine's tables, as `{ location, row }`. */
const rowsIn = ({ first, end }) =>
  [...first].flatMap((start, location) =>
    Array.from({ length: end[location] - start }, (_, k) => ({ location, row: start + k })),
  );

const label = ({ location, enter }) => `${location}@${enter}`;

/** The engine's calls by their row, in the twins' terms. */
async function callsIn(run) {
  const { calls } = await run.get(COMMUNICATION);
  const names = callPathNamer(run);
  const callAt = (location, row) => ({
    location,
    enter: calls.enter.get(row),
    leave: calls.leave.get(row),
    path: names(calls.callPath.get(row)).join("/"),
  });
  return new Map(rowsIn(calls).map(({ location, row }) => [row, callAt(location, row)]));
}

function tallyOf(items, name, value) {
  const tally = new Tally();
  for (const item of items) tally.add(name(item), value(item));
  return tally;
}

/** A column of seconds in a result's table, as ticks by name. */
const ticksIn = (result, table, name, column = "seconds") =>
  tallyOf(rowsOf(result, table), name, (row) => row[column] * TICKS_PER_SECOND);
const rankAndPath = ({ rank, callPath }) => `${rank} ${callPath.join("/")}`;

/** The sums agree to a tick, but for differences that add up to `slack`. */
function expectSums(found, expected, what, slack = 0) {
  const differences = [...new Set([...found.keys(), ...expected.keys()])]
    .map((name) => ({ name, engine: found.of(name), twin: expected.of(name) }))
    .filter(({ engine, twin }) => !(Math.abs(engine - twin) < 1));
  if (!(sum(differences, ({ engine, twin }) => Math.abs(engine - twin)) <= slack))
    expect(differences, what).toEqual([]);
}

/** Shows the first few lines that only one side has; a whole diff of thousands would take minutes. */
function expectLines(found, expected, what) {
  const only = (lines, others) => lines.filter((line) => !others.has(line)).slice(0, 5);
  const extra = { engine: only(found, new Set(expected)), twin: only(expected, new Set(found)) };
  expect(extra, what).toEqual({ engine: [], twin: [] });
  expect(found.length, what).toBe(expected.length);
}

const COMPARISONS = {
  async matching(run, matched) {
    const [{ sends, receives }, calls] = [await run.get(COMMUNICATION), await callsIn(run)];
    const line = (send, receive, bytes) => `${label(send)} to ${label(receive)}: ${bytes} bytes`;
    const found = rowsIn(sends).map(({ row }) => {
      const receive = sends.receive.get(row);
      if (receive < 0 || receives.send.get(receive) !== row) return `send ${row} is not its receive's send`;
      return line(calls.get(sends.call.get(row)), calls.get(receives.call.get(receive)), sends.bytes.get(row));
    });
    const expected = matched.messages.map(({ send, receive }) => line(send.start, receive.start, send.bytes));
    expectLines(found, expected, "messages");
  },

  async "wait states"(run, _, twin) {
    const [table, calls] = [await run.get(WAIT_STATES), await callsIn(run)];
    const line = ({ pattern, call, cause, start, ticks }) =>
      `${pattern} in ${label(call)} from ${start} for ${ticks} on ${label(cause)}`;
    const found = rowsIn(table).map(({ row }) => ({
      pattern: PATTERNS[table.pattern.get(row)],
      call: calls.get(table.call.get(row)),
      cause: calls.get(table.cause.get(row)),
      start: table.start.get(row),
      ticks: table.ticks.get(row),
    }));
    expectLines(found.map(line), twin.map(line), "waits");
  },

  async "the tables of waits"(run, matched, twin) {
    const result = await run.analyze(waits);
    const twinBy = (name) => tallyOf(twin, name, ({ ticks }) => ticks);
    const byRank = ticksIn(result, "ranks", ({ rank, pattern }) => `${rank} ${pattern}`);
    expectSums(
      byRank,
      twinBy(({ call, pattern }) => `${call.rank} ${pattern}`),
      "by rank",
    );
    const byPath = ticksIn(result, "callPaths", ({ callPath, pattern }) => `${callPath.join("/")} ${pattern}`);
    expectSums(
      byPath,
      twinBy(({ call, pattern }) => `${call.path} ${pattern}`),
      "by call path",
    );

    // Which of the messages of one MPI_Waitall comes first is open, and with it the split into the two columns.
    const overtaken = (row) => (row.sameSourceSeconds + row.differentSourceSeconds) * TICKS_PER_SECOND;
    const found = tallyOf(rowsOf(result, "wrongOrder"), ({ rank }) => rank, overtaken);
    expectSums(found, wrongOrder(matched, twin), "wrong order");

    const completion = new Tally();
    for (const members of matched.collectives) {
      const [{ operation, start, complete }] = members;
      const kind = { Barrier: "barrier", Allreduce: "nxn", Allgather: "nxn", Alltoall: "nxn" }[operation];
      if (!kind || start !== complete) continue;
      for (const member of members) completion.add(`${member.rank} ${kind}`, completionOf(member, members));
    }
    const columnOf = (kind) => [...ticksIn(result, "completion", ({ rank }) => `${rank} ${kind}`, `${kind}Seconds`)];
    expectSums(new Tally(["barrier", "nxn"].flatMap(columnOf)), completion, "completion");
  },

  async "delay costs"(run, matched, twin) {
    const result = await run.analyze(causes);
    const { direct, indirect, doubtful } = delayCosts(matched, twin);
    const total = (tally) => sum([...tally.values()], (ticks) => ticks);
    direct.add("null (unattributed)", sum(twin, ({ ticks }) => ticks) - total(direct) - total(indirect));
    const slack = 2 * doubtful;
    expectSums(ticksIn(result, "causes", rankAndPath, "directSeconds"), direct, "direct", slack);
    expectSums(ticksIn(result, "causes", rankAndPath, "indirectSeconds"), indirect, "indirect", slack);
  },

  async "the critical path"(run, matched, twin) {
    const { stretches, ticks } = criticalPath(matched, twin);
    const result = await run.analyze(causes);
    expectSums(ticksIn(result, "criticalPathRanks", rankAndPath), ticks, "by rank and call path");
    const path = await run.get(CRITICAL_PATH);
    const found = Array.from(path.location, (location, k) => ({ location, start: path.start[k], end: path.end[k] }));
    const lines = (list) => list.filter(({ start, end }) => end > start).map((stretch) => JSON.stringify(stretch));
    expectLines(lines(found), lines(stretches), "stretches");
  },

  async "the ideal replay"(run, matched) {
    const { enter, leave, ticks } = idealReplay(matched);
    const replay = await (await run.get(REPLAY))("ideal");
    const line = (call) => `${call.path} in ${label(call)} until ${call.leave}`;
    const inOrder = (calls) => calls.toSorted((a, b) => a.leave - b.leave);
    const lines = (calls) => inOrder(calls.filter(({ path }) => path.includes("MPI_"))).map(line);
    const expected = matched.threads
      .flat()
      .map((call) => ({ ...call, enter: enter.get(call), leave: leave.get(call) }));
    expectLines(lines([...(await callsIn(await replay.retimed())).values()]), lines(expected), "replayed calls");
    expect(replay.seconds * TICKS_PER_SECOND).toBeCloseTo(ticks, 0);
  },

  async "the table of efficiencies"(run, matched) {
    const [{ idealSeconds }] = rowsOf(await run.analyze(ideal), "efficiency");
    expect(idealSeconds * TICKS_PER_SECOND).toBeCloseTo(idealReplay(matched).ticks, 0);
  },
};

describe.each(Object.entries(SHAPES))("programs with %s", (_, { seeds, without = [], ...shape }) => {
  const cases = [];
  function caseOf(seed) {
    if (cases[seed]) return cases[seed];
    const recording = randomRecording(seed, shape);
    const matched = match(recording);
    cases[seed] = { recording, matched, twin: findWaits(matched) };
    return cases[seed];
  }

  describe.each(Object.entries(SETUPS))("under %s", (_, setup) => {
    test.for(Object.keys(COMPARISONS))("%s", async (name, { skip }) => {
      if (without.includes(name)) skip();
      for (let seed = 0; seed < seeds * Number(process.env.RANKSCOPE_SEEDS ?? 1); seed++) {
        const { recording, matched, twin } = caseOf(seed);
        await COMPARISONS[name](openRecording(recording, setup), matched, twin).catch((error) => {
          error.message = `Seed ${seed}: ${error.message}`;
          throw error;
        });
      }
    });
  });
});
