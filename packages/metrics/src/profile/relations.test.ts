import { analyze, rowsOf } from "@rankscope/core";
import { runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { balance, profile } from "../analyses.js";
import { callPathTable, toArquero } from "../arquero/index.js";

const work = (seconds, compute = "work") => ({ compute, seconds });
const inside = (region, ...steps) => ({ region, steps });
const allreduce = { collective: "Allreduce" };

describe("callers and callees", () => {
  const run = () =>
    runFromPrograms([
      [work(9), { call: "Send", to: 1 }, work(1), { call: "Send", to: 1 }],
      [inside("halo", { call: "Recv", from: 0 }), inside("gather", { call: "Recv", from: 0 }, work(3))],
    ]);

  test("a region's time is split among its callers", async () => {
    const result = await run().analyze(profile, { callers: "mpi_recv" });
    expect(rowsOf(result, "callers")).toEqual([
      { region: "halo", calls: 1, seconds: 9, fraction: 0.9 },
      { region: "gather", calls: 1, seconds: 1, fraction: 0.1 },
    ]);
  });

  test("callees and the region's own code add up to it, under recursion too", async () => {
    const recursive = runFromPrograms([[inside("f", work(1), inside("f", work(3)))]]);
    expect(rowsOf(await recursive.analyze(profile, { callees: "f" }), "callees")).toMatchObject([
      { region: "f", seconds: 3 },
      { region: "work", calls: 2, seconds: 1 },
      { region: "(itself)", seconds: 0 },
    ]);
  });

  test("a finding names the caller that has most of an MPI function's time", async () => {
    const { findings } = await run().analyze(profile);
    expect(findings).toMatchObject([{ id: "call-path", callPath: ["main", "halo"], seconds: 9 }]);
    expect(findings[0].title).toContain("90% of the time in MPI_Recv is under halo");
  });

  test("a misspelt region gets a suggestion", async () => {
    await expect(run().analyze(profile, { callers: "hallo" })).rejects.toThrow('Did you mean "halo"?');
  });
});

describe("balance", () => {
  test("the region with the extra work is named, with the waiting that it causes", async () => {
    const run = runFromPrograms(
      [0, 1, 2, 3].map((rank) => [work(4, "even"), work(rank === 2 ? 5 : 1, "patch"), allreduce]),
    );
    const result = await run.analyze(balance);
    expect(rowsOf(result, "balance")).toMatchObject([{ loadBalance: 6 / 9, maxRank: 2 }]);
    expect(result.findings).toMatchObject([
      { id: "likely-imbalance", callPath: ["main", "patch"], ranks: [2], seconds: 12 },
    ]);
  });

  test("ranks that do different work for equally long are no finding", async () => {
    const run = runFromPrograms([
      [work(5, "a"), allreduce],
      [work(5, "b"), allreduce],
    ]);
    expect((await run.analyze(balance)).findings).toEqual([]);
  });

  test("time in MPI that no imbalance explains is reported as such", async () => {
    const run = runFromPrograms(
      [
        [work(5), allreduce],
        [work(5), allreduce],
      ],
      { latency: 5 },
    );
    expect((await run.analyze(balance)).findings).toMatchObject([{ id: "mpi-share", seconds: 10 }]);
  });
});

describe("several runs", () => {
  const sized = (ranks, seconds) =>
    runFromPrograms(
      Array.from({ length: ranks }, () => [work(seconds), allreduce]),
      { latency: 2 },
    );

  test("strong scaling is measured from the fewest ranks, in any order", async () => {
    const result = await analyze(profile, { runs: [sized(8, 2), sized(2, 8)] });
    expect(rowsOf(result, "runs")).toMatchObject([
      { ranks: 2, seconds: 10, speedup: 1, efficiency: 1, mpiFraction: 0.2 },
      { ranks: 8, seconds: 4, speedup: 2.5, efficiency: 0.625, mpiFraction: 0.5, computationScaling: 1 },
    ]);
    expect(result.findings).toMatchObject([{ id: "scaling-loss", callPath: ["MPI_Allreduce"], seconds: 12 }]);
  });

  test("repeats of the smallest run all count for the base", async () => {
    // On 2 ranks the work takes 6 s or 10 s. A quarter of their mean is the 2 s that it takes on 8.
    const result = await analyze(profile, { runs: [sized(2, 6), sized(2, 10), sized(8, 2)] });
    expect(rowsOf(result, "runs")[2]).toMatchObject({ speedup: 2.5, computationScaling: 1 });
    expect(rowsOf(result, "regions").filter(({ ranks, meanSeconds }) => ranks === 8 && meanSeconds > 0)).toMatchObject([
      { region: "MPI_Allreduce", lostSeconds: 1.5 },
      { region: "work", lostSeconds: 0 },
    ]);
  });

  test("weak scaling expects the same time", async () => {
    const result = await analyze(profile, { runs: [sized(2, 6), sized(8, 8)], options: { weak: true } });
    expect(rowsOf(result, "runs")[1]).toMatchObject({ speedup: 3.2, efficiency: 0.8, computationScaling: 0.75 });
  });
});

test("Arquero tables can be queried", async () => {
  const run = runFromDiagram("rank 0 ffffBB\nrank 1 fBBBBB");
  const inMpi = (await callPathTable(run)).filter("d => d.class === 'collective'");
  expect(inMpi.select("rank", "callPath", "exclusiveSeconds").objects()).toEqual([
    { rank: 0, callPath: "main > MPI_Barrier", exclusiveSeconds: 2 },
    { rank: 1, callPath: "main > MPI_Barrier", exclusiveSeconds: 5 },
  ]);
  expect(
    toArquero(await run.analyze(profile), "regions")
      .orderby("exclusiveSeconds")
      .array("region"),
  ).toEqual(["main", "f", "MPI_Barrier"]);
});

test("regions in which the same rank is slow are one likely imbalance, even if each is too small by itself", async () => {
  const step = (rank) => [..."abcd"].map((compute) => ({ compute, seconds: rank === 2 ? 10.4 : 10 }));
  const programs = [0, 1, 2, 3].map((rank) => [...step(rank), { collective: "Barrier" }]);
  const { findings } = await runFromPrograms(programs).analyze(balance);
  expect(findings).toMatchObject([{ id: "likely-imbalance", ranks: [2], seconds: expect.closeTo(3 * 1.6) }]);
});

test("the programs of a coupled code are not held against each other", async () => {
  const programs = [8, 8, 2, 2].map((seconds) => [work(seconds), allreduce]);
  const idsOf = async (settings) =>
    (await runFromPrograms(programs, { settings }).analyze(balance)).findings.map(({ id }) => id);
  expect(await idsOf({})).toEqual(["likely-imbalance"]);
  expect(await idsOf({ groups: { ocean: [0, 1], ice: [2, 3] } })).toEqual(["mpi-share"]);
});
