import { LOOPS, STEPS } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { randomPrograms, runFromPrograms, seededRandom } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { metricsPlugin } from "../plugin.js";

const times = (count, step) => Array.from({ length: count }, (_, index) => step(index)).flat();
const work = (seconds, compute = "work") => ({ compute, seconds });
const allreduce = { collective: "Allreduce" };
const swap = (rank) => ({ call: "Sendrecv", to: 1 - rank, from: 1 - rank });

/** The loop of a two-rank program, with rank 0's boundaries in seconds. */
async function loopOf(program, rank = 0) {
  const run = runFromPrograms([program(0), program(1)], { plugins: [metricsPlugin] });
  const steps = await run.get(STEPS);
  return steps && { ...steps, seconds: [...steps.boundaries[rank]].map((ticks) => ticks / run.ticksPerSecond) };
}

/** Computation under a name of its own each time, so that no region repeats. */
function unnamed(program) {
  return (rank) => program(rank).map((step, index) => ("compute" in step ? work(step.seconds, `code${index}`) : step));
}

describe("from regions", () => {
  test("the outermost repeated region is the step, with its computation before and after its calls", async () => {
    const step = (index) => ({
      region: "step",
      steps: [work(1 + index, "head"), ...times(7, () => [work(1), allreduce]), work(2, "tail")],
    });
    expect(await loopOf(() => [work(5, "setup"), ...times(4, step), work(3, "output")])).toMatchObject({
      name: "step",
      seconds: [5, 15, 26, 38, 51],
    });
  });

  test("the many calls of two exchanges are no steps", async () => {
    const exchange = (rank) => times(8, () => [work(1e-5, "pack"), swap(rank)]);
    expect(
      await loopOf((rank) => [...exchange(rank), work(1, "a"), ...exchange(rank), work(1, "b"), ...exchange(rank)]),
    ).toBeNull();
  });

  test("occasional extra work stays in its step", async () => {
    const extra = { region: "output", steps: [work(1, "pack"), { collective: "Reduce" }] };
    const loop = await loopOf(() => times(12, (index) => [work(2), allreduce, ...(index % 4 === 1 ? [extra] : [])]));
    expect(loop.seconds).toEqual([0, 2, 5, 7, 9, 11, 14, 16, 18, 20, 23, 25, 27]);
  });

  test("an inner solver of varying length does not shift the steps", async () => {
    const step = (index) => ({
      region: "step",
      steps: times([1, 3, 2, 2][index], () => [work(1), allreduce]).concat({ collective: "Barrier" }),
    });
    expect((await loopOf(() => times(4, step))).seconds).toEqual([0, 1, 4, 6, 8]);
  });

  test("a program without communication has steps too", async () => {
    expect((await loopOf(() => [work(1, "setup"), ...times(3, () => [work(2), work(1, "more")])])).seconds).toEqual([
      1, 4, 7, 10,
    ]);
  });

  test("waiting for a rank that is still starting up is no part of the first step", async () => {
    const program = (rank) => [work(rank === 0 ? 100 : 0, "read"), ...times(20, () => [work(1), allreduce])];
    expect((await loopOf(program, 1)).seconds).toEqual(times(21, (index) => 100 + index));
  });

  test("a program that does each thing once has no loop", async () => {
    const part = (index) => [{ region: `part${index}`, steps: [work(1), allreduce] }, { collective: "Barrier" }];
    expect(await loopOf(() => times(8, part))).toBeNull();
  });
});

describe("from MPI calls", () => {
  test("an exchange with each neighbour is one step, not several", async () => {
    const loop = await loopOf(unnamed((rank) => times(6, () => [work(2), ...times(4, () => swap(rank))])));
    expect(loop).toMatchObject({ name: "MPI_Sendrecv", seconds: [0, 2, 4, 6, 8, 10, 12] });
  });

  test("a step may communicate first", async () => {
    const loop = await loopOf(unnamed((rank) => times(5, () => [swap(rank), swap(rank), work(2)])));
    expect(loop.seconds).toEqual([0, 2, 4, 6, 8, 10]);
  });

  test("start-up is left out, with or without a call that ends it", async () => {
    for (const between of [[], [allreduce, { collective: "Bcast" }]]) {
      const program = (rank) => [work(rank === 0 ? 100 : 0), ...between, ...times(20, () => [work(1), allreduce])];
      expect((await loopOf(unnamed(program))).seconds).toEqual(times(21, (index) => 100 + index));
    }
  });

  test("two stages that one collective closes are one step", async () => {
    const loop = await loopOf(unnamed((rank) => times(4, () => [work(1), swap(rank), work(1), swap(rank), allreduce])));
    expect(loop.seconds).toEqual([0, 2, 4, 6, 8]);
  });

  test("occasional collectives and slow steps change no count", async () => {
    const step = (rank) => (index) => [
      work([3, 4, 11].includes(index) ? 30 : 1),
      swap(rank),
      ...(index % 5 === 4 ? [allreduce] : []),
    ];
    expect((await loopOf(unnamed((rank) => times(20, step(rank))))).count).toBe(20);
  });
});

test("whatever is found in a random program has rising boundaries inside the run", async () => {
  let found = 0;
  for (let seed = 0; seed < 80; seed++) {
    const programs = randomPrograms(seed);
    const run = runFromPrograms(
      seed % 2 ? programs : programs.map((_, rank) => unnamed((own) => programs[own])(rank)),
      { plugins: [metricsPlugin] },
    );
    const [steps, { start, end }] = await Promise.all([run.get(STEPS), run.get(EXTENTS)]);
    for (const times of steps?.boundaries.filter(Boolean) ?? []) {
      expect(times, `seed ${seed}`).toHaveLength(steps.count + 1);
      expect([start, ...times, end], `seed ${seed}`).toEqual([start, ...times, end].sort((a, b) => a - b));
    }
    found += Number(steps !== null);
  }
  expect(found).toBeGreaterThan(5);
});

test("numbered regions are the steps, but numbered functions are not", async () => {
  const stepsNamed = (name) => () => [
    work(3),
    ...times(2, (index) => ({ region: name(index), steps: [work(4 + index)] })),
  ];
  expect(await loopOf(stepsNamed((index) => `ProfilerStep#${551 + index}`))).toMatchObject({ seconds: [3, 7, 12] });
  expect(await loopOf(stepsNamed((index) => `step_${index}`))).toBeNull();
});

describe("nests", () => {
  const nestOf = async (program, settings = {}) => {
    const run = runFromPrograms([program(0), program(1)], { plugins: [metricsPlugin], settings });
    const { all, steps } = await run.get(LOOPS);
    return {
      steps: steps?.count,
      loops: all.map(({ depth, count, every }) => [every ? `every ${every}` : depth, count]),
    };
  };
  const iteration = (rank) => [work(1), swap(rank), allreduce];
  const solves = [9, 14, 11, 17, 12, 10];
  const solver = (rank) =>
    times(6, (step) => [work(2), { collective: "Bcast" }, ...times(solves[step], () => iteration(rank))]);

  test("a solver of varying length lies inside the steps", async () => {
    expect(await nestOf(unnamed(solver))).toEqual({
      steps: 6,
      loops: [
        [1, 6],
        [2, 73],
      ],
    });
  });

  test("the user may take another loop's iterations as the steps", async () => {
    expect((await nestOf(unnamed(solver), { loop: 2 })).steps).toBe(73);
    await expect(nestOf(unnamed(solver), { loop: 3 })).rejects.toThrow("there is no loop 3");
  });

  test("output every ten steps is no loop around them, however long it takes", async () => {
    const output = [work(20), { collective: "Reduce" }];
    const program = (rank) => times(60, (step) => [...iteration(rank), ...(step % 10 === 9 ? output : [])]);
    expect(await nestOf(unnamed(program))).toEqual({
      steps: 60,
      loops: [
        [1, 60],
        ["every 10", 6],
      ],
    });
  });

  test("a new partition whenever it is needed is no loop around the steps", async () => {
    const program = (rank) =>
      times(6, (epoch) => [
        { collective: "Allgather" },
        ...times(solves[epoch], () => [work(1), { ...swap(rank), bytes: 800 + 8 * epoch }, allreduce]),
      ]);
    expect((await nestOf(unnamed(program))).steps).toBe(73);
  });

  test("a kernel that runs twice in each step does not double the steps", async () => {
    const kernel = (rank) => ({ region: "kernel", steps: [work(1), swap(rank)] });
    const update = { region: "update", steps: [work(0.1), allreduce] };
    expect((await nestOf((rank) => times(25, () => [kernel(rank), kernel(rank), update]))).steps).toBe(25);
  });

  test("a first pass that lacks a call of all the steps is set-up", async () => {
    const forces = (rank) => [work(1), swap(rank), allreduce];
    const program = (rank) => [...forces(rank), ...times(8, () => [...forces(rank), { collective: "Bcast" }])];
    expect((await nestOf(unnamed(program))).steps).toBe(8);
  });

  test("a marker that skips steps gives no count", async () => {
    const exchange = (rank) => [
      work(1e-6),
      swap(rank),
      work(1e-6),
      { ...swap(rank), bytes: 16 },
      work(1e-6),
      swap(rank),
    ];
    const program = (rank) => times(300, (step) => [...exchange(rank), ...(step % 15 < 5 ? [] : [allreduce])]);
    expect([undefined, 300]).toContain((await nestOf(unnamed(program))).steps);
  });

  test("random nests with noisy times get their count, or none", async () => {
    const outcomes = { right: 0, none: 0, wrong: [] };
    for (let seed = 0; seed < 60; seed++) {
      const random = seededRandom(seed);
      const pick = (...values) => values[Math.floor(random() * values.length)];
      const [count, neighbours, period, hasSolver, hasReduction, isNamed] = [
        pick(6, 12, 20, 31),
        pick(1, 2, 4),
        pick(0, 5, 10),
        pick(false, true),
        pick(false, true),
        pick(false, true),
      ];
      const trips = times(count, () => 6 + Math.floor(random() * 12));
      const noisy = (seconds, name) => work(seconds * (0.8 + 0.4 * random()) * (random() < 0.02 ? 5 : 1), name);
      const within = (region, steps) => (isNamed ? [{ region, steps }] : steps);
      const halo = (rank) => times(neighbours, (tag) => ({ ...swap(rank), tag }));
      const program = (rank) => [
        noisy(20, "read"),
        { collective: "Bcast" },
        ...times(count, (step) => [
          ...within("advect", [noisy(1, "flux"), ...halo(rank), ...(hasReduction ? [allreduce] : [])]),
          ...(hasSolver
            ? within(
                "solve",
                times(trips[step], () => [noisy(0.3, "apply"), { ...swap(rank), bytes: 64 }, allreduce]),
              )
            : []),
          ...(period && step % period === 0 ? within("output", [noisy(2, "pack"), { collective: "Reduce" }]) : []),
        ]),
        { collective: "Barrier" },
      ];
      const { steps } = await nestOf(isNamed ? program : unnamed(program));
      if (steps === count) outcomes.right++;
      else if (steps === undefined) outcomes.none++;
      else
        outcomes.wrong.push(
          `seed ${seed}: ${steps} for ${[count, neighbours, period, hasSolver, hasReduction, isNamed]}`,
        );
    }
    expect(outcomes.wrong).toEqual([]);
    expect(outcomes.right).toBeGreaterThan(54);
  });
});
