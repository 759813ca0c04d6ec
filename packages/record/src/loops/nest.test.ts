import { seededRandom } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { nestOf } from "./nest.js";

const times = (count, step) => Array.from({ length: count }, (_, index) => step(index)).flat();

/** A program is a list of stacks, such as "main:3 solve:7 Allreduce", and of the computation between them. */
function nest(program) {
  const walk = { parent: [0], key: [""], leaves: [], times: [], start: 0, end: 0 };
  const ids = new Map();
  for (const step of program) {
    walk.end += typeof step === "number" ? step : 0.001;
    if (typeof step === "number") continue;
    let node = 0;
    for (const name of step.split(" ")) {
      const path = `${node} ${name}`;
      if (!ids.has(path)) {
        ids.set(path, walk.parent.push(node) - 1);
        walk.key.push(name);
      }
      node = ids.get(path);
    }
    walk.leaves.push(node);
    walk.times.push(walk.end);
  }
  return nestOf(walk);
}
const countsOf = (program) => nest(program)?.rivals.map((starts) => starts.length - 1);

const solve = (caller, trips) => [
  `${caller} solve:1 Allreduce`,
  ...times(trips, () => [`${caller} solve:2 halo:1 Sendrecv`, 1, `${caller} solve:2 halo:2 Sendrecv`]).flatMap(
    (step, at) => (at % 3 === 2 ? [step, `${caller} solve:3 Allreduce`] : step),
  ),
];

test("the pass before the loop is no step, but its solver's iterations count", () => {
  const trips = [7, 4, 6, 5, 8];
  const { rivals, inner } = nest([
    ...solve("main:1", 12),
    ...times(5, (step) => [...solve("main:3", trips[step]), "main:4 Reduce"]),
  ]);
  expect(rivals).toEqual([[37, 60, 74, 94, 111, 137]]);
  expect(inner.map(({ depth, marks }) => [depth, marks.length])).toEqual([[1, 42]]);
});

test("two like halves of a step, and a call that is sometimes repeated, change no count", () => {
  const half = (line, waits) => [1, `main:1 step:${line} Isend`, ...times(waits, () => `main:1 step:${line} Waitsome`)];
  expect(countsOf(times(80, (step) => [...half(1, step % 7 ? 1 : 2), ...half(2, 1)]))).toEqual([80]);
});

test.each([0, 9])("output every ten steps is no loop around them, from step %i", (first) => {
  const step = (index) => [
    ...(index % 10 === first ? [3, "main:1 Gather"] : []),
    "main:2 force:1 Sendrecv",
    1,
    "main:2 force:2 Sendrecv",
  ];
  expect(countsOf(times(61, step))).toEqual([61]);
});

test("a loop over commands is no main loop, but the one in the longest command is", () => {
  const read = ["main:1 Bcast", 0.01];
  const run = times(30, () => [1, "main:2 run:1 Allreduce"]);
  const short = [...read, "main:2 set:1 Allreduce"];
  expect(countsOf([...times(5, () => short), ...read, ...run, ...short])).toEqual([30]);
});

test("a solver in the function that holds the steps leaves both open", () => {
  const trips = [3, 5, 4, 6];
  const program = times(4, (step) => ["main:1 Bcast", ...times(trips[step], () => [1, "main:2 Allreduce"])]);
  expect(countsOf(program)).toEqual([4, 18]);
});

test("steps that no site counts are left to the pattern of calls", () => {
  const step = (index) => [1, ...times(4, () => "main:1 Sendrecv"), ...(index % 10 === 0 ? ["main:2 Reduce"] : [])];
  expect(countsOf(times(60, step))).toBeUndefined();
});

test("a loop of the start-up is not the run's", () => {
  expect(countsOf([...times(10, () => [1, "main:1 Bcast"]), 30, "main:2 Reduce"])).toBeUndefined();
});

test("random nests with noisy times get their count, or none", () => {
  let right = 0;
  for (let seed = 0; seed < 100; seed++) {
    const random = seededRandom(seed);
    const pick = (...values) => values[Math.floor(random() * values.length)];
    const [count, neighbours, period, hasSolver] = [pick(6, 12, 31), pick(1, 2, 6), pick(0, 5, 10), pick(0, 1)];
    const program = times(count, (step) => [
      ...times(neighbours, () => "main:2 advect:1 Sendrecv"),
      1,
      "main:3 Allreduce",
      ...(hasSolver ? solve("main:4", pick(4, 5, 9, 10)) : []),
      ...(period && step % period === 0 ? [2, "main:5 Gather"] : []),
    ]).map((step) => (typeof step === "number" ? step * (0.8 + 0.4 * random()) * (random() < 0.02 ? 3 : 1) : step));
    const counts = countsOf([3, "main:1 Bcast", ...program]);
    expect([undefined, [count]], `seed ${seed}`).toContainEqual(counts);
    if (counts) right++;
  }
  expect(right).toBeGreaterThan(90);
});
