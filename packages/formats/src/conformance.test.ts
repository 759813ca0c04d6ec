// What every reader owes the rest of the program, checked on every sample that one of them recognises.
import fs from "node:fs";
import path from "node:path";
import { isInputError, PROFILE, ROOT } from "@rankscope/core";
import { CALL_PATH_DETAIL, EXTENTS, isMpiName } from "@rankscope/core/internal";
import { diskFiles } from "@rankscope/core/node";
import { memoryHost } from "@rankscope/core/testing";
import { findRuns, readRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { needs, sample, shared } from "../../../test/support.js";
import { regionNamed } from "./names.js";
import { openRun } from "./node/index.js";
import { formatsPlugin } from "./plugin.js";
import { callPathTotals, regionTotals } from "./profiles/testing.js";

/** The reader that each of the corpus's folders is for. The others hold tables, or formats that we do not read. */
const READERS = {
  otf2: "otf2",
  tau: "tau",
  cubex: "cube",
  mpip: "mpip",
  mpitrace: "mpitrace",
  paraver: "paraver",
  chrome: "chrome",
};

const open = (input) => openRun(input, { jobs: 1 });
const sum = (values) => values.reduce((total, value) => total + value, 0);

function expectSoundDefinitions({ definitions: { ranks, locations, regions, system, counters }, callTree }) {
  const rankOfEach = locations.map(({ rank }) => rank);
  expect(rankOfEach).toEqual(rankOfEach.toSorted((a, b) => a - b));
  expect([...new Set(rankOfEach)]).toEqual([...Array(ranks).keys()]);
  expect(system.nodeOfRank).toHaveLength(ranks);
  expect(system.nodeOfRank.every((node) => node >= -1 && node < system.nodes.length)).toBe(true);
  for (const list of [regions, counters]) expect(new Set(list.map(({ name }) => name)).size).toBe(list.length);
  const isUntidy = ({ name, paradigm }) =>
    name !== name.trim() ||
    name.includes("[{") ||
    (isMpiName(regionNamed(name).name) && (paradigm !== "mpi" || !/^MPI_[A-Z]\w*$/.test(name)));
  expect(regions.filter(isUntidy)).toEqual([]);
  const { length, parent, region } = callTree;
  expect(parent.subarray(1, length).every((above, at) => above >= 0 && above <= at)).toBe(true);
  expect(region.subarray(1, length).every((id) => id >= 0 && id < regions.length)).toBe(true);
}

function expectSoundTable({ first, id, calls, seconds, counters }, ids, definitions) {
  expect([first.length, first.at(-1)]).toEqual([definitions.locations.length + 1, id.length]);
  expect(counters).toHaveLength(definitions.counters.length);
  expect(id.every((value) => value >= 0 && value < ids)).toBe(true);
  expect(calls.some((count) => count < 0 || count % 1 > 0)).toBe(false);
  expect(
    counters.every(({ inclusive, exclusive }) => inclusive.every(Number.isFinite) && exclusive.every(Number.isFinite)),
  ).toBe(true);
  expect(seconds?.exclusive.every((own, row) => own >= 0 && own <= seconds.inclusive[row] + 1e-9) ?? true).toBe(true);
  const hasRepeats = (start, location) =>
    new Set(id.subarray(start, first[location + 1])).size < first[location + 1] - start;
  expect(first.some(hasRepeats)).toBe(false);
}

/** No second is lost or counted twice, on any location. */
function expectTimeConserved(run, { callPaths, regions }) {
  const { parent } = run.callTree;
  for (const location of callPaths.seconds ? run.definitions.locations.keys() : []) {
    const rowsOf = ({ first }) =>
      Array.from({ length: first[location + 1] - first[location] }, (_, at) => first[location] + at);
    const { id, seconds } = callPaths;
    const root = rowsOf(callPaths).find((row) => id[row] === ROOT);
    const whole = seconds.inclusive[root] ?? 0;
    const exclusive = (table) => sum(rowsOf(table).map((row) => table.seconds.exclusive[row]));
    const tolerance = 1e-5 * whole + 1e-9;
    expect(Math.abs(exclusive(callPaths) - whole)).toBeLessThan(tolerance);
    expect(Math.abs(exclusive(regions) + (seconds.exclusive[root] ?? 0) - whole)).toBeLessThan(tolerance);
    if (run.has(CALL_PATH_DETAIL)) continue;
    const below = new Float64Array(run.callTree.length);
    for (const row of rowsOf(callPaths)) if (id[row] !== ROOT) below[parent[id[row]]] += seconds.inclusive[row];
    const isOff = (row) => Math.abs(seconds.inclusive[row] - seconds.exclusive[row] - below[id[row]]) > tolerance;
    expect(rowsOf(callPaths).filter(isOff)).toEqual([]);
  }
}

async function expectConformance(run) {
  const profile = await run.get(PROFILE);
  expect(profile.regions.id.length).toBeGreaterThan(0);
  expectSoundDefinitions(run);
  expectSoundTable(profile.callPaths, run.callTree.length, run.definitions);
  expectSoundTable(profile.regions, run.definitions.regions.length, run.definitions);
  expectTimeConserved(run, profile);
}

const CALLS_AND_TIME = /(?<=: |; )((?:(?!; |threads?: ).)+?): (\d+) calls?(?:, ([\d.e-]+) s inclusive|(?=\.|;))/g;

/** The manifest states its answers in prose, under the names that each tool wrote. */
async function expectKnownAnswers(run, notes) {
  const regions = await regionTotals(run);
  const answers = notes.slice(
    Math.max(0, notes.search(/(Summed over \d+ threads?|Over all ranks|\(3 digits\)): |; MPI_\w+: \d+ calls/)),
  );
  for (const [, written, calls, seconds] of answers.matchAll(CALLS_AND_TIME)) {
    const { name, file, line } = regionNamed(written);
    const found = regions[name] ?? regions[`${name} @${path.basename(file ?? "")}:${line}`];
    // Score-P's artificial root is dropped, and its time is the whole run's.
    const isRoot = !found && run.format === "cube" && written === run.metadata.program;
    const [foundCalls, inclusive] = isRoot ? (await callPathTotals(run))["(outside)"] : (found ?? []);
    if (!isRoot) expect(foundCalls, written).toBe(Number(calls));
    if (seconds) expect(inclusive / Number(seconds), written).toBeCloseTo(1, run.format === "mpip" ? 3 : 5);
  }
  const figures = [
    [/Summed over (\d+) thread/, async () => run.definitions.locations.length],
    [/(\d+) locations?, \d+ events/, async () => run.definitions.locations.length],
    [/locations?, (\d+) events/, async () => (await run.get(EXTENTS)).events],
    [/Row \*: AppTime ([\d.]+) s/, async () => Number((await callPathTotals(run))["(outside)"][1].toPrecision(3))],
    [/MPI_Bcast (\d+) call of/, async () => regions.MPI_Bcast[0]],
    [/PAPI_FP_INS of XGC2: (\d+)/, async () => (await regionTotals(run, 0)).XGC2[1]],
  ];
  for (const [pattern, figure] of figures.filter(([pattern]) => pattern.test(notes))) {
    expect((await figure()) / Number(pattern.exec(notes)[1]), pattern.source).toBeCloseTo(1, 10);
  }
}

test.each(["traces.otf2", "profile.cubex"])("our sample's %s conforms", async (name) => {
  await expectConformance(await open(path.join(sample, name)));
});

test("readers have names of their own", () => {
  expect(new Set(formatsPlugin.readers.map(({ name }) => name)).size).toBe(formatsPlugin.readers.length);
});

test.each(formatsPlugin.readers)("$name does not claim a file that is no run", async ({ recognise }) => {
  for (const text of [
    "",
    "\0".repeat(600),
    "Job 4711 finished\n",
    '{"name": "a"}',
    "<?xml version='1.0'?><a/>",
    "\x1f\x8b",
  ]) {
    const head = Buffer.from(text, "latin1");
    expect(await recognise({ path: "notes.txt", size: head.length, head }), text).toBe(false);
  }
});

describe.runIf(needs("shared"))("the corpus", () => {
  const manifest = shared("corpus/MANIFEST.tsv");
  const [header, ...lines] = fs.existsSync(manifest)
    ? fs
        .readFileSync(manifest, "utf8")
        .trim()
        .split("\n")
        .map((line) => line.split("\t"))
    : [];
  const samples = lines
    .map((cells) => Object.fromEntries(header.map((name, at) => [name, cells[at]])))
    .map((row) => ({ ...row, folder: shared(`corpus/${row.sample}`), format: READERS[row.sample.split("/")[0]] }))
    .filter(({ format }) => formatsPlugin.readers.some(({ name }) => name === format));

  describe.each(samples)("$sample", ({ folder, entry, format, ranks, notes }) => {
    const file = path.join(folder, entry === "." ? "profile.0.0.0" : entry);

    test("conforms, and gives the known answers", async () => {
      const run = await open(file);
      expect(run.format).toBe(format);
      if (/^\d+$/.test(ranks)) expect(run.definitions.ranks).toBe(Number(ranks));
      await expectConformance(run);
      await expectKnownAnswers(run, notes);
    });

    test("is found in its folder, alone or in a series", async () => {
      const [byFile] = await findRuns(file, diskFiles, [formatsPlugin]);
      const inFolder = await findRuns(folder, diskFiles, [formatsPlugin]);
      expect(inFolder).toContainEqual(byFile);
      if (!folder.includes("series")) expect(inFolder).toHaveLength(1);
    });

    test("gives a result or our own error when its file is cut in half", async () => {
      const bytes = fs.readFileSync(file);
      const host = memoryHost({ [path.basename(file)]: bytes.subarray(0, bytes.length >> 1) });
      const outcome = await readRun(path.basename(file), { host, plugins: [formatsPlugin] })
        .then(async (run) => {
          await run.get(PROFILE);
          return run.warnings.length > 0 || "no warning";
        })
        .catch((error) => isInputError(error) || error);
      expect(outcome).toBe(true);
    });
  });
});
