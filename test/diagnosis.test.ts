// The first findings of real runs, against what their READMEs say is true.
import { rowsOf } from "@rankscope/core";
import { summary } from "@rankscope/diagnose";
import { openRun } from "@rankscope/formats/node";
import { describe, expect, test } from "vitest";
import { needs, shared } from "./support.js";

async function summaryOf(name) {
  const result = await (await openRun(shared(name), { jobs: 1 })).analyze(summary);
  const [{ ranks, seconds }] = rowsOf(result, "run");
  expect(rowsOf(result, "account").reduce((sum, row) => sum + row.seconds, 0)).toBeCloseTo(ranks * seconds, 6);
  const prose = result.findings.flatMap(({ headline, title, advice, evidence = [] }) => [
    headline,
    title,
    advice,
    ...evidence,
  ]);
  expect([result.verdict, ...prose].join(" ")).not.toMatch(/\(outside\)|\(\(|wait-at-|NaN|Infinity|undefined/);
  return result;
}

describe.runIf(needs("shared"))("the diagnosis of", () => {
  test("CP2K on a busy node is its transfers", async () => {
    const { findings, verdict } = await summaryOf("applications/recordings/cp2k-busy-node");
    expect(findings[0]).toMatchObject({ id: "collectives", callPath: ["MPI_Alltoallv"] });
    expect(findings.map(({ id }) => id)).toContain("transfers");
    expect(verdict).not.toContain("healthy");
  });

  test.each([1, 2])("GROMACS with an uneven slab is one imbalance, in recording %i", async (recording) => {
    const { findings } = await summaryOf(`applications/recordings/gromacs-same-command-${recording}`);
    expect(findings[0]).toMatchObject({ id: "load-imbalance", ranks: [0] });
    expect(findings.filter(({ id, part }) => id === "load-imbalance" && !part)).toHaveLength(1);
  });

  test("three ranks on two cores is that, and not the chain that they seem to form", async () => {
    const { findings } = await summaryOf("applications/recordings/gromacs-two-cores-3");
    expect(findings).toMatchObject([{ id: "starved-ranks", ranks: [0, 1, 2] }]);
  });

  test("LAMMPS's peptide leaves out the exchange whose rewrite would gain nothing", async () => {
    const { findings } = await summaryOf("recorded/lammps-peptide-4");
    expect(findings[0].id).toBe("transfers");
    expect(findings.map(({ id }) => id)).not.toContain("serialization");
  });

  test("uneven threads holds the waiting of the other rank too", async () => {
    const result = await summaryOf("recorded/hybrid-2");
    expect(result.findings).toMatchObject([{ id: "thread-imbalance" }]);
    // In each of 10 steps, one of two threads waits 20 ms on rank 0 and 30 ms on rank 1, and rank 0 waits 10 ms more.
    const { steadySeconds } = rowsOf(result, "account").find(({ part }) => part === "idle-threads");
    expect(steadySeconds).toBeCloseTo(10 * ((0.02 + 0.03) / 2 + 0.01), 2);
  });

  test("a profile of many tiny calls is the cost of measuring them", async () => {
    expect((await summaryOf("corpus/cubex/time-4")).findings[0].id).toBe("measurement-overhead");
  });
});
