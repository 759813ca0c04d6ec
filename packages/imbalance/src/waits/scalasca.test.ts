import { rowsOf } from "@rankscope/core";
import { openRun } from "@rankscope/formats/node";
import { describe, expect, test } from "vitest";
import { analysedByScalasca, reference, scalascaMetrics } from "../../../../test/reference/runs.js";
import { imbalancePlugin, waits } from "../index.js";

const METRICS = {
  "late-sender": "mpi_latesender",
  "late-receiver": "mpi_latereceiver",
  "wait-at-barrier": "mpi_barrier_wait",
  "wait-at-nxn": "mpi_wait_nxn",
  "late-broadcast": "mpi_latebroadcast",
  "early-reduce": "mpi_earlyreduce",
  "early-scan": "mpi_earlyscan",
  "wait-at-finalize": "mpi_finalize_wait",
  "wait-at-omp-barrier": "omp_ibarrier_wait",
};

const analyse = async (folder) =>
  (await openRun(reference(folder), { jobs: 1, plugins: [imbalancePlugin] })).analyze(waits);
const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);

describe("wait states", () => {
  test.each(analysedByScalasca("."))("agree with Scalasca on %s", async (name) => {
    const metrics = scalascaMetrics(name);
    const result = await analyse(name);
    const check = (metric, ofRank) => {
      for (const [rank, expected] of metrics[metric]?.perRank.entries() ?? []) {
        // Scalasca pairs receives as they complete, and so misses the 50 ms of completed_in_reverse.
        if (name.includes("patterns-4") && metric.startsWith("mpi_latesender") && rank === 1) continue;
        expect
          .soft(Math.abs(ofRank(rank) - expected), `${metric} of rank ${rank}: ${expected}`)
          .toBeLessThanOrEqual(Math.max(expected * 1e-3, 1e-6));
      }
    };
    const of = (table, value) => (rank) =>
      sum(
        rowsOf(result, table).filter((row) => row.rank === rank),
        value,
      );
    for (const [pattern, metric] of Object.entries(METRICS))
      check(
        metric,
        of("ranks", (row) => (row.pattern === pattern ? row.seconds : 0)),
      );
    check(
      "mpi_latesender_wo",
      of("wrongOrder", (row) => row.sameSourceSeconds + row.differentSourceSeconds),
    );
    check(
      "mpi_barrier_completion",
      of("completion", (row) => row.barrierSeconds),
    );
    check(
      "mpi_nxn_completion",
      of("completion", (row) => row.nxnSeconds),
    );
  });

  test("every planted delay of 50 ms is found in the function that planted it", async () => {
    const rows = rowsOf(await analyse("recorded/patterns-4"), "callPaths");
    // How many ranks each delay holds up follows from patterns.c.
    const planted = [
      ["late_sender", "late-sender", 1],
      ["late_sender_probed", "late-sender-probe", 1],
      ["late_sender_wrong_order", "late-sender", 1],
      ["completed_in_reverse", "late-sender", 1],
      ["late_receiver", "late-receiver", 1],
      ["persistent_ring", "late-sender", 3],
      ["wait_at_barrier", "wait-at-barrier", 3],
      ["wait_at_nxn", "wait-at-nxn", 3],
      ["late_broadcast", "late-broadcast", 3],
      ["early_reduce", "early-reduce", 1],
      ["early_scan", "early-scan", 2],
      ["split_communicator", "late-broadcast", 1],
      ["split_communicator", "late-sender", 2],
    ];
    for (const [region, pattern, delays] of planted) {
      const found = sum(rows, (row) => (row.callPath.includes(region) && row.pattern === pattern ? row.seconds : 0));
      expect.soft(found / 0.05, `${pattern} in ${region}`).toBeCloseTo(delays, 1);
    }
  });

  test("a late start of MPI_Iallreduce is waited for in MPI_Wait", async () => {
    const [first] = rowsOf(await analyse("recorded/iallreduce-2"), "callPaths");
    expect(first).toMatchObject({ pattern: "wait-at-nonblocking-collective", seconds: expect.closeTo(0.1, 2) });
    expect(first.callPath.at(-1)).toBe("MPI_Wait");
  });
});
