import { rowsOf } from "@rankscope/core";
import { randomPrograms, runFromPrograms } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { summary } from "./index.js";

const [RANKS, STEPS, SLOW_RANK] = [12, 400, 5];
const around = (rank, by) => (rank + by + RANKS) % RANKS;
const shift = (rank, by) => ({ call: "Sendrecv", to: around(rank, by), from: around(rank, -by) });
const post = (rank, by) => ({ call: "Irecv", from: around(rank, -by) });
const send = (call, rank, by) => ({ call, to: around(rank, by) });
const receive = (rank, by) => ({ call: "Recv", from: around(rank, -by) });
const waitall = { call: "Waitall" };
const inTurn = (rank, steps) => (rank % 2 ? steps.toReversed() : steps);

const EXCHANGES = {
  "a ring of MPI_Sendrecv": (rank) => [shift(rank, 1)],
  "MPI_Sendrecv in both directions": (rank) => [shift(rank, 1), shift(rank, -1)],
  "MPI_Sendrecv in two dimensions": (rank) => [1, 4].map((by) => shift(rank, by)),
  "MPI_Sendrecv forth and back in two dimensions": (rank) => [1, 4, -4, -1].map((by) => shift(rank, by)),
  "MPI_Sendrecv and a reduction": (rank) => [shift(rank, 1), shift(rank, 1), { collective: "Allreduce" }],
  "a ring of non-blocking calls": (rank) => [post(rank, 1), send("Isend", rank, 1), waitall],
  "a non-blocking halo": (rank) => [
    ...[1, -1, 4, -4].flatMap((by) => [post(rank, by), send("Isend", rank, by)]),
    waitall,
  ],
  "posted receives and blocking sends": (rank) =>
    [1, -1].flatMap((by) => [post(rank, by), send("Send", rank, by), waitall]),
  "posted receives and synchronous sends": (rank) => [post(rank, 1), send("Ssend", rank, 1), waitall],
  "blocking calls": (rank) => [send("Send", rank, 1), receive(rank, 1)],
  "synchronous sends in turn": (rank) => inTurn(rank, [send("Ssend", rank, 1), receive(rank, 1)]),
  "a reduction and a broadcast": () => [{ collective: "Reduce" }, { collective: "Bcast" }],
  "a scan and a broadcast": () => [{ collective: "Scan" }, { collective: "Bcast", root: RANKS - 1 }],
};

// One rank works 1.5 s in a step and the others 1 s, on a network that takes 1 ms. However the waiting spreads from
// rank to rank, that rank's work is its only cause.
test.each(Object.entries(EXCHANGES))("with %s, the waiting is charged to the slow rank", async (_, exchange) => {
  const stepOf = (rank) => ({
    region: "step",
    steps: [{ compute: "solve", seconds: rank === SLOW_RANK ? 1.5 : 1 }, ...exchange(rank)],
  });
  const programs = Array.from({ length: RANKS }, (_, rank) => Array(STEPS).fill(stepOf(rank)));
  const result = await runFromPrograms(programs, { latency: 0.001 }).analyze(summary);
  expect(result.findings).toMatchObject([{ id: "load-imbalance", ranks: [SLOW_RANK] }]);
  expect(result.findings[0].gainSeconds / ((STEPS * 0.5 * (RANKS - 1)) / RANKS)).toBeCloseTo(1, 1);
  const { seconds } = rowsOf(result, "account").find(({ part }) => part === "load-imbalance");
  expect(seconds / (STEPS * 0.5 * (RANKS - 1))).toBeCloseTo(1, 1);
});

test("on a network that takes next to no time, no loss is put down to it", async () => {
  for (let seed = 0; seed < 30; seed++) {
    const result = await runFromPrograms(randomPrograms(seed), { latency: 1e-6 }).analyze(summary);
    const ofNetwork = rowsOf(result, "account").filter(({ part }) => part === "transfers" || part === "collectives");
    expect(ofNetwork.reduce((sum, { seconds }) => sum + seconds, 0)).toBeLessThan(1e-3);
  }
});
