import { gzipSync } from "node:zlib";
import { MESSAGE_TOTALS } from "@rankscope/core/internal";
import { expect, test } from "vitest";
import { callPathTotals, openFiles, providedRows, regionTotals } from "../profiles/testing.js";
import { ANCHOR, archive, members } from "./test-sample.js";

const open = async (files) => openFiles({ "profile.cubex": await archive(files) });

const PATHS = {
  "(outside)": [0, 16.5, 0.5],
  main: [2, 16, 2],
  "main > m::f": [2, 6, 4],
  "main > m::f > MPI_Send": [5e9, 2, 2],
  "main > g": [3, 8, 8],
};
const LAYOUTS = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => ({
  isLittle: bits % 2 > 0,
  isCompressed: bits % 4 > 1,
  isDense: bits > 3,
}));

test.each(LAYOUTS)("inclusive times become exclusive, without the artificial root, for %j", async (layout) => {
  const run = await open(members(layout));
  expect(await callPathTotals(run)).toEqual(PATHS);
  expect((await regionTotals(run, 0)).g).toEqual([3, 5, 5]);
});

test("a gzipped archive reads the same, and is found in its folder", async () => {
  const run = await openFiles({ "profile.cubex.gz": gzipSync(await archive(members())) });
  expect(await callPathTotals(run)).toEqual(PATHS);
});

test("a worker thread hangs under its fork, but adds nothing to the regions above", async () => {
  expect((await regionTotals(await open(members()))).main).toEqual([2, 14, 2]);
});

test("ranks, nodes, counters, sources and bytes are read", async () => {
  const run = await open(members());
  const { locations, system, counters, regions } = run.definitions;
  expect(locations.map(({ rank }) => rank)).toEqual([0, 0, 1]);
  expect(system).toEqual({ nodes: ["card 2", "card 2"], nodeOfRank: Int32Array.of(0, 1) });
  expect(counters).toEqual([{ name: "PAPI_L2_DCM", accumulated: true }]);
  expect(regions[1]).toEqual({ name: "m::f", paradigm: "user", file: "a.c", line: 2 });
  expect(run.metadata).toMatchObject({ Creator: "test", machine: "machine M" });
  expect(await providedRows(run, MESSAGE_TOTALS)).toMatchObject([{ rank: 1, region: 2, received: 0, bytes: 640 }]);
});

test("an unpacked archive reads the same", async () => {
  expect(await callPathTotals(await openFiles(members()))).toEqual(PATHS);
});

test("an archive that is cut short is refused, never read in part", async () => {
  const whole = await archive(members());
  for (let length = 200; length < Buffer.from(whole).indexOf("</cube>"); length += 331) {
    await expect(openFiles({ "a.cubex": whole.subarray(0, length) })).rejects.toThrow(/a\.cubex: cut short/);
  }
});

test.each([
  [{ "1.data": Buffer.from("CUBEX.DATA123") }, /"time" cannot be read: its values are cut short/],
  [{ "1.index": Buffer.from("CUBEX.INDEX\x01\0\0\0\0\0\x01\x7f\x7f\x7f\x7f") }, /its index is cut short/],
  [{ "anchor.xml": Buffer.from(ANCHOR.replace("<cube", '<!DOCTYPE cube [<!ENTITY a "b">]><cube')) }, /XML entities/],
  [{ "anchor.xml": Buffer.from(ANCHOR.replace("<program>", "<a>".repeat(100_001))) }, /which is the limit/],
  [{ "anchor.xml": Buffer.from(ANCHOR.replace("<program>", "<severity>")) }, /cube3to4/],
])("what cannot be read is refused with its cause (%#)", async (changes, message) => {
  await expect(open({ ...members(), ...changes })).rejects.toThrow(message);
});

test("without visits, calls are unknown", async () => {
  const { "0.data": _, "0.index": __, ...rest } = members();
  expect((await regionTotals(await open(rest))).MPI_Send).toEqual([Number.NaN, 2, 2]);
});
