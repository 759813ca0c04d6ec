// Small traces that have broken other tools. Those of one format, of damage and of clocks are tested with their topic.

import { rowsOf } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { expect, test } from "vitest";
import { BUILT_IN as plugins } from "../apps/cli/src/built-in.js";
import { enter, leave, receive, sampleArchive, send } from "../packages/formats/src/otf2/test-sample.js";

const SECOND = 1e9;
const analyses = plugins.flatMap((plugin) => plugin.analyses ?? []);

async function analyse(sample, name) {
  const run = await readRun("run", { host: memoryHost(sampleArchive(sample)), plugins });
  return run.analyze(analyses.find((analysis) => analysis.name === name));
}

test.each([3n * 10n ** 14n, 2n ** 63n + 1n])("with no global offset, 2 s from tick %s are 2 s", async (start) => {
  const events = [
    [start, enter(0)],
    [start + 2n * BigInt(SECOND), leave(0)],
  ];
  expect(rowsOf(await analyse({ locations: [{ events }] }, "summary"), "run")[0].seconds).toBe(2);
});

test("a trace that ends inside regions gives numbers in every analysis", async () => {
  const events = [enter(0), enter(1), leave(1), enter(2)].map((record, k) => [[0, 1, 3, 4][k] * SECOND, record]);
  const sample = { regions: ["main", "f", "g"], locations: [{ events }] };
  expect(rowsOf(await analyse(sample, "profile"), "regions")).toContainEqual(
    expect.objectContaining({ region: "f", inclusiveSeconds: 2 }),
  );
  for (const name of ["summary", "profile", "waits", "causes", "ideal", "messages"]) {
    const { verdict, findings, warnings } = await analyse(sample, name);
    expect(warnings.map(({ message }) => message).join(), name).toContain("end inside main and g");
    expect(JSON.stringify([verdict, findings, warnings]), name).not.toMatch(/NaN|Infinity|undefined/);
  }
});

test("rank 0 of a communicator of world ranks 3 and 1 is world rank 3, in a replay too", async () => {
  const inMain = (...events) => ({ events: [[0, enter(0)], ...events, [5 * SECOND, leave(0)]] });
  const sample = {
    regions: ["main", "MPI_Send", "MPI_Recv"],
    communicators: [[[3, 1]]],
    locations: [
      {
        events: [
          [0, enter(0)],
          [SECOND, leave(0)],
        ],
      },
      inMain([SECOND, enter(2)], [4 * SECOND, receive(0, 1, 0, 8)], [4 * SECOND, leave(2)]),
      {
        events: [
          [0, enter(0)],
          [SECOND, leave(0)],
        ],
      },
      inMain([3 * SECOND, enter(1)], [3 * SECOND, send(1, 1, 0, 8)], [4 * SECOND, leave(1)]),
    ],
  };
  const messages = await analyse(sample, "messages");
  expect(rowsOf(messages, "pairs")).toMatchObject([{ sender: 3, receiver: 1, messages: 1, bytes: 8 }]);
  expect(messages.warnings).toEqual([]);
  expect(rowsOf(await analyse(sample, "waits"), "ranks")).toMatchObject([
    { rank: 1, pattern: "late-sender", seconds: 2 },
  ]);
  expect(rowsOf(await analyse(sample, "ideal"), "efficiency")).toMatchObject([{ seconds: 5, idealSeconds: 4 }]);
});
