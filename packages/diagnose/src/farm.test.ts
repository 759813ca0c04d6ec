import { runFromPrograms } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { summary } from "./index.js";

const [WORKERS, ROUNDS] = [[1, 2, 3, 4, 5], 20];

/** Rank 0 hands tasks of 1 s to five workers. Both parts lie in main. */
async function findingsOf({ merging = 0, lastTask = 1 }) {
  const serve = (worker) => [
    { call: "Recv", from: worker },
    ...(merging ? [{ compute: "merge", seconds: merging }] : []),
    { call: "Send", to: worker },
  ];
  const work = (worker) =>
    Array.from({ length: ROUNDS }, (_, round) => [
      { call: "Send", to: 0 },
      { call: "Recv", from: 0 },
      { compute: "task", seconds: worker === 3 && round === ROUNDS - 1 ? lastTask : 1 },
    ]).flat();
  const programs = [Array(ROUNDS).fill(WORKERS.flatMap(serve)).flat(), ...WORKERS.map(work)];
  const end = (rank) => (rank ? work(rank).slice(0, 2) : [1, 2, 4, 5, 3].flatMap(serve));
  const ended = programs.map((steps, rank) => [...steps, ...end(rank), { collective: "Barrier" }]);
  return (await runFromPrograms(ended, { latency: 1e-5 }).analyze(summary)).findings;
}

test("a master that keeps up delays nobody", async () => {
  expect(await findingsOf({})).toMatchObject([{ id: "idle-servers" }]);
});

test("a master that cannot keep up is the cause", async () => {
  expect((await findingsOf({ merging: 0.4 }))[0]).toMatchObject({ id: "busy-master", ranks: [0] });
});

test("a long last task costs what sharing it would save", async () => {
  const finding = (await findingsOf({ lastTask: 11 })).find(({ id }) => id === "load-imbalance");
  expect(finding).toMatchObject({ ranks: [3], gainSeconds: expect.closeTo(10 - 10 / 5) });
  expect(finding.advice).toContain("begin with the longest pieces");
});
