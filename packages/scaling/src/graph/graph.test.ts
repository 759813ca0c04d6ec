import { rowsOf } from "@rankscope/core";
import { runFromPrograms } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { graph } from "../index.js";

const work = (compute, seconds = 1) => ({ compute, seconds });
const times = (count, body) => Array.from({ length: count }, () => body).flat();
const graphOf = (ranks, program, options) =>
  runFromPrograms(Array.from({ length: ranks }, (_, rank) => program(rank))).analyze(graph, options);
const loopsOf = (result) => rowsOf(result, "tasks").filter(({ kind }) => kind === "loop");
const task = (result, label) => rowsOf(result, "tasks").find((row) => row.label === label);
const allreduce = { collective: "Allreduce" };

test("repeats fold into nested loops, with their times and sizes", async () => {
  const shift = (rank) => ({ call: "Sendrecv", to: (rank + 1) % 4, from: (rank + 3) % 4, bytes: 512 });
  const result = await graphOf(4, (rank) => [
    { collective: "Bcast" },
    ...times(6, [...times(5, [work("smooth"), shift(rank), { collective: "Barrier" }]), work("norm", 2), allreduce]),
  ]);
  const [outer, inner] = loopsOf(result);
  expect(loopsOf(result)).toHaveLength(2);
  expect([outer, inner]).toMatchObject([
    { count: 6, seconds: 42 },
    { count: 5, seconds: 30, parent: outer.id },
  ]);
  expect(task(result, "MPI_Sendrecv")).toMatchObject({ parent: inner.id, bytes: 512 });
  expect(task(result, "norm")).toMatchObject({ parent: outer.id, seconds: 12 });
});

test("ranks with other work form a class", async () => {
  const result = await graphOf(8, (rank) =>
    times(4, [work("solve"), ...(rank % 4 === 1 ? [work("refine")] : []), allreduce]),
  );
  expect(rowsOf(result, "classes").map(({ ranks }) => ranks)).toEqual([
    [0, 2, 3, 4, 6, 7],
    [1, 5],
  ]);
  expect(task(result, "refine")).toMatchObject({ runBy: "1 and 5", seconds: 4 });
});

test("the graph does not grow with the ranks or the iterations", async () => {
  const labels = async (ranks, steps) =>
    rowsOf(await graphOf(ranks, () => times(steps, [work("solve"), allreduce])), "tasks").map(({ label }) => label);
  expect(await labels(32, 500)).toEqual(await labels(2, 3));
});

test("small tasks merge until the graph fits, and the large one stays", async () => {
  const phases = Array.from({ length: 200 }, (_, k) => ({
    region: `phase${k}`,
    steps: [work(`work${k}`, k === 77 ? 500 : 1), allreduce],
  }));
  const result = await graphOf(2, () => phases, { maxTasks: 12 });
  expect(rowsOf(result, "tasks").length).toBeLessThanOrEqual(12);
  expect(task(result, "work77").seconds).toBe(500);
});
