import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { COMMUNICATION, isInputError, PROFILE } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { recordPlugin } from "../plugin.js";
import { RecordKind } from "./format.js";

const open = (files, path = "raw") => readRun(path, { host: memoryHost(files), plugins: [recordPlugin] });

/** By call path, its exclusive nanoseconds over all locations. */
async function exclusiveTimes(run) {
  const { id, seconds } = (await run.get(PROFILE)).callPaths;
  const times = {};
  for (const [row, callPath] of id.entries()) {
    const name = run.callTree.names(callPath, run.definitions.regions).join(" > ");
    if (seconds.exclusive[row] > 0) times[name] = (times[name] ?? 0) + Math.round(seconds.exclusive[row] * 1e9);
  }
  return times;
}

function fixture(name) {
  const folder = fileURLToPath(new URL(`../../fixtures/${name}`, import.meta.url));
  const names = fs.readdirSync(folder, { recursive: true }).filter((file) => file !== "ranks");
  return Object.fromEntries(names.map((file) => [`raw/${file}`, fs.readFileSync(`${folder}/${file}`)]));
}

// The first release's recordings of test/record/programs. Every later release must open them, so never renew them.
describe("a recording of format 1", () => {
  const files = fixture("raw-1");

  test("with samples and OpenMP teams gives the times that the first release gave", async () => {
    expect(await exclusiveTimes(await open(fixture("raw-1-sampled")))).toMatchObject({
      "main > !$omp parallel @team.c:15 > !$omp implicit barrier": 789_223_966,
      "main > !$omp parallel @team.c:15 > main > refine": 687_395_298,
      "main > !$omp idle": 62_458_575,
      "main > MPI_Barrier": 82_480_446,
    });
  });

  test("has the program's messages, callers and totals", async () => {
    const run = await open(files);
    const { sends, unmatched } = await run.get(COMMUNICATION);
    expect(unmatched).toEqual({ sends: 0, receives: 0, collectives: 0 });
    const sizes = Array.from({ length: sends.end[3] - sends.first[3] }, (_, row) =>
      sends.bytes.get(sends.first[3] + row),
    );
    expect(sizes).toEqual(Array.from({ length: 20 }, (_, index) => index + 1));
    expect(await exclusiveTimes(run)).toHaveProperty(["main > test_forms > start_pair > MPI_Isend"]);
    expect(run.definitions.regions).toContainEqual({
      name: "start_pair",
      paradigm: "user",
      file: "././calls.c",
      line: 35,
    });
    const [traced, totals] = [await exclusiveTimes(run), await exclusiveTimes(await open(files, "raw/totals.json"))];
    expect(totals.MPI_Alltoallv).toBe(traced["main > collectives > MPI_Alltoallv"]);
  });

  test("keeps the numbers of the kinds of record that it does not hold", () => {
    const { SAMPLE, FORK, TEAM_END, SLEPT, COUNTERS, FILE, RMA, UNLOCK } = RecordKind;
    expect([SAMPLE, FORK, TEAM_END, SLEPT, COUNTERS, FILE, RMA, UNLOCK]).toEqual([8, 9, 12, 15, 17, 29, 30, 32]);
  });

  test("says what it lacks", async () => {
    const without = (pattern) => Object.fromEntries(Object.entries(files).filter(([name]) => !pattern.test(name)));
    const codes = async (changed) => {
      const run = await open(changed);
      await run.get(COMMUNICATION);
      return run.warnings.map(({ code }) => code);
    };
    expect(await codes(without(/ranks\/2\./))).toContain("recording-lacks-ranks");
    expect(await codes(without(/names/))).toContain("recording-lacks-names");
    expect(await codes(without(/1\.0\.events/))).toContain("incomplete-events");
    const events = "raw/ranks/1.0.events";
    for (const length of [0, 500, 501, 502, 503]) {
      expect(await codes({ ...files, [events]: files[events].subarray(0, length) })).toContain("incomplete-events");
    }
  });

  test("is refused if it claims a later format", async () => {
    const later = `${files["raw/trace.json"]}`.replace('"version":1', '"version":99');
    await expect(open({ ...files, "raw/trace.json": later })).rejects.toThrow("newer than this rankscope");
  });
});

// long.c on two ranks of two threads, for 400 steps, with --max-size 100KiB.
describe("a recording of format 2, in windows", () => {
  const files = fixture("raw-2");

  test("keeps only what has its partners, and counts every call in its totals", async () => {
    const run = await open(files);
    const { sends, unmatched } = await run.get(COMMUNICATION);
    expect(unmatched).toEqual({ sends: 0, receives: 0, collectives: 0 });
    expect(sends.end[0] - sends.first[0]).toBeGreaterThan(0);
    expect(run.warnings.map(({ code }) => code)).toEqual(["recording-windows"]);
    const totals = await open(files, "raw/totals.json");
    const { id, calls } = (await totals.get(PROFILE)).callPaths;
    const isReduction = (row) =>
      totals.callTree.names(id[row], totals.definitions.regions).join() === "main,MPI_Allreduce";
    expect(Array.from(calls).filter((_, row) => isReduction(row))).toEqual([400, 400]);
  });
});

describe.each(["raw-1", "raw-2"])("%s", (name) => {
  const files = fixture(name);

  test("opens or is refused in the user's terms, whatever bytes are changed", async () => {
    const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 8 });
    const property = fc.asyncProperty(fc.constantFrom(...Object.keys(files)), changes, async (file, edits) => {
      const bytes = Uint8Array.from(files[file]);
      for (const [at, value] of edits) bytes[at % bytes.length] = value;
      const changed = { ...files, [file]: bytes };
      const outcome = await open(changed, /profile|totals/.test(file) ? "raw/totals.json" : "raw")
        .then((run) => run.get(run.trace ? COMMUNICATION : PROFILE))
        .catch((error) => error);
      expect(outcome instanceof Error && !isInputError(outcome), outcome.stack).toBe(false);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const call = (gap, stack) => [["STACK", stack], ["CALL", gap, 0], ["RETURN", 0], ["LEAVE"]];

/** The sites of `STACKS`, from 1: each is its caller's site, a function and a line in it. */
const STACKS = [
  [0, "main", 1],
  [1, "step", 10],
  [1, "step", 20],
  [1, "step", 15],
  [4, "slow", 30],
  [4, "quick", 40],
];
const [FIRST_CALL, SECOND_CALL, SLOW, QUICK] = [2, 3, 5, 6];

function recording(ranks, sample = false) {
  const names = Object.fromEntries(STACKS.map(([, name, line], at) => [at, [[name, "app.c", line]]]));
  const files = {
    "raw/trace.json": JSON.stringify({
      format: "rankscope-raw",
      version: 1,
      level: "callpath",
      sample,
      calls: ["MPI_Barrier"],
    }),
    "raw/names.json": JSON.stringify({ "1 1 /app": names }),
  };
  for (const [rank, { records, definitions = "" }] of ranks.entries()) {
    const sites = STACKS.map(([parent], at) => `site frame ${parent} ${at}\n`).join("");
    files[`raw/ranks/${rank}.defs`] = `rank ${rank} ${ranks.length} 0\nobject 0 ff 0 1 1 /app\n${sites}${definitions}`;
    files[`raw/ranks/${rank}.status`] = "finalized\ntotal 0 0 1 1\nend\n";
    const bytes = [["ON", 0], ...records].flatMap(([kind, ...fields]) => [RecordKind[kind], ...fields.flatMap(varint)]);
    files[`raw/ranks/${rank}.0.events`] = Uint8Array.from(bytes);
  }
  return open(files);
}

const MS = 1e6;

test("a clock that is ahead and drifts is brought onto rank 0's", async () => {
  // Rank 0's time is 5 ms more at 10 ms, and 7 ms more at 110 ms: so 4.8 ms at the start, and 6 ms at 60 ms.
  const definitions = `clock ${10 * MS} ${5 * MS}\nclock ${110 * MS} ${7 * MS}\n`;
  const run = await recording([{ records: [] }, { records: [["TIME", 60 * MS]], definitions }]);
  expect((await run.get(EXTENTS)).locations[1]).toMatchObject({ start: 4.8 * MS, end: 66 * MS });
});

describe("the time between two calls", () => {
  test("stays in their function on the way forward, and goes to main where a loop jumps back", async () => {
    const records = [...call(0, FIRST_CALL), ...call(3 * MS, SECOND_CALL), ...call(5 * MS, FIRST_CALL)];
    expect(await exclusiveTimes(await recording([{ records }]))).toEqual({ "main > step": 3 * MS, main: 5 * MS });
  });

  test("is shared by the samples in it, and what was slept is no sample's", async () => {
    const samples = [SLOW, SLOW, SLOW, QUICK].map((site) => ["SAMPLE", MS, site, MS]);
    const records = [...call(0, FIRST_CALL), ...samples, ["SLEPT"], ...call(20 * MS, SECOND_CALL)];
    expect(await exclusiveTimes(await recording([{ records }], true))).toEqual({
      "main > step > slow": 3 * MS,
      "main > step > quick": MS,
      "main > step": 20 * MS,
    });
  });

  test.each([0.3, 1.5, 2.6])("is split without bias when it lasts %f sampling periods", async (periods) => {
    // Each gap is slow for 80% and then quick. The period does not divide it, so the samples wander.
    const [period, gap] = [MS + 7919, periods * MS];
    const records = call(0, FIRST_CALL);
    for (let start = 0, next = period, last = 0; start < 2000 * gap; start += gap) {
      for (; next < start + gap; next += period) {
        records.push(["SAMPLE", next - last, next - start < 0.8 * gap ? SLOW : QUICK, period]);
        last = next;
      }
      records.push(...call(start + gap - last, FIRST_CALL));
      last = start + gap;
    }
    const times = await exclusiveTimes(await recording([{ records }], true));
    expect(times["main > step > quick"] / (2000 * gap)).toBeCloseTo(0.2, 1.5);
    expect(times["main > step > slow"] / (2000 * gap)).toBeCloseTo(0.8, 1.5);
  });
});
