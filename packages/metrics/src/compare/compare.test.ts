import { analyze, CRITICAL_PATH, rowsOf } from "@rankscope/core";
import { runFromDiagram, runFromPrograms, seededRandom } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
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
  expect(result.findings).toMatchObject([{ id: "slower", callPath: ["main", "work"], seconds: 3 }]);
});

test("the gate opens only above the threshold", async () => {
  const failure = async (seconds) =>
    (await compared([runOf([work(100)]), runOf([work(seconds)])], { failAbove: "5%" })).failure;
  expect([await failure(50), await failure(105)]).toEqual([undefined, undefined]);
  expect(await failure(106)).toContain("6.0% more time");
});

test("repeats give a noise level, and a change within it passes the gate", async () => {
  // Each side's mean has a standard error of 10, so the change has one of 10√2. Student's t for two degrees is 4.30.
  const result = await compared(
    [90, 110, 100, 120].map((seconds) => runOf([work(seconds)])),
    { failAbove: "5%" },
  );
  expect(rowsOf(result, "run")[0].noise).toBeCloseTo(0.43 * Math.SQRT2, 2);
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
  expect(result.findings.map(({ id, part }) => [id, part])).toEqual([["slower", undefined]]);
});

test("a quick launch hides no loss from the gate, and a slow one is no loss", async () => {
  const launched = (launch, seconds) => runOf([work(launch, "MPI_Init"), work(seconds)]);
  const failure = async (...runs) => (await compared(runs, { failAbove: "5%" })).failure;
  expect(await failure(launched(30, 70), launched(20, 80))).toContain("10.0% more time");
  expect(await failure(launched(30, 70), launched(50, 65))).toBeUndefined();
  // The launches vary by far more than the program's loss, which itself repeats well.
  expect(await failure(launched(10, 70), launched(50, 70.1), launched(50, 80), launched(10, 80.1))).toBeDefined();
});

describe("without repeats", () => {
  /** Sixty steps of 10 ms times `factor`. Each step, and the run as a whole, is off by up to the given shares. */
  function stepped(random, { factor = 1, ofStep, ofRun }, extra = () => 0) {
    const pace = 0.01 * factor * (1 + ofRun * random());
    const steps = Array.from({ length: 60 }, (_, step) => [
      work(pace * (1 + ofStep * random()) + extra(step)),
      allreduce,
    ]);
    return runOf(steps.flat());
  }
  async function changesIn(pairs, machine, factor) {
    const random = seededRandom(pairs);
    const ids = [];
    for (let pair = 0; pair < pairs; pair++) {
      const { findings } = await compared([stepped(random, machine), stepped(random, { ...machine, factor })]);
      ids.push(...findings.map(({ id }) => id));
    }
    return ids;
  }

  test("two runs of one command are no change, on a quiet machine or a busy one", async () => {
    expect(await changesIn(10, { ofStep: 0.04, ofRun: 0.02 }, 1)).toEqual([]);
    expect(await changesIn(10, { ofStep: 1.5, ofRun: 0.3 }, 1)).toEqual([]);
  });

  test("a slow-down of 10% on a quiet machine is found", async () => {
    expect(await changesIn(10, { ofStep: 0.04, ofRun: 0.02 }, 1.1)).toEqual(Array(10).fill("slower"));
  });

  test("interruptions of a few steps neither hide a slow-down of 10% nor pass for one", async () => {
    const random = seededRandom(2);
    const interrupted = (factor) =>
      stepped(random, { factor, ofStep: 0.02, ofRun: 0.02 }, () => (random() < 0.3 ? 0.005 * random() : 0));
    for (let pair = 0; pair < 10; pair++) {
      expect((await compared([interrupted(1), interrupted(1)])).verdict).toMatch(/^No change|both before and after/);
      expect((await compared([interrupted(1), interrupted(1.1)])).verdict).toMatch(/^The run takes [\d.]+% more/);
    }
  });

  test("a core that is 25% slower for most of one run, but not for all of it, is no change", async () => {
    const [random, machine] = [seededRandom(3), { ofStep: 0.15, ofRun: 0 }];
    const shared = stepped(random, machine, (step) => (step < 48 ? 0.0025 : 0));
    expect((await compared([stepped(random, machine), shared])).verdict).toMatch(/^No change/);
  });

  test("the same on a quiet machine is the program's own doing", async () => {
    const [random, machine] = [seededRandom(3), { ofStep: 0.01, ofRun: 0 }];
    const slower = stepped(random, machine, (step) => (step < 48 ? 0.0025 : 0));
    expect((await compared([stepped(random, machine), slower])).findings).toMatchObject([{ id: "slower" }]);
  });

  test("slower output in every tenth step is a change, not jitter", async () => {
    const [random, quiet] = [seededRandom(1), { ofStep: 0.04, ofRun: 0 }];
    const result = await compared([
      stepped(random, quiet),
      stepped(random, quiet, (step) => (step % 10 === 9 ? 0.03 : 0)),
    ]);
    expect(result.findings).toMatchObject([{ id: "slower" }]);
  });

  test("waiting for a core is noise, and the verdict says how many repeats would settle it", async () => {
    const loaded = (seconds, queued) => {
      const run = runOf([work(seconds)]);
      run.definitions.rankProperties = {
        mainWallSeconds: [`${seconds}`, `${seconds}`],
        mainQueuedSeconds: [`${queued}`, `${queued}`],
      };
      return run;
    };
    const result = await compared([loaded(10, 0), loaded(15, 5)], { failAbove: "5%" });
    expect(result).toMatchObject({ findings: [], failure: undefined });
    expect(result.verdict).toMatch(/^No change can be told.*waited for a core.*3 runs on each side/);
    expect((await compared([loaded(10, 0), loaded(15, 0)], { failAbove: "5%" })).failure).toBeDefined();
  });
});

test("a gate fails on a run that did not finish, on either side", async () => {
  const run = (row) => runFromDiagram(`rank 0  ${row}\nrank 1  ${row}`, { plugins: [metricsPlugin] });
  const [whole, cut] = [run("((ffffAAffffAA))"), run("((ffffAAff")];
  for (const runs of [
    [whole, cut],
    [cut, whole],
  ]) {
    const result = await compared(runs, { failAbove: "5%" });
    expect(result.failure).toContain("never reached MPI_Finalize");
    expect(result.verdict).not.toMatch(/less|more/);
  }
});

test("a run that is compared with itself is named", async () => {
  const result = await compared([runOf([work(3)]), runOf([work(3)])]);
  expect(result.verdict).toContain("one and the same run");
  expect(result.warnings).toMatchObject([{ code: "same-run" }]);
});

describe("a filter", () => {
  const solve = (steps) => [{ region: "solve", steps }, allreduce];

  test("that saves the cost of many short calls is not a gain in their caller", async () => {
    const calls = Array(2000).fill(work(1e-6, "index"));
    const result = await compared([
      runOf(solve([...calls, work(0.004, "sweep")])),
      runOf(solve([work(0.004, "sweep")])),
    ]);
    expect(result.findings).toMatchObject([{ id: "measurement-changed", title: expect.stringContaining("index") }]);
    expect(result.verdict).toContain("the cost of measuring");
  });

  test("that moves a function's time to its caller is no loss there", async () => {
    const result = await compared([runOf(solve([work(5, "sweep")])), runOf([work(5, "solve"), allreduce])]);
    expect(result.findings.map(({ id }) => id)).toEqual(["measurement-changed"]);
  });
});

test("a small function that the samples of one run missed is no change of the code or of the measurement", async () => {
  const sampled = (steps) => {
    const run = runOf([{ region: "solve", steps }, allreduce]);
    run.metadata["recording level"] = "callpath with samples";
    return run;
  };
  const findings = async (before, after) => (await compared([sampled(before), sampled(after)])).findings;
  const [index, pack] = [work(1.5, "index"), work(1.2, "pack")];
  expect(await findings([work(50), index], [work(50), work(1.5, "solve")])).not.toContainEqual(
    expect.objectContaining({ id: "measurement-changed" }),
  );
  expect(JSON.stringify(await findings([work(50), index], [work(50), pack, pack]))).not.toMatch(/replaced|only/);
  expect((await findings([work(50, "slow")], [work(20, "quick")]))[0].title).toContain("slow (replaced by quick)");
});
