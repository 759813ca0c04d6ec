import { rowsOf } from "@rankscope/core";
import { runFromDiagram } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { messages } from "../analyses.js";

const run = () =>
  runFromDiagram(`
    rank 0  SS..SS..SS.AA  to 1 bytes 100, to 1 bytes 1024, to 2 bytes 0
    rank 1  RRRR.RRRRR.AA  from 0 bytes 100, from 0 bytes 1024
    rank 2  ...........AA
  `);

test("pairs count at the send, and only a received message has a time", async () => {
  expect(rowsOf(await run().analyze(messages), "pairs")).toEqual([
    { sender: 0, receiver: 1, messages: 2, bytes: 1124, seconds: 10, bytesPerSecond: 112.4 },
    { sender: 0, receiver: 2, messages: 1, bytes: 0, seconds: null, bytesPerSecond: null },
  ]);
});

test("a power of two is the top of its size class", async () => {
  const sizes = rowsOf(await run().analyze(messages), "sizes");
  expect(sizes.map(({ fromBytes, toBytes }) => [fromBytes, toBytes])).toEqual([
    [0, 0],
    [65, 128],
    [513, 1024],
  ]);
});

test("collectives are summed over their members", async () => {
  expect(rowsOf(await run().analyze(messages), "collectives")).toEqual([
    { operation: "MPI_Allreduce", communicator: "MPI_COMM_WORLD", ranks: 3, calls: 3, bytes: 72, seconds: 6 },
  ]);
});

test("a window lists the messages sent in it, with their whole time", async () => {
  const result = await run().narrow({ from: 3, to: 6 }).analyze(messages, { each: true });
  expect(rowsOf(result, "messages")).toMatchObject([
    { bytes: 1024, sendSeconds: 4, receiveSeconds: 10, seconds: 6, callPath: ["main", "MPI_Send"] },
  ]);
  expect(rowsOf(result, "collectives")).toEqual([]);
});
