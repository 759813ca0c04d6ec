import { analyze, CRITICAL_PATH, rowsOf } from "@rankscope/core";
import { runFromPrograms } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { compare } from "../analyses.js";
import { metricsPlugin } from "../plugin.js";

const work = (seconds, compute = "work") => ({ compute, seconds });
const allreduce = { collective: "Allreduce" };
const runOf = (steps, ranks = 2, settings = {}) =>
  runFromPrograms(
    Array.from({ length: ranks }, (_, rank) => (typeof steps === "function" ? steps(rank) : steps)),
    { plugins: [metricsPlugin], settings },
  );
const compared = (runs, options = {}) => analyze(compare, { runs, options });

test("the largest change comes first, and a region that one run lacks is marked", async () => {
  const result = await compared([runOf([work(5), work(1, "old")]), runOf([work(9)])]);
  expect(rowsOf(result, "regions").slice(0, 2)).toMatchObject([
    { region: "work", beforeSeconds: 10, afterSeconds: 18, changeMeanSeconds: 4, only: null },
    { region: "old", beforeSeconds: 2, afterSeconds: null, only: "before" },
  ]);
  expect(result.findings.map(({ id }) => id)).toEqual(["slower", "faster"]);
});

test("runs of different sizes are compared by the mean rank", async () => {
  const result = await compared([runOf([work(8)], 2), runOf([work(4)], 4)]);
  expect(rowsOf(result, "regions")[0]).toMatchObject({ beforeSeconds: 16, afterSeconds: 16, changeMeanSeconds: -4 });
  expect(rowsOf(result, "settings")).toEqual([{ setting: "ranks", before: "2", after: "4" }]);
});

test("names that differ only by a tool's spelling are one region", async () => {
  const result = await compared([runOf([work(1, "SOLVE")]), runOf([work(2, "solve_")])]);
  expect(rowsOf(result, "regions")[0]).toMatchObject({ region: "solve_", beforeSeconds: 2, afterSeconds: 4 });
});

test("one rank's extra work is blamed, not the call in which the others wait", async () => {
  const result = await compared([
    runOf([work(4), allreduce], 4),
    runOf((rank) => [work(rank === 1 ? 7 : 4), allreduce], 4),
  ]);
  expect(result.findings).toMatchObject([{ id: "slower", callPath: ["main", "work"], seconds: 12 }]);
});

test("the gate opens only above the threshold", async () => {
  const failure = async (seconds) =>
    (await compared([runOf([work(100)]), runOf([work(seconds)])], { failAbove: "5%" })).failure;
  expect([await failure(50), await failure(105)]).toEqual([undefined, undefined]);
  expect(await failure(106)).toContain("6.0% more time");
});

test("repeats give a noise level, and a change within it passes the gate", async () => {
  // Each side's mean has a standard error of 10, so the change has one of 10√2.
  const result = await compared(
    [90, 110, 100, 120].map((seconds) => runOf([work(seconds)])),
    { failAbove: "5%" },
  );
  expect(rowsOf(result, "run")[0].noise).toBeCloseTo(0.2 * Math.SQRT2, 9);
  expect(result).toMatchObject({ failure: undefined, findings: [] });
});

test("runs that make no two sides are refused", async () => {
  await expect(compared([1, 2, 3].map((seconds) => runOf([work(seconds)])))).rejects.toThrow("--before N");
  await expect(
    compared(
      [1, 2, 3].map((ranks) => runOf([work(1)], ranks)),
      { before: 1 },
    ),
  ).rejects.toThrow("no repeats");
});

test("with production steps, a slower start-up is outweighed by faster steps", async () => {
  const job = (setup, step) =>
    runOf(
      [
        work(setup, "setup"),
        ...Array(10)
          .fill([work(step), allreduce])
          .flat(),
      ],
      2,
      { productionSteps: 1000 },
    );
  const result = await compared([job(10, 2), job(50, 1)]);
  expect(rowsOf(result, "run")).toMatchObject([{ beforeSeconds: 2010, afterSeconds: 1050 }]);
  expect(result.findings[0]).toMatchObject({ id: "faster", callPath: ["main", "work"] });
});

test("along the critical path, the last rank's region has the whole change", async () => {
  // Rank 1 arrives last, so the path lies on it from start to end.
  const pathOn = (seconds) => ({
    length: 1,
    location: Int32Array.of(1),
    start: Float64Array.of(0),
    end: Float64Array.of(seconds * 1e9),
  });
  const late = (seconds) =>
    runFromPrograms(
      [
        [work(1, "small"), allreduce],
        [work(2, "setup"), work(seconds), allreduce],
      ],
      {
        plugins: [{ name: "path", providers: [{ key: CRITICAL_PATH, compute: async () => pathOn(2 + seconds) }] }],
      },
    );
  const result = await compared([late(3), late(7)]);
  expect(rowsOf(result, "explanation")).toMatchObject([{ part: "work", beforeSeconds: 3, afterSeconds: 7 }]);
  expect(result.findings[0].title).toContain("on the critical path");
});

test("a faster launch of MPI is told apart from the program's own loss", async () => {
  const result = await compared([runOf([work(30, "MPI_Init"), work(10)]), runOf([work(10, "MPI_Init"), work(12)])]);
  expect(result.verdict).toMatch(
    /45\.0% less time.*Without MPI's start-up and shutdown, it takes 20\.0% more.* in work/,
  );
  expect(result.findings.map(({ id, part }) => [id, part])).toEqual([
    ["slower", undefined],
    ["faster", "start-up"],
  ]);
});
