import { CollectiveOp, EventKind, rowsOf } from "@rankscope/core";
import { memoryHost, randomPrograms, runFromPrograms, TraceBuilder } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { collectiveSeconds } from "../network/collectives.js";
import { ALGORITHMS, DEFAULT_NETWORK } from "../network/model.js";
import { idealPlugin, predict } from "../plugin.js";
import { HEADER_BYTES } from "./actions.js";

const plugins = [idealPlugin];
/** Recorded without any cost, and played with 1 s of latency and 1 s for 1,000 bytes. */
const NETWORK = { recordedOn: "0s,inf", latency: 1, bandwidth: 1000, nodeLatency: 0, nodeBandwidth: "inf" };

const runOf = (programs, files = {}) =>
  runFromPrograms(programs, { plugins, ranksPerNode: 1, host: memoryHost(files) });
const secondsOf = async (run, options = {}) =>
  rowsOf(await run.analyze(predict, { ...NETWORK, ...options }), "predictions")[0].seconds;
const send = (to, bytes = 2000, call = "Send") => ({ call, to, bytes });
const recv = (from, call = "Recv") => ({ call, from });
const compute = (seconds) => ({ compute: "work", seconds });
const WAIT = { call: "Waitall" };

describe("messages", () => {
  test.each([
    ["one takes the latency and its bytes", [[send(1)], [recv(0)]], {}, 3],
    ["overhead counts at both ends", [[send(1)], [recv(0)]], { overhead: 0.25, recordedOn: "0s,inf" }, 3.5],
    ["an eager one travels before its receive", [[send(1)], [compute(5), recv(0)]], {}, 5],
    ["a long one starts with its receive", [[send(1)], [compute(5), recv(0)]], { eagerLimit: 2000 }, 8],
    [
      "computation hides one",
      [
        [send(1, 2000, "Isend"), compute(2), WAIT],
        [recv(0, "Irecv"), compute(2), WAIT],
      ],
      {},
      3,
    ],
    [
      "those of one pair go in turn",
      [
        [send(1), send(1)],
        [recv(0), compute(10), recv(0)],
      ],
      {},
      13,
    ],
    ["those of two pairs share a link", [[send(1), send(2)], [recv(0), compute(10)], [recv(0)]], {}, 15],
    ["a link is free again when the shorter is done", [[send(2, 1000)], [send(2, 3000)], [recv(0), recv(1)]], {}, 5],
    [
      "the two directions do not meet",
      [
        [send(1), recv(1)],
        [send(0), recv(0)],
      ],
      {},
      3,
    ],
    ["ranks of a node share its link", [[send(2)], [send(3)], [recv(0)], [recv(1)]], { ranksPerNode: 2 }, 5],
    [
      "a node has costs of its own",
      [[send(1)], [recv(0)]],
      { ranksPerNode: 2, nodeLatency: 0.5, nodeBandwidth: 4000 },
      1,
    ],
  ])("%s", async (_, programs, options, seconds) => {
    expect(await secondsOf(runOf(programs), options)).toBeCloseTo(seconds, 6);
  });

  test("random programs take as long as when they run with that latency", async () => {
    for (let seed = 0; seed < 40; seed++) {
      // The generator's synchronous sends and collectives follow other rules.
      const programs = randomPrograms(seed).map((steps) =>
        steps
          .filter(({ collective }) => !collective)
          .map((step) => (step.call === "Ssend" ? { ...step, call: "Send" } : step)),
      );
      const [recorded, other] = [0.01, 0.2].map((latency) =>
        runFromPrograms(programs, { plugins, latency, ranksPerNode: 1 }),
      );
      const network = { recordedOn: "0.01s,inf", latency: 0.2, bandwidth: "inf", eagerLimit: "1MiB" };
      const [{ recordedSeconds }] = rowsOf(await other.analyze(predict, network), "calibration");
      expect(await secondsOf(recorded, network)).toBeCloseTo(recordedSeconds, 6);
    }
  });
});

describe("collectives on 8 ranks", () => {
  const [α, m, k, p, q] = [1, 8, 3, 8, 7 / 8];
  test.each([
    ["Bcast", "binomial", k * (α + m)],
    ["Reduce", "binomial", k * (α + m)],
    ["Allreduce", "recursive-doubling", k * (α + m)],
    ["Allreduce", "ring", 2 * (p - 1) * α + 2 * q * m],
    ["Allreduce", "rabenseifner", 2 * k * α + 2 * q * m],
    ["Allgather", "recursive-doubling", k * α + (p - 1) * m],
    ["Allgather", "ring", (p - 1) * (α + m)],
    ["Alltoall", "pairwise", (p - 1) * (α + m)],
    ["Barrier", "dissemination", k * α],
  ])("%s by %s costs what the textbook says", async (collective, name, seconds) => {
    const run = runOf(Array.from({ length: p }, () => [{ collective, bytes: 1000 * m }]));
    expect(await secondsOf(run, { algorithm: `${collective}=${name}`, eagerLimit: 0 })).toBeCloseTo(seconds, 6);
    const network = { ...DEFAULT_NETWORK, latency: α, bandwidth: 1000 };
    expect(collectiveSeconds(collective.toLowerCase(), p, 1000 * m, network, name)).toBeCloseTo(seconds, 6);
  });

  test("every algorithm ends at every size, and no sooner than its last member comes", async () => {
    for (const collective of ["Barrier", "Bcast", "Reduce", "Allreduce", "Allgather", "Alltoall", "Scan"]) {
      for (const ranks of [2, 3, 6, 7]) {
        const run = runOf(
          Array.from({ length: ranks }, (_, rank) => [
            compute(rank === 0 ? 100 : 0),
            { collective, root: collective === "Reduce" ? 1 : 0 },
          ]),
        );
        for (const name of ALGORITHMS[collective.toLowerCase()]) {
          expect(await secondsOf(run, { algorithm: `${collective}=${name}` })).toBeGreaterThanOrEqual(101);
        }
      }
    }
  });

  test("an all-to-all's contention factor is given, or fitted", async () => {
    const measured = `ranks,bytes,seconds\n4,1000,${3 * (1 + 2.5)}\n8,4000,${7 * (1 + 4 * 2.5)}\n`;
    const trace = new TraceBuilder(4, { plugins, ranksPerNode: 1, host: memoryHost({ "measured.csv": measured }) });
    for (let rank = 0; rank < 4; rank++) trace.collective(rank, [0, 3 * (1 + 2 * 2.5)], "Alltoall", { bytes: 2000 });
    const run = trace.finish();
    for (const alltoallContention of [2.5, "measured.csv"]) {
      const options = { recordedOn: "1s,1kB/s", bandwidth: 2000, alltoallContention };
      expect(await secondsOf(run, options)).toBeCloseTo(3 * (1 + 2.5), 6);
    }
  });
});

describe("placement", () => {
  const files = {
    hosts: "a\nb\na\nb\n",
    ring: "0 0\n1 0\n2 0\n3 0\n",
    "machine.json": JSON.stringify({ cores: 2, network: { latency: "2s", bandwidth: "2kB/s" } }),
  };
  const run = runOf([[send(2)], [send(3)], [recv(0)], [recv(1)]], files);

  test("a host file puts partners on one node", async () => {
    expect(await secondsOf(run, { placement: "hosts", nodeLatency: 0.5 })).toBeCloseTo(0.5, 6);
  });

  test("routes on a mesh share links, and each further hop costs", async () => {
    expect(await secondsOf(run, { placement: "ring", mesh: "4", hopLatency: 0.25 })).toBeCloseTo(1 + 0.25 + 4, 6);
  });

  test("without a placement, ranks fill a mesh in order", async () => {
    expect(await secondsOf(run, { mesh: "4", hopLatency: 0.25 })).toBeCloseTo(1 + 0.25 + 4, 6);
    const machine = { network: { mesh: "4", hopLatency: "0.5s" } };
    expect(await secondsOf(run, { machine })).toBeCloseTo(1 + 0.5 + 4, 6);
    await expect(secondsOf(run, { torus: "3" })).rejects.toThrow("it needs 4 nodes, and the network has 3 nodes");
  });

  test("a machine gives the defaults, and flags come first", async () => {
    const machine = { machine: "machine.json", latency: undefined, bandwidth: undefined };
    expect(await secondsOf(run, machine)).toBeCloseTo(2 + 2, 6);
    expect(await secondsOf(run, { ...machine, ranksPerNode: 1 })).toBeCloseTo(2 + 1, 6);
  });
});

test.each([
  ["Put", 0, 3 + 1],
  ["Get", 1, 1 + 3 + 1],
])("a fence waits for the data of a %s, and then is a barrier", async (name, tag, seconds) => {
  const trace = new TraceBuilder(2, { plugins, ranksPerNode: 1 });
  trace.enter(0, 0, `MPI_${name}`);
  trace.add(0, EventKind.RmaTransfer, 0, 0, 1, tag, 2000);
  trace.leave(0, 0, `MPI_${name}`);
  for (const rank of [0, 1]) {
    trace.enter(rank, 0, "MPI_Win_fence");
    trace.add(rank, EventKind.CollectiveBegin, 0);
    trace.add(rank, EventKind.CollectiveEnd, 0, 0, -1, CollectiveOp.Barrier);
    trace.leave(rank, 0, "MPI_Win_fence");
  }
  expect(await secondsOf(trace.finish())).toBeCloseTo(seconds, 6);
});

describe("a prediction of no change", () => {
  /** Two ranks send each other `bytes` by turns, ten times in all. Each message takes `seconds`. */
  const turnsOf = (bytes, seconds, pause = 0) => {
    const rounds = (rank) => (rank === 0 ? [compute(pause), send(1, bytes), recv(1)] : [recv(0), send(0, bytes)]);
    const programs = [0, 1].map((rank) => Array.from({ length: 5 }, () => rounds(rank)).flat());
    return runFromPrograms(programs, { plugins, latency: seconds, ranksPerNode: 1 });
  };
  const timesOn = async (run, options) =>
    rowsOf(await run.analyze(predict, options), "predictions").map(({ seconds }) => seconds);

  test("is the run itself, though its messages were quicker than the stated network", async () => {
    // Stated as 1.25 s, messages took 1 s. A faster network keeps that ratio, and a slower one the 0.25 s.
    const options = { recordedOn: "1.25s,inf", latency: "1.25s,0.25s,2.25s" };
    expect(await timesOn(turnsOf(8, 1), options)).toEqual([10, 2, 20].map((seconds) => expect.closeTo(seconds, 6)));
  });

  test("holds for random programs, whatever network is stated", async () => {
    for (let seed = 0; seed < 20; seed++) {
      const run = runFromPrograms(randomPrograms(seed), { plugins, latency: 0.05, ranksPerNode: 1 });
      const latency = [0.01, 0.05, 0.3][seed % 3];
      const result = await run.analyze(predict, { recordedOn: `${latency}s,1MB/s`, latency });
      expect(rowsOf(result, "predictions")[0].speedup, `seed ${seed}`).toBeCloseTo(1, 6);
    }
  });

  test("a link that lets a burst through does so at any rate", async () => {
    // Of 4,000 bytes at 2,000 a second, 2,000 passed at once. The pauses are long enough to earn that again.
    const result = await turnsOf(4000, 1, 5).analyze(predict, { recordedOn: "0s,2kB/s", bandwidth: "1kB/s,20kB/s" });
    expect(rowsOf(result, "calibration")[0].burstBytes).toBe(2000 + HEADER_BYTES);
    expect(rowsOf(result, "predictions").map(({ seconds }) => seconds)).toEqual(
      [45, 26].map((time) => expect.closeTo(time, 6)),
    );
    expect(result.warnings).toMatchObject([{ code: "early-messages" }]);
  });

  test("on a slow link, what messages took beyond their bytes follows the rate", async () => {
    const options = { recordedOn: "0s,2kB/s", bandwidth: "1kB/s,20kB/s" };
    expect(await timesOn(turnsOf(2000, 1.05), options)).toEqual([21, 1.05].map((time) => expect.closeTo(time, 3)));
  });

  test("the gap to the ideal time is split into the wire and the host", async () => {
    const result = await turnsOf(8, 1, 2).analyze(predict, { recordedOn: "0.25s,inf", latency: 0 });
    const [limits] = rowsOf(result, "limits");
    for (const [name, seconds] of Object.entries({ seconds: 20, wireSeconds: 2.5, hostSeconds: 7.5, idealSeconds: 10 }))
      expect(limits[name], name).toBeCloseTo(seconds, 6);
    expect(result.verdict).toMatch(/would take 17.5 s.*the wire costs 2.50 s.*host cost 7.50 s.*leaves 10.0 s/);
  });
});

describe("calibration", () => {
  const pingPong = Array.from({ length: 5 }, () => [
    [send(1, 8), recv(1)],
    [recv(0), send(0, 8)],
  ]);
  const run = runFromPrograms(
    [0, 1].map((rank) => pingPong.flatMap((round) => round[rank])),
    { plugins, latency: 1, ranksPerNode: 1 },
  );

  test("time that the network does not explain stays, with a warning", async () => {
    const result = await run.analyze(predict, { recordedOn: "0.25s,inf", latency: 0 });
    expect(rowsOf(result, "predictions")[0].seconds).toBeCloseTo(10 * 0.75, 6);
    expect(rowsOf(result, "calibration")[0].error).toBeCloseTo(-0.75, 6);
    // Each of the two ranks has five receives, with 0.75 s left over, in 10 s.
    expect(rowsOf(result, "calibration")[0].unexplainedFraction).toBeCloseTo(0.375, 6);
    expect(result.warnings).toMatchObject([{ code: "replay-error" }]);
  });

  test("the grid has 24 networks, and the tolerated latency is the share of the 10 that add up", async () => {
    const result = await run.analyze(predict);
    expect(result.warnings).toEqual([]);
    expect(rowsOf(result, "calibration")[0].latencySeconds).toBeCloseTo(1, 6);
    expect(rowsOf(result, "predictions")).toHaveLength(24);
    expect(rowsOf(result, "predictions")[0]).toMatchObject({ linkBytesPerSecond: 1.25e9, bytesPerSecond: 1e9 });
    const added = rowsOf(result, "tolerance").map(({ addedLatencySeconds }) => addedLatencySeconds.toFixed(4));
    expect(added).toEqual(["0.0100", "0.0200", "0.0500"]);
  });
});

test("a wait for a late target gives way where it would close a circle", async () => {
  const trace = new TraceBuilder(2, { plugins, ranksPerNode: 1 });
  const call = (rank, name, from, to, kind?, ...columns) => {
    trace.enter(rank, from, name);
    if (kind) trace.add(rank, kind, from, ...columns);
    trace.leave(rank, to, name);
  };
  call(0, "MPI_Put", 0, 0, EventKind.RmaTransfer, 0, 1, 0, 8);
  call(0, "MPI_Win_flush", 1, 9);
  call(0, "MPI_Recv", 9, 9, EventKind.Recv, 0, 1, 0, 8);
  call(1, "MPI_Send", 0, 0, EventKind.Send, 0, 0, 0, 8);
  call(1, "MPI_Win_sync", 8.5, 9);
  // Now the send waits for the receive, which follows the flush. That ends 0.5 s after its start, and rank 1 has 9 s left.
  const options = { latency: 0, bandwidth: "inf", eagerLimit: 1 };
  expect(await secondsOf(trace.finish(), options)).toBeCloseTo(1 + 0.5 + 9);
});
