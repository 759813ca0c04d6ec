import { EventKind } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { expect, test } from "vitest";
import { profileOf } from "../export/test-views.js";
import { formatsPlugin } from "../plugin.js";

/** One thread for 10 s. An event is [second, type, value, type, value…]. */
function open(pcf, ...events) {
  const records = events.map(([second, ...pairs]) => `2:1:1:1:1:${second * 1e9}:${pairs.join(":")}`);
  const prv = ["#Paraver (01/02/2024 at 10:00):10000000000_ns:1(1):1:1(1:1)", ...records, ""].join("\n");
  return readRun("run.prv", { host: memoryHost({ "run.prv": prv, "run.pcf": pcf }), plugins: [formatsPlugin] });
}
const labels = (type, name, values = {}) =>
  `EVENT_TYPE\n0 ${type} ${name}\nVALUES\n${Object.entries(values)
    .map((pair) => `${pair.join(" ")}\n`)
    .join("")}\n`;
const seconds = async (run) =>
  Object.fromEntries(Object.entries(await profileOf(run)).map(([path, [, s]]) => [path, s]));

test("HIP's calls are regions of a device", async () => {
  const run = await open(
    labels(63500000, "HIP library call", { 4: "hipDeviceSynchronize" }),
    [2, 63500000, 4],
    [10, 63500000, 0],
  );
  expect(await seconds(run)).toEqual({ "0 hipDeviceSynchronize": 8 });
  expect([run.definitions.regions[0].paradigm, run.warnings]).toEqual(["device", []]);
});

test("the new OpenMP types give parallel regions, their functions and barriers", async () => {
  const pcf = labels(60002, "OpenMP Parallel") + labels(60012, "Executed OpenMP parallel function", { 3: "relax" });
  const run = await open(
    pcf,
    [1, 60000, 43, 60002, 1],
    [2, 60002, 2, 60012, 3, 60013, 9],
    [6, 60000, 3, 60004, 26],
    [8, 60004, 0, 60000, 0],
    [9, 60012, 0, 60013, 0, 60002, 0],
    [10, 60002, 0, 60000, 0],
  );
  expect(await seconds(run)).toMatchObject({
    "0 !$omp parallel": 2,
    "0 !$omp parallel>!$omp team>relax": 5,
    "0 !$omp parallel>!$omp team>relax>!$omp barrier": 2,
  });
  expect(run.definitions.regions.filter(({ role }) => role === "barrier")).toHaveLength(1);
  expect(run.warnings).toEqual([]);
});

test("a program's own type keeps its names although OpenMP has its number", async () => {
  const run = await open(labels(60004, "Phase", { 26: "assemble" }), [1, 60004, 26], [4, 60004, 0]);
  expect(await seconds(run)).toEqual({ "0 assemble": 3 });
});

test("memory in use is a level, which is not summed like a hardware counter", async () => {
  const run = await open(
    labels(46000004, "Total memory in use"),
    [1, 46000004, 500],
    [2, 46000004, 700],
    [3, 46000004, 300],
  );
  const values = [];
  await run.events({
    begin() {},
    consume({ length, kind, bytes }) {
      for (let at = 0; at < length; at++) if (kind[at] === EventKind.Counter) values.push(bytes[at]);
    },
    end() {},
  });
  expect(run.definitions.counters).toEqual([{ name: "Total memory in use", unit: "bytes", accumulated: false }]);
  expect(values).toEqual([500, 700, 300]);
});

test("events of a type that is not read are counted in a warning", async () => {
  const run = await open(labels(69000000, "GASPI call"), [1, 69000000, 2, 40000033, 5], [2, 69000000, 0, 67000001, 1]);
  expect(run.warnings).toMatchObject([
    {
      code: "unknown-records",
      message: expect.stringContaining("3 events of the types 69000000 (GASPI call) and 67000001"),
    },
  ]);
});
