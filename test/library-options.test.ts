// What a program passes to the libraries is checked, and named as the program wrote it.
import { COMMUNICATION, REPLAY } from "@rankscope/core";
import { runFromDiagram } from "@rankscope/core/testing";
import { openRun } from "@rankscope/formats/node";
import { idealPlugin, predict } from "@rankscope/ideal";
import { imbalancePlugin, waits } from "@rankscope/imbalance";
import { profile } from "@rankscope/metrics";
import { graph } from "@rankscope/scaling";
import { expect, test } from "vitest";
import { sample } from "./support.js";

const run = runFromDiagram("rank 0 (ffBB)\nrank 1 (fBBB)", { plugins: [idealPlugin] });

test.each([
  ['predict has no option "latancy". Did you mean "latency"?', () => run.analyze(predict, { latancy: "1us" })],
  ['Did you mean "ranksPerNode"?', () => run.analyze(predict, { "ranks-per-node": 2 })],
  ['predict, option "latency": ', () => run.analyze(predict, { latency: "soon" })],
  ['profile has no option "top". It has: ungroup, ', () => run.analyze(profile, { top: 3 })],
  ['waits has no option "ranks". It has none.', () => run.analyze(waits, { ranks: [0] })],
  ['The replay has no option "bandwith"', async () => (await run.get(REPLAY))({ bandwith: "1Gb/s" })],
  ['narrow has no option "rank". Did you mean "ranks"?', () => run.narrow({ rank: [0] })],
  ['narrow, option "to": it must be a number of seconds, not the text "1ms".', () => run.narrow({ to: "1ms" })],
  ['narrow, option "ranks": it must be an array of ranks', () => run.narrow({ ranks: 0 })],
  ['narrow, option "steps": it must be the first and the last step', () => run.narrow({ steps: [3] })],
  ['openRun has no option "plugin". Did you mean "plugins"?', () => openRun(sample, { plugin: [] })],
  ['openRun, option "memory": it must be a number of bytes', () => openRun(sample, { memory: "4GiB" })],
  ['settings has no option "correctClock"', () => openRun(sample, { settings: { correctClock: false } })],
])("%s", async (message, call) => {
  await expect((async () => call())()).rejects.toThrow(message);
});

test("an option that is undefined is not given", async () => {
  expect(run.narrow({ from: undefined })).toBe(run);
  expect((await run.analyze(waits, { machine: undefined })).analysis).toBe("waits");
});

test("a loop up to a table's length says why it cannot work", async () => {
  const { sends } = await (await openRun(sample)).get(COMMUNICATION);
  const bytes = () => Array.from({ length: sends.length }, (_, row) => sends.bytes.get(row));
  expect(bytes).toThrow("go from first[location] up to end[location]");
});

test("the task graph is the same whichever plugins the run was opened with", async () => {
  const graphWith = async (plugins) => (await (await openRun(sample, { plugins })).analyze(graph)).tables;
  expect(await graphWith([])).toEqual(await graphWith([imbalancePlugin]));
});
