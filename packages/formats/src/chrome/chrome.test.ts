import fs from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { readBytes } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { memoryHost, randomPrograms, runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { needs, shared } from "../../../../test/support.js";
import { eventsOf, profileOf } from "../export/test-views.js";
import { openRun } from "../node/index.js";
import { formatsPlugin } from "../plugin.js";

const plugins = [formatsPlugin];
const openFiles = (files, path) => readRun(path, { host: memoryHost(files), plugins });
const openText = (text) => openFiles({ "t.json": text }, "t.json");
const open = (...events) => openText(JSON.stringify({ traceEvents: events }));
const X = (name, ts, dur, more = {}) => ({ name, ph: "X", ts, dur, pid: 1, tid: 1, ...more });
const mark = (ph, name, ts) => ({ name, ph, ts, pid: 1, tid: 1 });
const codes = (run) => run.warnings.map(({ code }) => code);

/** Exclusive microseconds by "location path". */
async function times(run) {
  return Object.fromEntries(
    Object.entries(await profileOf(run)).map(([path, [, s]]) => [path, Math.round(s * 1e9) / 1e3]),
  );
}

test("X events nest in any file order", async () => {
  const [a, b, c] = [X("A", 0, 20), X("B", 2, 8), X("C", 5, 5)];
  for (const order of [
    [c, a, b],
    [a, b, c],
    [c, b, a],
    [b, c, a],
  ]) {
    expect(await times(await open(...order))).toEqual({ "0 A": 12, "0 A>B": 3, "0 A>B>C": 5 });
  }
});

test("a stray end is skipped with a warning", async () => {
  const run = await open(mark("B", "a", 0), mark("E", "a", 5), mark("E", "z", 6), mark("B", "b", 7), mark("E", "b", 9));
  expect(await times(run)).toEqual({ "0 a": 5, "0 b": 2 });
  expect(codes(run)).toEqual(["bad-nesting"]);
});

test("an end may have another name than its begin, if all pair up", async () => {
  const run = await open(mark("B", "a", 0), mark("B", "b", 1), mark("E", "b done", 3), mark("E", "a done", 7));
  expect([await times(run), codes(run)]).toEqual([{ "0 a": 5, "0 a>b": 2 }, []]);
});

test("B, E and X events mix, an end needs no name, and a call left open is reported", async () => {
  const run = await open(mark("B", "main", 0), X("x", 2, 1), mark("B", "f", 1), mark("E", undefined, 5), X("g", 6, 2));
  expect(await times(run)).toEqual({ "0 main": 2, "0 main>f": 3, "0 main>f>x": 1, "0 main>g": 2 });
  expect(codes(run)).toEqual(["unfinished-regions"]);
});

test("a bare array need not be closed", async () => {
  const run = await openText('[{"name":"a","ph":"X","ts":0,"dur":8,"pid":1,"tid":1},');
  expect(await profileOf(run)).toEqual({ "0 a": [1, 8e-6] });
  expect(run.warnings).toEqual([]);
});

test("calls that overlap are both kept, and reported", async () => {
  const run = await open(X("A", 3, 3.5), X("B", 5, 2));
  expect(await times(run)).toEqual({ "0 A": 3.5, "1 B": 2 });
  expect(codes(run)).toEqual(["overlapping-calls"]);
});

test("an overlap that rounding to microseconds explains is trimmed, which is said if it matters", async () => {
  const calls = [X("A", 0, 10), X("inner", 5, 6), X("B", 20, 11), X("next", 30, 10)];
  const run = await open(...calls);
  expect(await times(run)).toEqual({ "0 A": 5, "0 A>inner": 5, "0 B": 10, "0 next": 10 });
  expect(run.warnings).toEqual([{ code: "trimmed-calls", message: expect.stringContaining("lost 2.00 µs") }]);
  expect((await open(...calls, X("long", 50, 5000))).warnings).toEqual([]);
});

test("a file longer than any string loads", async () => {
  // 600 times the same 10^6 bytes, so that the test need not hold them.
  const piece = Buffer.from(` ${JSON.stringify(X("a", 0, 8))},`.repeat(10).padEnd(1e6));
  const size = 600 * piece.length;
  const read = async (into, position) => {
    const length = Math.min(into.length, size - position);
    for (let at = 0; at < length; ) at += piece.copy(into, at, (position + at) % piece.length);
    if (position === 0) into[0] = "[".charCodeAt(0);
    return length;
  };
  const files = { stat: async () => ({ size, isFolder: false }), open: async () => ({ size, read, close() {} }) };
  const run = await readRun("t.json", { host: { ...memoryHost({}), files }, plugins });
  expect([(await run.get(EXTENTS)).events, run.warnings]).toEqual([6000, []]);
});

test.each([
  ["1700000000813001", 690_001_000],
  ["1700000000813001.007", 690_001_007],
  ['"1700000000813001.007"', 690_001_007],
])("the timestamp %s is exact", async (ts, nanoseconds) => {
  const run = await openText(
    `[{"name":"a","ph":"X","ts":1700000000123000,"dur":1},{"name":"b","ph":"X","ts":${ts},"dur":1}]`,
  );
  expect((await eventsOf(run))[0][2]).toBe(`${nanoseconds} Enter 1`);
});

test("events may lie across the pieces in which a file is read, and may be copies of one", async () => {
  const name = 'é"}]\\';
  const run = await open(...Array.from({ length: 110_000 }, (_, at) => X(name, 0, 2, { args: { a: ["{", at] } })));
  expect((await run.get(EXTENTS)).events).toBe(110_000);
  expect(await profileOf(run)).toEqual({ [`0 ${name}`]: [1, 2e-6], [`0 ${name}>${name}`]: [109_999, 0] });
  expect(run.warnings).toEqual([]);
});

const CLEAN = JSON.stringify(
  { other: [{ ph: "B" }], traceEvents: [X("größe", 0, 4), X("b", 1, 2, { args: { n: 7 } })] },
  null,
  1,
);
test.each([
  ["gzipped", gzipSync(CLEAN)],
  ["with CRLF and a byte-order mark", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["below job output", `[0] Job started {\n${CLEAN}\nJob ended\n`],
  ["with NaN in its arguments", CLEAN.replace("7", "NaN")],
  ["without commas between events", CLEAN.replace(/\},(\s*\{)/, "}$1")],
])("a trace %s reads the same", async (_, content) => {
  const run = await openText(content);
  expect(await times(run)).toEqual({ "0 größe": 2, "0 größe>b": 2 });
  expect(run.warnings).toEqual([]);
});

test("damage is reported, and the rest is read", async () => {
  const cut = await openText(CLEAN.slice(0, -20));
  expect([await times(cut), codes(cut)]).toEqual([{ "0 größe": 4 }, ["incomplete-events"]]);
  const broken = await openText(CLEAN.replace("7", "7x"));
  expect([await times(broken), codes(broken)]).toEqual([{ "0 größe": 4 }, ["malformed-records"]]);
  await expect(openText(`[{"ph":"X","args":${"[".repeat(2000)}`)).rejects.toThrow("1,000 deep");
});

describe("files of one rank each", () => {
  const file = (name, members = {}) => JSON.stringify({ ...members, traceEvents: [X(name, 0, 1)] });

  test("are one run, by any of them or by their folder", async () => {
    const files = { "d/t_rank10.json": file("c"), "d/t_rank2.json": file("b"), "d/t_rank0.json": file("a") };
    for (const path of ["d", "d/t_rank2.json"]) {
      const run = await openFiles(files, path);
      expect(Object.keys(await times(run))).toEqual(["0 a", "1 b", "2 c"]);
      expect(run.definitions.rankProperties["original rank"]).toEqual(["0", "2", "10"]);
    }
  });

  test("numbered from 0 are one run by their folder, which is said", async () => {
    const run = await openFiles({ "d/t0.json": file("a"), "d/t1.json": file("b") }, "d");
    expect([Object.keys(await times(run)), codes(run)]).toEqual([["0 a", "1 b"], ["ranks-from-names"]]);
  });

  test("but a series of runs is not", async () => {
    const files = { "d/t4.json": file("a"), "d/t8.json": file("b") };
    await expect(openFiles(files, "d")).rejects.toThrow(/holds 2 .*t4\.json.*t8\.json/s);
    expect(await times(await openFiles(files, "d/t8.json"))).toEqual({ "0 b": 1 });
  });
});

describe("the export", () => {
  const exported = async (run) => {
    await run.export("chrome", "out.json");
    return JSON.parse(new TextDecoder().decode(await readBytes(run.host.files, "out.json"))).traceEvents;
  };

  test("reads back with the same profile", async () => {
    for (let seed = 0; seed < 15; seed++) {
      const run = runFromPrograms(randomPrograms(seed), { plugins, latency: 1e-4 });
      await run.export("chrome", "out.json");
      expect(await profileOf(await readRun("out.json", { host: run.host, plugins }))).toEqual(await profileOf(run));
    }
  });

  test("is gzipped if its name says so", async () => {
    const run = runFromPrograms(randomPrograms(1), { plugins, latency: 1e-4 });
    for (const name of ["out.json", "out.json.gz"]) await run.export("chrome", name);
    const [plain, packed] = [
      await readBytes(run.host.files, "out.json"),
      await readBytes(run.host.files, "out.json.gz"),
    ];
    expect(gunzipSync(packed).equals(plain)).toBe(true);
  });

  test("has an arrow inside the calls of each message that is not cut", async () => {
    const diagram = `
      rank 0  SS..SS..  to 1, to 1 bytes 64
      rank 1  .RRR.RR.  from 0, from 0
    `;
    const events = await exported(runFromDiagram(diagram, { plugins }).narrow({ from: 1 }));
    const [start, finish, ...more] = events.filter(({ cat }) => cat === "message");
    expect(start).toMatchObject({ ph: "s", pid: 1, ts: 4_000_000.001, args: { bytes: 64 } });
    expect(finish).toMatchObject({ ph: "f", bp: "e", pid: 2, ts: 6_999_999.999, id: start.id });
    expect(more).toEqual([]);
  });
});

describe.runIf(needs("shared"))("the public samples", () => {
  const sample = (name) => openRun(shared(`corpus/chrome/${name}`), { jobs: 1 });
  const kinds = (run) => run.definitions.locations.map(({ rank, kind }) => `${rank}${kind[0]}`).join(" ");

  test("PyTorch's streams belong to their rank, and no call is lost", async () => {
    const run = await sample("pytorch-two-ranks");
    expect(kinds(run)).toBe("0t 0t 0d 0d 0d 0d 0d 1t 1t 1d 1d 1d 1d 1d");
    const spans = [0, 1].flatMap((rank) => {
      const packed = fs.readFileSync(shared(`corpus/chrome/pytorch-two-ranks/sampled_rank-${rank}.json.gz`));
      return JSON.parse(gunzipSync(packed)).traceEvents.filter(({ ph, cat }) => ph === "X" && cat !== "Trace");
    });
    const profile = Object.entries(await profileOf(run));
    expect(profile.reduce((sum, [, [calls]]) => sum + calls, 0)).toBe(spans.length);
    const waited = profile.reduce((sum, [path, [, s]]) => sum + (path.endsWith("cudaStreamSynchronize") ? s : 0), 0);
    const expected = spans.reduce((sum, { name, dur }) => sum + (name === "cudaStreamSynchronize" ? dur : 0), 0);
    expect(waited * 1e6).toBeCloseTo(expected, 3);
    const deviceNames = new Set(
      spans.filter(({ cat }) => /kernel|cuda_runtime|gpu_/.test(cat)).map(({ name }) => name),
    );
    expect(run.definitions.regions.filter(({ paradigm }) => paradigm === "device")).toHaveLength(deviceNames.size);
    expect(run.warnings).toEqual([]);
  });

  test("rocprofiler's layers are one process", async () => {
    const run = await sample("rocprofiler");
    expect(kinds(run)).toBe("0t 0t 0d 0d 0d");
    expect(Object.keys(await profileOf(run)).some((path) => /hipMemcpyHtoD>hsa_/.test(path))).toBe(true);
    expect(run.warnings).toEqual([]);
  });

  test("TAU's names are cleaned, and its impossible last event is skipped", async () => {
    const run = await sample("tau-opencl");
    expect(await times(run)).toMatchObject({ "2 .TAU application>mat_mult": 347 });
    const { start, end } = await run.get(EXTENTS);
    expect(end - start).toBe(493_961_000);
  });
});
