import { expect, test } from "vitest";
import { wavefront } from "../../examples/wavefront.js";
import { collective, compute, evaluate, gridOf, message, parallel, pipeline, repeat, sequence } from "../index.js";

const network = { latency: 1, bandwidth: 100, nodeLatency: 0.25, nodeBandwidth: 1000 };
const seconds = (task, ranks, more = {}) =>
  evaluate(task, { ranks, size: 80, network: { ...network, ...more } }).seconds;

test("sequences add, loops multiply, and of parallel tasks the slowest counts", () => {
  const solve = compute("solve", ({ ranks, size }) => size / ranks);
  const program = sequence(compute("read", 3), repeat(10, parallel(solve, message("halo", 400))));
  expect(evaluate(program, { ranks: 8, size: 80, network }).parts).toEqual([
    { name: "solve", kind: "computation", seconds: 100 },
    { name: "read", kind: "computation", seconds: 3 },
  ]);
  expect(seconds(program, 40)).toBe(3 + 10 * (1 + 4));
});

test("messages share their node's link, and one node needs none", () => {
  const halo = message("halo", 100, 2);
  expect(seconds(halo, 1)).toBe(0);
  expect(seconds(halo, 8)).toBe(1 + 2);
  expect(seconds(halo, 8, { ranksPerNode: 4 })).toBe(1 + 8);
  expect(seconds(halo, 4, { ranksPerNode: 4 })).toBe(0.25 + 0.2);
});

test("a collective costs what its algorithm does", () => {
  expect(seconds(collective("allreduce", 100), 16)).toBe(4 * 2);
  expect(seconds(collective("allreduce", 100, 4), 16)).toBe(2 * 2);
  expect(seconds(collective("alltoall", 1000), 16, { alltoallContention: 2 })).toBe(15 * (1 + 20));
});

test("a pipeline fills once, and then runs at the pace of its slowest stage", () => {
  const through = (bytes) => pipeline({ items: 5, hops: 3 }, compute("work", 2), message("pass", bytes));
  expect(seconds(through(100), 4)).toBe(5 * 2 + 3 * (2 + 2));
  expect(seconds(through(600), 4)).toBe(2 + 4 * 6 + 3 * (2 + 7));
});

test("a wavefront on a 4 × 2 grid", () => {
  const model = wavefront({ steps: 2, blocks: 8, blockSeconds: 10, faceBytes: 0 });
  // 32 blocks, 3 + 4 + 3 + 4 hops of a block and a latency, and three rounds of the Allreduce.
  expect(seconds(model, 8)).toBeCloseTo(2 * (320 + 14 * 11 + 3 * 1.08));
});

test("a formula that gives no time is named", () => {
  const broken = compute("solve", ({ ranks }) => 10 - ranks);
  expect(() => seconds(broken, 16)).toThrow('"solve" gives -6 at 16 ranks');
  expect(() => seconds(broken, 0)).toThrow("no rank count");
});

test.each([
  [12, [4, 3]],
  [7, [7, 1]],
  [4, [2, 2, 1]],
  [32, [4, 4, 2]],
  [1000, [10, 10, 10]],
])("%i ranks form the grid %j", (ranks, sides) => {
  expect(gridOf(ranks, sides.length)).toEqual(sides);
});
