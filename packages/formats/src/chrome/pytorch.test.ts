import { gzipSync } from "node:zlib";
import { EventKind } from "@rankscope/core";
import { EXTENTS, shortName } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { findRuns, readRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { profileOf } from "../export/test-views.js";
import { formatsPlugin } from "../plugin.js";

const plugins = [formatsPlugin];
const EPOCH = 1_700_000_000_000_000;
const op = (name, at, dur, more = {}) => ({
  ph: "X",
  cat: "cpu_op",
  name,
  pid: 9,
  tid: 9,
  ts: EPOCH + at,
  dur,
  ...more,
});
const kernel = (name, at, dur, args = {}) => op(name, at, dur, { cat: "kernel", pid: 0, tid: 7, args });
const file = (traceEvents, rank, size = 2) =>
  JSON.stringify({ ...(rank !== undefined && { distributedInfo: { rank, world_size: size } }), traceEvents });
const open = (files, path = "d") => readRun(path, { host: memoryHost(files), plugins });
const openEvents = (...events) => open({ "d/t.json": file(events) });
const codes = (run) => run.warnings.map(({ code }) => code);
const times = async (run) =>
  Object.fromEntries(Object.entries(await profileOf(run)).map(([path, [, s]]) => [path, Math.round(s * 1e9) / 1e3]));
const microseconds = async (run) => run.get(EXTENTS).then(({ start, end }) => (end - start) / 1000);

describe("files form a run by what they hold", () => {
  test("whatever their names, from the folder or from one of them", async () => {
    const files = {
      "d/zeta.json": file([op("a", 0, 1)], 0),
      "d/alpha.1234.trace.gz": gzipSync(file([op("b", 0, 1)], 1)),
      "d/notes.txt": "rank 0",
    };
    for (const path of ["d", "d/zeta.json", "d/alpha.1234.trace.gz"]) {
      const run = await open(files, path);
      expect([await times(run), codes(run)]).toEqual([{ "0 a": 1, "1 b": 1 }, []]);
    }
  });

  test.each([
    ["by their names", ["old_rank0.json", "old_rank1.json", "new_rank0.json", "new_rank1.json"]],
    [
      "by their times",
      ["n1_7.100.pt.trace.json", "n2_8.101.pt.trace.json", "n1_7.900.pt.trace.json", "n2_8.901.pt.trace.json"],
    ],
  ])("two recordings of the same ranks are told apart %s", async (_, names) => {
    const files = Object.fromEntries(
      names.map((name, at) => [`d/${name}`, file([op(at < 2 ? "early" : "late", at * 100, 1)], at % 2)]),
    );
    expect(await findRuns("d", memoryHost(files).files, plugins)).toHaveLength(2);
    expect(await times(await open(files, `d/${names[3]}`))).toEqual({ "0 late": 1, "1 late": 1 });
  });

  test("jobs of different sizes stay apart", async () => {
    const files = { "d/a.json": file([op("a", 0, 1)], 0, 1), "d/b.json": file([op("b", 0, 1)], 1, 2) };
    await expect(open(files)).rejects.toThrow("holds 2 runs");
  });

  test("files with no rank are one run if they were recorded at one time", async () => {
    const pair = (later) => ({
      "d/ann.json": file([op("a", 0, 50), op("a", 50, 1)]),
      "d/bob.json": file([op("b", later, 50, { pid: 10 })]),
    });
    const run = await open(pair(20));
    expect([await times(run), codes(run)]).toEqual([{ "0 a": 51, "1 b": 50 }, ["ranks-from-names"]]);
    expect(await times(await open(pair(20), "d/bob.json"))).toEqual({ "0 b": 50 });
    await expect(open(pair(60e6))).rejects.toThrow("holds 2 runs");
  });
});

test("the profiler's own span is no work and no part of the run", async () => {
  const span = op("PyTorch Profiler (0)", -500, 2000, { cat: "Trace", pid: "Spans", tid: "PyTorch Profiler" });
  const run = await openEvents(span, op("step", 0, 900));
  expect([await times(run), await microseconds(run)]).toEqual([{ "0 step": 900 }, 900]);
});

test("an event stamped 0 is skipped, even as the file's first, and the others keep their nanoseconds", async () => {
  const run = await openEvents({ ...kernel("lost", 0, EPOCH), ts: 0 }, op("step", 0, 1000), kernel("gemm", 50, 0.007));
  expect([await times(run), await microseconds(run)]).toEqual([{ "0 step": 1000, "1 gemm": 0.007 }, 1000]);
  expect(run.warnings).toMatchObject([{ code: "zero-timestamps", message: expect.stringContaining("1 event ") }]);
});

test("0 is a time in a trace that counts from its own start", async () => {
  const run = await openEvents({ ...op("main", 0, 100e6), ts: 0 }, { ...op("last", 0, 1), ts: 99e6 });
  expect([await microseconds(run), codes(run)]).toEqual([100e6, []]);
});

test("kernels that overlap on a stream follow each other, and add up to its busy time", async () => {
  const run = await openEvents(kernel("a", 0, 100), kernel("inside", 10, 20), kernel("across", 90, 30));
  expect(await times(run)).toEqual({ "1 a": 100, "1 inside": 0, "1 across": 20 });
  expect(run.warnings).toMatchObject([{ code: "overlapping-kernels", message: expect.stringContaining("30.0 µs") }]);
});

test.each([
  ["mtia_ccp_events", "MTIA 3"],
  ["kernel", "XPU 3"],
  ["npu_kernel", "NPU 3"],
])("events of %s on %s are a device's", async (cat, labels) => {
  const label = { ph: "M", name: "process_labels", pid: 3, args: { labels } };
  const { definitions } = await openEvents(op("step", 0, 9), op("add", 1, 2, { cat, pid: 3, tid: 4 }), label);
  expect([definitions.ranks, definitions.locations.map(({ kind }) => kind)]).toEqual([1, ["thread", "device"]]);
});

test("names that go on after their brackets stay distinct when shortened", () => {
  const names = ["Single", "Multi"].map((how) => `enumerate(DataLoader)#_${how}ProcessDataLoaderIter.__next__`);
  expect(names.map(shortName)).toEqual(names);
});

describe("communication kernels", () => {
  const ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";
  /** Collectives end at uneven times, as real ones do. */
  const ENDS = [1000, 2500, 3100, 5200, 6000, 8300, 9000, 9900];
  const reduces = (ends, length, skew = 0, args = {}) =>
    ends.map((end) => kernel(ALL_REDUCE, end - length + skew, length, args));
  const openRanks = (...ranks) =>
    open(Object.fromEntries(ranks.map((events, r) => [`d/${r}.json`, file(events, r, 4)])));
  /** By rank: each kernel's collective and start. */
  async function matched(run) {
    const found = Array.from({ length: run.definitions.ranks }, () => []);
    let rank = 0;
    await run.events({
      begin: (location) => (rank = run.definitions.locations[location].rank),
      consume({ length, kind, tag, time }) {
        for (let at = 0; at < length; at++)
          if (kind[at] === EventKind.Launch) found[rank].push([tag[at], time[at] / 1000]);
      },
      end() {},
    });
    return found;
  }
  const numbers = async (run) => (await matched(run)).map((rank) => rank.map(([collective]) => collective));

  test("pair up although one recording starts two collectives later", async () => {
    expect(await numbers(await openRanks(reduces(ENDS, 300), reduces(ENDS.slice(2), 100)))).toEqual([
      [-1, -1, 0, 1, 2, 3, 4, 5],
      [0, 1, 2, 3, 4, 5],
    ]);
  });

  test("stay within their process group", async () => {
    const ranks = ["1", "2", "1", "2"].map((name) => reduces([1000], 100, 0, { "Process Group Name": name }));
    expect(await numbers(await openRanks(...ranks))).toEqual([[0], [1], [0], [1]]);
  });

  test("correct a clock that they contradict", async () => {
    const run = await openRanks(reduces(ENDS, 300), reduces(ENDS, 100, 1700));
    const [first, second] = await matched(run);
    expect(second).toEqual(first.map(([collective, start]) => [collective, start + 200]));
    expect(run.warnings).toMatchObject([{ message: expect.stringMatching(/rank 1 .* 1.70 ms/) }]);
  });

  test("of unnamed groups that do not run together are not matched", async () => {
    const run = await openRanks(reduces(ENDS, 50), reduces([700, 1900, 4000, 4400, 7100, 7600, 9500, 11_000], 50));
    expect([new Set((await numbers(run)).flat()), codes(run)]).toEqual([new Set([-1]), []]);
  });
});
