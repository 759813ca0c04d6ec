import { CallTree, ProfileBuilder, RegionTable, ROOT, rowsOf, STEPS } from "@rankscope/core";
import { memoryHost, randomPrograms, runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { createRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { summary } from "./index.js";

const work = (seconds, compute = "solve") => ({ compute, seconds });
const allreduce = { collective: "Allreduce", bytes: 8 };

/** A run in which each rank does `step(rank, index)` twenty times. */
function runOf(ranks, step, options = {}) {
  const programs = Array.from({ length: ranks }, (_, rank) =>
    Array.from({ length: 20 }, (_, index) => step(rank, index)).flat(),
  );
  return runFromPrograms(programs, options);
}
const summaryOf = (...args) => runOf(...args).analyze(summary);
const accountOf = (result, column = "seconds") =>
  Object.fromEntries(rowsOf(result, "account").map((row) => [row.part, Number(row[column].toFixed(6))]));
const idsOf = ({ findings }) => findings.map(({ id }) => id);

describe("the account", () => {
  test("can be counted off a diagram", async () => {
    const result = await runFromDiagram(`
      rank 0  ((ffffffAASS..)  to 1
      rank 1  ((ffAAAAAARRRR)  from 0
    `).analyze(summary);
    expect(accountOf(result)).toEqual({
      useful: 10,
      "load-imbalance": 4,
      collectives: 4,
      transfers: 6,
      "start-up": 4,
      shutdown: 2,
    });
    expect(accountOf(result, "steadySeconds")).toMatchObject({ useful: 10, "start-up": 0, shutdown: 0 });
    expect(result.verdict).toContain("42% of the time after start-up is useful work");
  });

  test("sets the work and the waiting of the start-up apart from the steps", async () => {
    const steps = Array.from({ length: 20 }, () => ({ region: "step", steps: [work(1), allreduce] }));
    const programs = [0, 1].map((rank) => [work(rank ? 0 : 10, "read_input"), { collective: "Bcast" }, ...steps]);
    const result = await runFromPrograms(programs).analyze(summary);
    expect(accountOf(result)).toEqual({ useful: 50, "load-imbalance": 10 });
    expect(accountOf(result, "steadySeconds")).toEqual({ useful: 40, "load-imbalance": 0 });
    expect(result.findings).toMatchObject([{ id: "late-root", part: "start-up", gainSeconds: expect.closeTo(5) }]);
    expect(result.verdict).toContain(
      "healthy: 100% of the time in the steps is useful work. Most of the time goes into solve",
    );
  });

  test("has the waiting of ranks that meet only in MPI_Finalize", async () => {
    const result = await runFromPrograms([[work(10)], [work(2)]]).analyze(summary);
    expect(accountOf(result, "steadySeconds").useful).toBe(12);
    expect(result.findings[0].seconds).toBeCloseTo(8);
  });

  test.each([[{}], [{ ranks: [1] }], [{ from: 0.3, to: 1.1 }], [{ within: "main" }]])(
    "adds up on random programs, with %o",
    async (selection) => {
      for (let seed = 0; seed < 15; seed++) {
        const programs = randomPrograms(seed).map((steps) => [...steps, work(1.2)]);
        const result = await runFromPrograms(programs, { latency: 0.02 }).narrow(selection).analyze(summary);
        const [{ ranks, seconds }] = rowsOf(result, "run");
        const rows = rowsOf(result, "account");
        expect(result.warnings.filter(({ code }) => code === "analysis-failed")).toEqual([]);
        expect(rows.reduce((sum, row) => sum + row.seconds, 0)).toBeCloseTo(ranks * seconds, 6);
        expect(rows.filter((row) => row.seconds < 0 || row.steadySeconds > row.seconds + 1e-9)).toEqual([]);
        for (const { gainSeconds = 0 } of result.findings)
          expect(gainSeconds).toBeLessThanOrEqual(seconds - rows[0].seconds / ranks + 1e-9);
        if (Object.keys(selection).length > 0) continue;
        const computed = programs.flat().reduce((sum, step) => sum + (step.seconds ?? 0), 0);
        expect(rows[0]).toMatchObject({ part: "useful", seconds: expect.closeTo(computed, 6) });
      }
    },
  );
});

describe("every large loss is a finding", () => {
  const exchange = (rank, bytes) => ({ call: "Sendrecv", to: 1 - rank, from: 1 - rank, bytes });

  test.each([
    ["transfers", (rank) => exchange(rank, 1 << 26), /moving data/],
    ["collectives", () => ({ collective: "Alltoall", bytes: 1 << 26 }), /moving data/],
    ["one-sided", () => work(0.5, "MPI_Get"), /larger blocks/],
    ["other-mpi", () => work(0.5, "MPI_Type_commit"), /once/],
    ["file-time", () => work(0.5, "MPI_File_write"), /less/],
  ])("%s", async (id, call, advice) => {
    const result = await summaryOf(2, (rank) => [work(1), call(rank)], { latency: 0.5 });
    expect(result.findings).toMatchObject([{ id, seconds: expect.closeTo(20), advice: expect.stringMatching(advice) }]);
    expect(result.verdict).not.toContain("healthy");
  });

  test("small collectives are told about latency, unless no network is that slow", async () => {
    const adviceAt = async (latency) =>
      (await summaryOf(2, () => [work(latency), allreduce], { latency })).findings[0].advice;
    expect(await adviceAt(1e-5)).toContain("latency");
    expect(await adviceAt(1e-2)).toContain("a core to itself");
  });

  test("many small ones do not make a healthy run, and the largest is named", async () => {
    const step = (rank) => [work(1), exchange(rank, 8), allreduce, work(0.05, "MPI_Get")];
    const result = await summaryOf(2, step, { latency: 0.04 });
    expect(result.findings).toMatchObject([{ id: "one-sided", seconds: expect.closeTo(2) }]);
    expect(result.verdict).not.toContain("healthy");
    const choosy = await summaryOf(2, step, { latency: 0.04, settings: { minShare: 0.06 } });
    expect(choosy.findings).toMatchObject([{ id: "small-losses", seconds: expect.closeTo(5.2) }]);
  });
});

test("ranks that take turns at some work are serialized", async () => {
  const turn = (rank, whose) => [...(rank === whose ? [work(0.2, "write_block")] : []), { collective: "Barrier" }];
  const { findings } = await summaryOf(4, (rank) => [work(1), ...[0, 1, 2, 3].flatMap((whose) => turn(rank, whose))]);
  expect(findings).toMatchObject([{ id: "serialization", seconds: expect.closeTo(4 * 20 * 0.6) }]);
  expect(findings[0].title).toContain("The ranks run write_block one at a time");
});

describe.each(["callpath", "callpath with samples"])("in a recording at the level %s", (level) => {
  // Rank 1 has 2.2 s of solve, which is 1.3 s on average, and rank 2 has more chemistry than the others.
  const findingWith = async (chemistry) => {
    const step = (rank) => [work(rank === 1 ? 2.2 : 1), work(rank === 2 ? chemistry : 0.5, "chemistry"), allreduce];
    const run = runOf(4, step);
    Object.assign(run.metadata, { "recording level": level });
    return (await run.analyze(summary)).findings[0];
  };

  test("a fix saves only as much as the next slowest rank allows", async () => {
    expect(await findingWith(1.1)).toMatchObject({ ranks: [1], gainSeconds: expect.closeTo(20 * (2.7 - 2.4)) });
  });

  test("a fix that saves nothing alone says what to fix with it", async () => {
    const { advice, gainSeconds } = await findingWith(1.5);
    expect(advice).toContain("Even out chemistry on rank 2 with it");
    expect(gainSeconds).toBeCloseTo(20 * (2.7 - 2.05));
  });
});

describe("one cause is one finding", () => {
  test.each([1, 10, 40])("under %i callers", async (callers) => {
    const step = (rank) =>
      Array.from({ length: callers }, (_, k) => ({
        region: `caller${k}`,
        steps: [work((rank === 1 ? 1 : 0.2) / callers), allreduce],
      }));
    const { findings } = await summaryOf(4, step);
    expect(findings).toMatchObject([
      { id: "load-imbalance", ranks: [1], seconds: expect.closeTo(48), gainSeconds: expect.closeTo(12) },
    ]);
    expect(findings[0].headline).toMatch(/^Load imbalance: a fix saves 12.0 s \(60% of/);
  });

  const essence = ({ findings }, rankOf = (rank) => rank) =>
    findings.map(({ id, seconds, gainSeconds = 0, ranks }) => [id, ranks?.map(rankOf).sort(), seconds, gainSeconds]);

  test("on random programs, whoever calls a function and however the ranks are numbered", async () => {
    for (let seed = 0; seed < 20; seed++) {
      // A scan depends on the order of the ranks. Times that differ a little leave no ties for rank numbers to break.
      const programs = randomPrograms(seed).map((steps, rank) =>
        steps
          .filter(({ collective }) => collective !== "Scan")
          .flatMap((step, at) => [work(1e-4 * Math.sqrt(2 + at + 97 * rank), "work0"), step]),
      );
      // Repeated callers look like a loop, which would move the edges of the steady part.
      const plugins = [{ name: "no-steps", providers: [{ key: STEPS, compute: async () => null }] }];
      const analyse = (changed) => runFromPrograms(changed, { latency: 0.003, plugins }).analyze(summary);
      const expected = essence(await analyse(programs)).map(([id, ranks, ...times]) => [
        id,
        ranks,
        ...times.map((time) => expect.closeTo(time, 5)),
      ]);
      const pieces = ({ compute, seconds }) =>
        [0.5, 0.25, 0.125, 0.125].map((share, k) => ({
          region: `caller${k}`,
          steps: [work(share * seconds, compute)],
        }));
      const split = programs.map((steps) => steps.flatMap((step) => (step.compute ? pieces(step) : step)));
      expect(essence(await analyse(split)), `seed ${seed}`).toEqual(expected);
      const mirrored = (rank) => programs.length - 1 - rank;
      const renumber = (step) =>
        Object.fromEntries(
          Object.entries(step).map(([key, value]) => [
            key,
            ["to", "from", "root"].includes(key) ? mirrored(value) : value,
          ]),
        );
      expect(
        essence(await analyse(programs.toReversed().map((steps) => steps.map(renumber))), mirrored),
        `seed ${seed}`,
      ).toEqual(expected);
    }
  });
});

describe("gains", () => {
  test("rank the findings, not the time at stake", async () => {
    // More waiting is charged to `first` than to `second`, but rank 1 is close behind there.
    const step = (rank) => [
      work(rank === 0 ? 2.5 : 1, "first"),
      work(rank === 1 ? 1.1 : 0, "behind"),
      allreduce,
      work(rank === 5 ? 2 : 1, "second"),
      allreduce,
    ];
    const { findings } = await summaryOf(8, step);
    expect(findings.map(({ callPath }) => callPath.at(-1))).toEqual(["second", "first"]);
    expect(findings[0].seconds).toBeLessThan(findings[1].seconds);
    expect(findings[0].gainSeconds).toBeCloseTo(20 * (7 / 8));
  });

  test("work is evened out at each step, also without a collective and where it is cut into unequal numbers of pieces", async () => {
    const pieces = (rank, seconds) =>
      rank === 0 ? [work(seconds)] : [work(seconds / 2), work(0, "MPI_Comm_rank"), work(seconds / 2)];
    const step = (rank, index) => [
      {
        region: "step",
        steps: [...pieces(rank, index % 2 === rank ? 3 : 1), { call: "Sendrecv", to: 1 - rank, from: 1 - rank }],
      },
    ];
    expect((await summaryOf(2, step)).findings).toMatchObject([
      { id: "load-imbalance", gainSeconds: expect.closeTo(20) },
    ]);
  });

  test("a fix that gains nothing alone says what must be fixed with it", async () => {
    const step = (rank) => [work(rank === 0 ? 2 : 1), work(rank === 1 ? 0.99 : 0, "smooth"), allreduce];
    const [first] = (await summaryOf(4, step)).findings;
    expect(first.advice).toContain("Even out smooth on rank 1 with it");
    expect(first.gainSeconds).toBeCloseTo(20 * (1 - 1.99 / 4));
  });

  test("with samples, no more than the named functions' excess over the mean", async () => {
    const step = (rank) => [work(rank === 0 ? 2 : 1), allreduce, work(rank === 1 ? 4 : 1, "smooth"), allreduce];
    const run = runOf(2, step);
    run.metadata["recording level"] = "callpath with samples";
    const { findings } = await run.analyze(summary);
    expect(findings.map(({ gainSeconds }) => Number(gainSeconds.toFixed(6)))).toEqual([30, 10]);
  });
});

describe("a small imbalance in samples", () => {
  const FUNCTIONS = ["a", "b", "c", "d", "e", "f"];
  const idsWith = async (secondsOf) => {
    const run = runOf(2, (rank) => FUNCTIONS.flatMap((name, at) => [work(secondsOf(rank, at), name), allreduce]));
    run.metadata["recording level"] = "callpath with samples";
    return idsOf(await run.analyze(summary));
  };

  test("is chance if each rank is a little late in several functions", async () => {
    expect(await idsWith((rank, at) => (at % 2 === rank ? 1.16 : 1))).toEqual(["scattered-waiting"]);
  });

  test("is chance if one rank is slower in all of them by as little as cores differ", async () => {
    expect(await idsWith((rank) => (rank === 0 ? 1.06 : 1))).toEqual([]);
  });

  test("is real if one rank is the late one, or one function holds it", async () => {
    expect(await idsWith((rank) => (rank === 0 ? 1.16 : 1))).toEqual(["load-imbalance"]);
    expect(await idsWith((rank, at) => (at === rank ? 1.4 : 1))).toEqual(["load-imbalance", "load-imbalance"]);
  });
});

test("what early ranks wait inside their transfers belongs to the imbalance", async () => {
  const step = (rank) => [
    work(rank === 0 ? 2 : 1),
    work(rank === 0 ? 0.01 : 0.31, "MPI_Wait"),
    { collective: "Barrier" },
  ];
  const result = await summaryOf(2, step);
  expect(idsOf(result)).toEqual(["load-imbalance"]);
  expect(accountOf(result)).toEqual({ useful: 60, "load-imbalance": 20, transfers: 0.4 });
});

test("work that one rank does alone is told the gain of sharing it and of leaving it out", async () => {
  const { findings } = await summaryOf(4, (rank) => [work(1), work(rank === 0 ? 2 : 0, "dump"), allreduce]);
  expect(findings[0].evidence).toContain("Sharing that work evenly saves 30.0 s, and leaving it out 40.0 s.");
});

test("the headline of a trace in windows has the gain of the whole job", async () => {
  const run = runOf(2, (rank) => [work(rank === 0 ? 2 : 1), allreduce]);
  run.metadata["traced share"] = "0.25";
  const [{ headline, gainSeconds }] = (await run.analyze(summary)).findings;
  expect([headline, gainSeconds]).toEqual([
    expect.stringContaining("40.0 s of the whole job (25%"),
    expect.closeTo(10),
  ]);
});

describe("trust comes first", () => {
  /** Two ranks whose steps take 1 s, of which rank 1 waits for `late` seconds. */
  const starved = (queued, late = 0.5) => {
    const run = runOf(2, (rank) => [work(rank === 0 ? 1 : 1 - late), allreduce]);
    run.definitions.rankProperties = {
      cpuSeconds: ["7", "9"],
      mainWallSeconds: ["20", "20"],
      mainQueuedSeconds: queued.map(String),
      mainCpuSeconds: queued.map((seconds) => String(20 - seconds)),
    };
    return run.analyze(summary);
  };

  test("a rank without a core explains the imbalance that it seems to have", async () => {
    const result = await starved([10, 0]);
    expect(result.findings).toMatchObject([{ id: "starved-ranks", ranks: [0], seconds: 10 }]);
    expect(accountOf(result)).toEqual({ useful: 20, "off-cpu": 20 });
    expect(rowsOf(result, "ranks")).toMatchObject([{ cpuSeconds: 7 }, { cpuSeconds: 9 }]);
  });

  test("but not one that is far larger", async () => {
    expect(idsOf(await starved([5, 0], 0.9))).toEqual(["starved-ranks", "load-imbalance"]);
  });

  test("nor is a small one to be trusted where all ranks lost far more", async () => {
    expect(idsOf(await starved([12, 14], 0.1))).toEqual(["starved-ranks"]);
  });

  test("a rank that gives up its core while it waits is not starved", async () => {
    expect(idsOf(await starved([0, 10]))).toEqual(["load-imbalance"]);
  });

  /** A profile of one rank: `main` calls `tiny` a billion times, and `other` a million times. */
  function profiled(inTiny, inMain, inOther) {
    const [table, callTree] = [new RegionTable(), new CallTree()];
    const at = (parent, name) => callTree.child(parent, table.add({ name, paradigm: "user" }));
    const main = at(ROOT, "main");
    const rows = [
      [main, 1, inMain],
      [at(main, "tiny"), 1e9, inTiny],
      [at(main, "other"), 1e6, inOther],
    ];
    const builder = new ProfileBuilder(callTree, 0);
    for (const [callPath, calls, seconds] of rows) builder.add(callPath, calls, [seconds]);
    builder.endLocation();
    const locations = [{ name: "main", kind: "thread", rank: 0 }];
    const system = { nodes: [], nodeOfRank: Int32Array.of(-1) };
    const definitions = { ranks: 1, locations, regions: table.regions, communicators: [], counters: [], system };
    const data = { definitions, callTree, profile: builder.finish() };
    return createRun({ path: "p", format: "test", data, host: memoryHost() }).analyze(summary);
  }

  test("a profile shows what a call costs, where a function and its caller take the least that any call does", async () => {
    // Measuring costs 7 µs a call, half inside it. The program itself takes 600 s.
    const result = await profiled(3500, 3500, 600);
    expect(result.findings).toMatchObject([{ id: "measurement-overhead", seconds: expect.closeTo(7000, -2) }]);
    expect(accountOf(result).useful).toBeCloseTo(600, -2);
  });

  test("a function of a few microseconds is real work if its caller, or another function, takes far less", async () => {
    expect(accountOf(await profiled(3500, 100, 600)).measurement).toBe(200);
    expect(accountOf(await profiled(3500, 3500, 0.1)).measurement).toBe(200.2);
  });
});
