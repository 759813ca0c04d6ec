import { COMMUNICATION } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { expect, test } from "vitest";
import { formatsPlugin } from "../plugin.js";
import { enter, leave, sampleArchive, send } from "./test-sample.js";

const regions = ["MPI_Send", "MPI_Mprobe", "MPI_Mrecv", "MPI_Imrecv", "MPI_Wait"];
const call = (region, from, to, ...records) => [
  [from, enter(region)],
  [to, ...records, leave(region)],
];
const open = (...locations) =>
  readRun("run", {
    host: memoryHost(sampleArchive({ regions, locations: locations.map((calls) => ({ events: calls.flat() })) })),
    plugins: [formatsPlugin],
  });

test("matched receives get their sender and tag from their probe", async () => {
  const run = await open(
    [call(0, 5, 6, send(1, 0, 7, 64)), call(0, 20, 21, send(1, 0, 8, 65))],
    [
      call(1, 1, 7, [89, 0, 0, 7, 33]),
      call(2, 8, 9, [90, 33, 64]),
      call(1, 10, 22, [89, 0, 0, 8, 34]),
      call(3, 23, 24, [91, 34, 500]),
      call(4, 25, 26, [92, 500, 65]),
    ],
  );
  const { receives, sends, calls } = await run.get(COMMUNICATION);
  const rows = [0, 1].map((at) => receives.first[1] + at);
  expect(rows.map((row) => sends.bytes.get(receives.send.get(row)))).toEqual([64, 65]);
  expect(rows.map((row) => receives.completeCall.get(row) - calls.first[1])).toEqual([1, 4]);
  expect(run.warnings).toEqual([]);
});

test("records of a later version, and a receive without its probe, are counted in a warning", async () => {
  const run = await open([call(2, 1, 2, [120, 5], [121], [90, 33, 64])]);
  expect((await run.get(EXTENTS)).events).toBe(5);
  expect(run.warnings).toMatchObject([
    { code: "unknown-records", message: expect.stringContaining("3 event records") },
  ]);
});
