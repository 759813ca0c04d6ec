import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../../test/support.js";
import { allocationSize } from "./allocation.js";
import { balance } from "./balance.js";
import { arrayLimit } from "./job-array.js";
import { encodeRecord, readRecords, writeAtomically } from "./records.js";

test("shards are balanced by bytes, not by number", () => {
  const bytes = [10, 10, 60, 10, 10, 10, 10];
  expect(balance([...bytes.keys()], (shard) => bytes[shard], 2)).toEqual([[2], [0, 1, 3, 4, 5, 6]]);
  expect(balance([3, 5], () => 0, 4)).toEqual([[3], [5]]);
});

test("an array keeps to the lower of the site's two limits", () => {
  expect(arrayLimit("MaxArraySize            = 1001\nSchedulerParameters     = (null)\n")).toBe(1001);
  expect(arrayLimit("MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=50\n")).toBe(50);
});

test("an allocation's size is its tasks, or else its CPUs", () => {
  expect(allocationSize({ SLURM_NTASKS: "6", SLURM_JOB_CPUS_PER_NODE: "72" })).toBe(6);
  expect(allocationSize({ SLURM_JOB_CPUS_PER_NODE: "72(x2),36" })).toBe(180);
});

test("records come back as they were, and a cut file is noticed", () => {
  const file = path.join(temporaryFolder(), "shard");
  const { buffer } = Float64Array.of(1.5, Number.NaN);
  const value = { origin: 2n ** 60n, ids: new Map([[1, Int32Array.of(7)]]), blocks: [{ rows: 2, buffer }] };
  writeAtomically(file, `${file}.partial`, [...encodeRecord("first"), ...encodeRecord(value, [buffer])]);
  const [first, second] = readRecords(file);
  expect([first, second]).toEqual(["first", value]);
  expect([...new Float64Array(second.blocks[0].buffer)]).toEqual([1.5, Number.NaN]);

  fs.truncateSync(file, fs.statSync(file).size - 1);
  expect(() => {
    const [, cut] = readRecords(file);
    return cut;
  }).toThrow("ends early");
});
