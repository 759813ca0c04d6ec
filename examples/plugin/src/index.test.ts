import { rowsOf } from "@rankscope/core";
import { runFromDiagram } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { unexpected } from "./index.js";

// Three messages are sent before the first receive, at 7. The fourth is sent at 15, when its receive is waiting.
const run = runFromDiagram(`
  time    012345678901234567
  rank 0  .S.S.S.........S..  to 1 bytes 100, to 1 bytes 20, to 1 bytes 3, to 1 bytes 5000
  rank 1  .......R.R.R.RRRR.  from 0, from 0, from 0, from 0
`);

test("counts the messages that are sent before their receive", async () => {
  const result = await run.analyze(unexpected);
  expect(rowsOf(result, "queues")).toEqual([
    { rank: 1, messages: 3, peakMessages: 3, peakBytes: 123 },
    { rank: 0, messages: 0, peakMessages: 0, peakBytes: 0 },
  ]);
  expect(result.findings).toEqual([]);
});

test("a queue longer than --longest is a finding", async () => {
  const { findings } = await run.analyze(unexpected, { longest: 2 });
  expect(findings).toMatchObject([{ id: "unexpected-messages", ranks: [1] }]);
});

test("keeps to the selected ranks and time", async () => {
  const result = await run.narrow({ ranks: [1], from: 8 }).analyze(unexpected);
  expect(rowsOf(result, "queues")).toEqual([{ rank: 1, messages: 2, peakMessages: 2, peakBytes: 23 }]);
});
