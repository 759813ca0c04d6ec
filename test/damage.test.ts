import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { EventKind, rowsOf } from "@rankscope/core";
import { memoryHost, runFromPrograms, seededRandom, TraceBuilder } from "@rankscope/core/testing";
import { diagnosisPlugins } from "@rankscope/diagnose";
import { readRun } from "@rankscope/engine";
import { formatsPlugin } from "@rankscope/formats";
import { describe, expect, test } from "vitest";
import { needs, sample, shared } from "./support.js";

const plugins = [formatsPlugin, ...diagnosisPlugins];
const analyses = plugins.flatMap((plugin) => plugin.analyses ?? []);
const analyse = (run, name, options) =>
  run.analyze(
    analyses.find((analysis) => analysis.name === name),
    options,
  );
const codes = ({ warnings }) => warnings.map(({ code }) => code);
const byRegion = (result) => Object.fromEntries(rowsOf(result, "regions").map((row) => [row.region, row]));

function filesOf(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => /\.(otf2|def|evt)$/.test(name));
  return Object.fromEntries(names.map((name) => [`run/${name}`, fs.readFileSync(path.join(folder, name))]));
}

/** The archive with some files replaced, or removed where the change is null. */
function open(files, changes = {}, settings = {}) {
  const kept = Object.entries({ ...files, ...changes }).filter(([, bytes]) => bytes);
  return readRun("run", { host: memoryHost(Object.fromEntries(kept)), plugins, settings });
}

function expectSaneTimes({ tables }) {
  for (const { name, columns } of tables) {
    for (const { name: column, values } of columns.filter(({ unit }) => unit === "seconds")) {
      const wrong = Array.from(values).filter((value) => value !== null && !(value >= 0));
      expect(wrong, `${name}.${column}`).toEqual([]);
    }
  }
}

async function checkCuts(folder, ranks, cuts) {
  const files = filesOf(folder);
  const whole = await open(files);
  const random = seededRandom(11);
  const others = (cut) => [...Array(ranks).keys()].filter((rank) => rank !== cut);
  const profileWithout = async (run, cut) => byRegion(await analyse(run.narrow({ ranks: others(cut) }), "profile"));
  const expected = await Promise.all([...Array(ranks).keys()].map((rank) => profileWithout(whole, rank)));
  for (let k = 0; k < cuts; k++) {
    const rank = k % ranks;
    const name = `run/traces/${rank}.evt`;
    const size = files[name].length;
    const length = [0, 1, 18, 19, size - 1, size - 2, size - 3][k] ?? Math.floor(random() * size);
    const run = await open(files, { [name]: files[name].subarray(0, length) });
    const result = await analyse(run, "summary");
    expect(codes(result), `${name} at ${length}`).toContain("incomplete-events");
    expect(codes(result), `${name} at ${length}`).not.toContain("analysis-failed");
    expect(codes(result)).not.toContain("clock-violations");
    expect(result.findings.map(({ id }) => id)).not.toContain("hang");
    expectSaneTimes(result);
    expect(await profileWithout(run, rank)).toEqual(expected[rank]);
  }
}

describe("an event file that is cut anywhere gives a warning, and leaves the other ranks' profiles alone", () => {
  test("in the embedded recording", () => checkCuts(sample, 8, 16));

  // RANKSCOPE_CUTS=800 cuts each of the four files 200 times.
  test.runIf(needs("shared"))(
    "in LAMMPS",
    () => checkCuts(shared("recorded/lammps-melt-4"), 4, Number(process.env.RANKSCOPE_CUTS ?? 24)),
    3_600_000,
  );
});

describe("a damaged archive", () => {
  const files = filesOf(sample);
  const events = files["run/traces/2.evt"];
  const half = events.subarray(0, events.length >> 1);

  test.each([
    ["is missing", { "run/traces/2.evt": null }, /2\.evt is missing\. Its events are left out.* rank 2/],
    ["lacks its definitions", { "run/traces/2.def": null }, /2\.def is missing\. Its events are left out/],
    ["is cut short", { "run/traces/2.evt": half }, /2\.evt is damaged: .*cut short.* \d+ ms of the trace's 4\d\d ms/],
    ["ends in zeros", { "run/traces/2.evt": Buffer.concat([half, Buffer.alloc(half.length)]) }, /2\.evt is damaged/],
    ["holds text", { "run/traces/2.evt": "srun: error: task 2 was killed\n" }, /2\.evt is damaged/],
  ])("says so when a rank's file %s, and --strict refuses it", async (_, changes, message) => {
    const { warnings } = await analyse(await open(files, changes), "profile");
    expect(warnings[0]).toMatchObject({ code: "incomplete-events", message: expect.stringMatching(message) });
    await expect(analyse(await open(files, changes, { strict: true }), "profile")).rejects.toThrow(/--strict/);
  });

  test("is still known as damaged once converted, unless the copy ends before the damage", async () => {
    const run = await open(files, { "run/traces/2.evt": half });
    const warningsOfCopy = async (selection, name) => {
      await run.narrow(selection).export("otf2", name);
      return (await analyse(await readRun(name, { host: run.host, plugins }), "profile")).warnings;
    };
    expect(await warningsOfCopy({ ranks: [1, 2] }, "late")).toMatchObject([
      { code: "part-lacks-context" },
      { code: "ranks-renumbered" },
      { code: "incomplete-events", message: expect.stringMatching(/1\.evt was written from a damaged .* rank 1,/) },
    ]);
    expect(await warningsOfCopy({ to: 0.25 }, "early")).toMatchObject([{ code: "partial-trace" }]);
  });

  test("is refused when nothing can be read", async () => {
    const noEvents = Object.fromEntries(
      [...Array(8).keys()].map((rank) => [`run/traces/${rank}.evt`, half.subarray(0, 5)]),
    );
    await expect(analyse(await open(files, noEvents), "profile")).rejects.toThrow(/0\.evt is damaged.*Copy the whole/);
    const cutDefinitions = { "run/traces.def": files["run/traces.def"].subarray(0, 999) };
    await expect(open(files, cutDefinitions)).rejects.toThrow(/traces\.def is damaged/);
  });
});

test("a rank whose file is cut does not seem to have less work", async () => {
  const step = [{ compute: "work", seconds: 1 }, { collective: "Barrier" }];
  const host = memoryHost();
  await runFromPrograms(Array(4).fill(Array(100).fill(step).flat()), { host, plugins }).export("otf2", "run");
  const file = await host.files.open("run/traces/1.evt");
  for (const [share, limit] of [
    [0.6, /cover only the first \d\d\.\d s/],
    [0.1, /leave out rank 1/],
  ]) {
    const bytes = new Uint8Array(Math.floor(file.size * share));
    await file.read(bytes, 0);
    await host.outputs.file("run/traces/1.evt", (sink) => sink(bytes));
    const result = await analyse(await readRun("run", { host, plugins }), "ideal");
    expect(rowsOf(result, "efficiency")[0].loadBalance).toBeCloseTo(1, 6);
    expect(result.warnings.find(({ code }) => code === "consistent-part").message).toMatch(limit);
  }
});

describe("events that do not add up", () => {
  test("regions that are never left count up to the last event", async () => {
    const trace = new TraceBuilder(1, { plugins });
    trace.enter(0, 0, "main");
    trace.enter(0, 1, "f");
    trace.leave(0, 3, "f");
    trace.enter(0, 4, "g");
    const result = await analyse(trace.finish(), "profile");
    expect(byRegion(result)).toMatchObject({
      main: { inclusiveSeconds: 4, exclusiveSeconds: 2 },
      f: { inclusiveSeconds: 2 },
      g: { calls: 1, inclusiveSeconds: 0 },
    });
    expect(result.warnings).toMatchObject([
      { message: expect.stringMatching(/inside main and g\. These are unfinished/) },
    ]);
    expectSaneTimes(result);
  });

  test("a region that outlasts its caller is told from a leave without an enter", async () => {
    const trace = new TraceBuilder(1, { plugins });
    trace.enter(0, 0, "outer");
    trace.enter(0, 1, "inner");
    trace.leave(0, 3, "outer");
    trace.leave(0, 7, "inner");
    trace.leave(0, 8, "other");
    const result = await analyse(trace.finish(), "profile");
    expect(byRegion(result)).toMatchObject({ outer: { exclusiveSeconds: 1 }, inner: { exclusiveSeconds: 2 } });
    expect(result.warnings.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^1 call of inner on rank 0 outlasted .* short by at least 4\.00 s/),
      expect.stringMatching(/^Skipped 1 leave without an enter/),
    ]);
  });

  test("gaps in measurement and buffer flushes are measured", async () => {
    const trace = new TraceBuilder(1, { plugins });
    trace.enter(0, 0, "main");
    trace.add(0, EventKind.MeasurementOff, 1);
    trace.add(0, EventKind.MeasurementOn, 4);
    trace.add(0, EventKind.BufferFlush, 5, 0, -1, 0, 2e9);
    trace.leave(0, 9, "main");
    expect((await analyse(trace.finish(), "profile")).warnings).toMatchObject([
      { code: "measurement-off", message: expect.stringContaining("3.00 s") },
      { code: "buffer-flush", message: expect.stringContaining("2.00 s") },
    ]);
  });

  test("after a gap in one rank's records, messages are left unmatched rather than paired wrongly", async () => {
    const trace = new TraceBuilder(2, { plugins });
    trace.add(0, EventKind.MeasurementOff, 0);
    trace.add(0, EventKind.MeasurementOn, 5);
    trace.enter(0, 10, "MPI_Send");
    trace.add(0, EventKind.Send, 10, 0, 1, 0, 8);
    trace.leave(0, 11, "MPI_Send");
    for (const start of [1, 10]) {
      trace.enter(1, start, "MPI_Recv");
      trace.add(1, EventKind.Recv, start + 1, 0, 0, 0, 8);
      trace.leave(1, start + 1, "MPI_Recv");
    }
    const result = await analyse(trace.finish(), "waits");
    expect(rowsOf(result, "patterns").find(({ pattern }) => pattern === "late-sender").seconds).toBeNull();
    expect(codes(result)).not.toContain("clock-violations");
  });
});

test.each([
  ["MPI_Scan", ["early-scan"]],
  ["MPI_Sendrecv", ["late-sender"]],
  ["MPI_Waitall", ["late-receiver", "late-sender"]],
  ["MPI_Comm_rank", []],
])("calls of %s without their records leave %j unknown, and the other patterns zero", async (name, unknown) => {
  const trace = new TraceBuilder(2, { plugins });
  for (const rank of [0, 1]) {
    trace.enter(rank, rank, name);
    trace.leave(rank, 2, name);
  }
  const rows = rowsOf(await analyse(trace.finish(), "waits"), "patterns").filter(({ seconds }) => seconds !== 0);
  expect(Object.fromEntries(rows.map((row) => [row.pattern, row.seconds]))).toEqual(
    Object.fromEntries(unknown.map((pattern) => [pattern, null])),
  );
});

describe.runIf(needs("shared"))("an EZTrace recording", () => {
  const result = async (name) => analyse(await open(filesOf(shared("recorded/eztrace-lammps-4"))), name);

  test.runIf(needs("otf2-print"))("has the calls and times that otf2-print shows", async () => {
    const anchor = shared("recorded/eztrace-lammps-4/eztrace_log.otf2");
    const printed = execFileSync("otf2-print", [anchor], { encoding: "utf8", maxBuffer: 1 << 26, stdio: "pipe" });
    const expected = {};
    for (const [, kind, time, name] of printed.matchAll(/^(ENTER|LEAVE) +\d+ +(\d+) +Region: "(MPI_\w+|Working)"/gm)) {
      expected[name] ??= { calls: 0, nanoseconds: 0 };
      expected[name].calls += Number(kind === "ENTER");
      expected[name].nanoseconds += kind === "ENTER" ? -time : +time;
    }
    const regions = byRegion(await result("profile"));
    expect(Object.keys(regions).sort()).toEqual([...Object.keys(expected), "EZTrace finalize"].sort());
    for (const [name, { calls, nanoseconds }] of Object.entries(expected)) {
      expect(regions[name], name).toMatchObject({ calls, inclusiveSeconds: expect.closeTo(nanoseconds / 1e9, 9) });
    }
  });

  test("says which waiting cannot be known", async () => {
    const waits = await result("waits");
    const seconds = Object.fromEntries(rowsOf(waits, "patterns").map((row) => [row.pattern, row.seconds]));
    expect(seconds).toMatchObject({ "late-sender": null, "late-receiver": null, "early-scan": null });
    // Each process counts from its own start. Ranks 1-3 spend 32.8 ms in their first MPI_Bcast, and rank 0 none.
    expect(seconds["late-broadcast"]).toBeCloseTo(3 * 0.0328, 2);
    expect(codes(waits)).toEqual(expect.arrayContaining(["unmatched-messages", "unrecorded-messages"]));
  });
});
