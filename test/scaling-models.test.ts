import { analyze, rowsOf } from "@rankscope/core";
import { runFromPrograms, seededRandom, TraceBuilder } from "@rankscope/core/testing";
import { idealPlugin } from "@rankscope/ideal";
import { imbalancePlugin } from "@rankscope/imbalance";
import { metricsPlugin } from "@rankscope/metrics";
import { scale } from "@rankscope/scaling";
import { expect, test } from "vitest";

const RANKS = [4, 8, 16, 32, 64];
const fixture = { plugins: [idealPlugin, imbalancePlugin, metricsPlugin], ranksPerNode: 1 };
const work = (compute, seconds) => ({ compute, seconds });
const times = (count, body) => Array.from({ length: count }, () => body).flat();
const allreduce = { collective: "Allreduce" };
const runOf = (ranks, program, options = {}) =>
  runFromPrograms(
    Array.from({ length: ranks }, (_, rank) => program(rank, ranks)),
    { ...fixture, ...options },
  );
const scaled = (program, options, more) =>
  analyze(scale, { runs: RANKS.map((ranks) => runOf(ranks, program, more)), options });
const first = (result) => rowsOf(result, "predictions")[0];
const part = (result, name) => rowsOf(result, "parts").find(({ callPath }) => callPath.at(-1) === name);
const near = (value, share = 0.01) =>
  expect.toSatisfy((actual) => Math.abs(actual / value - 1) < share, `near ${value}`);

test("a chain of messages grows with the ranks, and is named as the limit", async () => {
  const pass = (rank, ranks) => [
    ...(rank > 0 ? [{ call: "Recv", from: rank - 1 }] : []),
    ...(rank < ranks - 1 ? [{ call: "Send", to: rank + 1 }] : []),
  ];
  const program = (rank, ranks) => [work("relax", 1 / ranks), { region: "relay", steps: pass(rank, ranks) }];
  const result = await scaled(program, { at: "256" }, { latency: 1e-3 });
  expect(first(result).seconds).toEqual(near(1 / 256 + 255e-3));
  expect(part(result, "MPI_Recv").structure).toBe("chain");
  expect(result.findings.find(({ id }) => id === "fastest-rank-count")).toMatchObject({
    title: expect.stringContaining("near 32 ranks"),
    callPath: ["main", "relay", "MPI_Recv"],
  });
});

test("a pipeline's depth follows the sides of the grid", async () => {
  const rowLength = { 4: 2, 8: 2, 16: 4, 32: 4, 64: 8 };
  const program = (rank, ranks) => {
    const py = rowLength[ranks];
    const before = [rank >= py && rank - py, rank % py > 0 && rank - 1].filter((peer) => peer !== false);
    const after = [rank + py < ranks && rank + py, (rank + 1) % py > 0 && rank + 1].filter((peer) => peer !== false);
    return times(4, [
      ...before.map((from) => ({ call: "Recv", from })),
      work("block", 1),
      ...after.map((to) => ({ call: "Send", to })),
    ]);
  };
  const result = await scaled(program, { at: "512", weak: true }, { latency: 0.25 });
  // On 32 × 16 ranks the front needs 31 + 15 hops.
  expect(first(result).seconds).toEqual(near(4 + 46 * 1.25));
  expect(part(result, "block").structure).toBe("pipeline");
});

test("a call path that is small today is found to dominate, and its waiting is counted", async () => {
  const program = (rank, ranks) => [
    work("solve", 640 / ranks),
    ...(rank === 0 ? [work("regrid", 1e-5 * ranks ** 2)] : []),
    allreduce,
  ];
  const result = await scaled(program, { at: "1024" });
  expect(first(result)).toMatchObject({ seconds: near(0.625 + 10.486), waitingSeconds: near(10.476) });
  expect(result.findings.find(({ id }) => id === "future-bottleneck").callPath).toEqual(["main", "regrid"]);
});

/** An FFT of n points whose transpose is a pairwise exchange, at 4 µs and 1 GB/s. */
const fftSeconds = (p, n, latency = 4e-6, rate = 1e9) => [
  (2e-9 * n * Math.log2(n)) / p,
  (p - 1) * (latency + (16 * n) / p ** 2 / rate),
];

function fft(ranks, size) {
  const trace = new TraceBuilder(ranks, fixture);
  const [computing, exchanging] = fftSeconds(ranks, size);
  for (let rank = 0; rank < ranks; rank++) {
    trace.enter(rank, 0, "fft");
    trace.collective(rank, [computing, computing + exchanging], "Alltoall", { bytes: (16 * size) / ranks ** 2 });
    trace.leave(rank, computing + exchanging, "fft");
  }
  return trace.finish();
}

const sum = ([a, b]) => a + b;

test("extrapolates in problem size and ranks at once", async () => {
  const places = RANKS.flatMap((ranks) => [2 ** 20, 2 ** 21, 2 ** 22].map((size) => [ranks, size]));
  const options = { sizes: places.map(([, size]) => size), at: "64,512", atSize: `${2 ** 26}` };
  const result = await analyze(scale, { runs: places.map((place) => fft(...place)), options });
  expect(rowsOf(result, "predictions").map(({ seconds }) => seconds)).toEqual(
    [64, 512].map((ranks) => near(sum(fftSeconds(ranks, 2 ** 26)))),
  );
});

test("predicts for each network that is asked about", async () => {
  const options = {
    at: "256",
    recordedOn: "4us,1GB/s",
    latency: "1us,20us",
    bandwidth: "4GB/s",
    algorithm: "alltoall=pairwise",
  };
  const result = await analyze(scale, { runs: RANKS.map((ranks) => fft(ranks, 2 ** 22)), options });
  expect(rowsOf(result, "predictions").map(({ seconds }) => seconds)).toEqual(
    [1e-6, 20e-6].map((latency) => near(sum(fftSeconds(256, 2 ** 22, latency, 4e9)))),
  );
});

test("--production-steps multiplies the steps and not the start-up", async () => {
  const program = (rank, ranks) => [
    ...(rank === 0 ? [work("read_input", 2)] : []),
    { collective: "Bcast" },
    ...times(20, [{ region: "step", steps: [work("solve", (rank === 1 ? 0.2 : 0.1) / ranks), allreduce] }]),
  ];
  const result = await scaled(program, { at: "128" }, { settings: { productionSteps: 10000 } });
  expect(first(result).seconds).toEqual(near(2 + (10000 * 0.2) / 128));
  expect(result.verdict).toContain("for 10,000 steps, where the largest run has 20 steps of step");
});

test("many small, noisy call paths add up, and none of them is blamed", async () => {
  const random = seededRandom(5);
  const overheads = [() => 1, Math.log2, Math.sqrt, (ranks) => ranks / 8];
  const secondsOf = (at, ranks) => 64 / ranks + overheads[at % 4](ranks) / 4;
  const runs = RANKS.map((ranks) => {
    const steps = Array.from({ length: 120 }, (_, at) =>
      work(`f${at}`, secondsOf(at, ranks) * (0.97 + 0.06 * random())),
    );
    return runOf(ranks, () => steps);
  });
  const result = await analyze(scale, { runs, options: { at: "128" } });
  expect(first(result).seconds).toEqual(near(30 * (2 + (1 + 7 + Math.sqrt(128) + 16) / 4), 0.1));
  expect(result.findings).toContainEqual(expect.objectContaining({ id: "efficiency-limit", callPath: undefined }));
});

test("warns when the largest run departs from the others' model", async () => {
  const program = (slowdown) => (_, ranks) => [work("solve", (ranks === 64 ? slowdown : 1) / ranks), allreduce];
  const codesFor = async (slowdown) =>
    (await scaled(program(slowdown), { at: "128" })).warnings.map(({ code }) => code);
  expect(await codesFor(1.15)).toEqual(["noisy-points"]);
  expect(await codesFor(1.05)).toEqual([]);
});

test("warns of runs on one node, and of runs of other programs", async () => {
  const program = (_, ranks) => [work(ranks === 4 ? "other" : "solve", 1 / ranks), allreduce];
  const { warnings } = await scaled(program, {}, { ranksPerNode: 64 });
  expect(warnings.map(({ code }) => code)).toEqual(expect.arrayContaining(["unlike-runs", "one-node"]));
});

test("warns of rising sizes for runs in a shell's order", async () => {
  const codesFor = async (order) => {
    const runs = order.map((ranks) => runOf(ranks, () => [work("solve", 1)]));
    return (await analyze(scale, { runs, options: { sizes: "4,8,16" } })).warnings.map(({ code }) => code);
  };
  expect(await codesFor([16, 4, 8])).toContain("size-order");
  expect(await codesFor([4, 8, 16])).not.toContain("size-order");
});

test("each run needs its size", async () => {
  await expect(scaled(() => [work("solve", 1)], { sizes: "1,2" })).rejects.toThrow("2 sizes for 5 runs");
});

/** Each rank may use these CPUs of its node. */
function bound(run, affinity) {
  run.definitions.rankProperties = {
    affinity: Array.from({ length: run.definitions.ranks }, (_, rank) => affinity(rank)),
  };
  return run;
}

test("runs whose ranks shared cores are left out, and two runs do not carry a far prediction", async () => {
  const program = (_, ranks) => [work("solve", ranks > 2 ? ranks : 1 / ranks), allreduce];
  const runs = [1, 2, 3, 4].map((ranks) => bound(runOf(ranks, program, { ranksPerNode: 4 }), () => "0-1"));
  const result = await analyze(scale, { runs, options: { at: "4,64" } });
  expect(rowsOf(result, "predictions")).toMatchObject([{ seconds: near(0.25, 0.1) }, { ranks: 64, seconds: null }]);
  expect(result.warnings[0]).toMatchObject({
    code: "shared-cores",
    message: expect.stringContaining("ranks 0-3 shared 2 cores"),
  });
  await expect(analyze(scale, { runs, options: { at: "64" } })).rejects.toThrow(
    /shared 2 cores.*Add runs at 4, 8 and 16 ranks/,
  );
});

test.each([
  ["a core each", (rank) => `${rank}`, false],
  ["a socket for two", (rank) => (rank < 2 ? "0-1" : "2,3"), false],
  ["two on one core, and spare ones elsewhere", (rank) => (rank < 2 ? "0" : "1-7"), true],
  ["overlapping sets", (rank) => ["0-1", "1-2", "0,2", "0-2"][rank], true],
])("ranks with %s", async (_, affinity, isLeftOut) => {
  const runs = [1, 2, 4].map((ranks) => runOf(ranks, () => [work("solve", 1 / ranks)], { ranksPerNode: 4 }));
  bound(runs[2], affinity);
  const { warnings } = await analyze(scale, { runs, options: {} });
  expect(warnings.some(({ code }) => code === "shared-cores")).toBe(isLeftOut);
});

test.each([
  [["0.3", "0.4", "0.3", "0"], ["shared-cores"]],
  [["0.9", "0.01", "0.02", undefined], []],
])("of one second, ranks waited for a core for %j", async (mainQueuedSeconds, codes) => {
  const runs = [1, 2, 4].map((ranks) => runOf(ranks, () => [work("solve", 4 / ranks)]));
  runs[2].definitions.rankProperties = { mainQueuedSeconds, mainWallSeconds: ["1", "1", "1", "1"] };
  const { warnings } = await analyze(scale, { runs, options: {} });
  expect(warnings.map(({ code }) => code).filter((code) => code === "shared-cores")).toEqual(codes);
});

/** Work that scales perfectly, and then calls of a collective that take `seconds` in all. */
function withCollective(ranks, operation, calls, seconds) {
  const trace = new TraceBuilder(ranks, fixture);
  for (let rank = 0; rank < ranks; rank++) {
    trace.enter(rank, 0, "solve");
    const edge = (call) => 64 / ranks + (call * seconds) / calls;
    for (let call = 0; call < calls; call++)
      trace.collective(rank, [edge(call), edge(call + 1)], operation, { bytes: 8 });
    trace.leave(rank, edge(calls), "solve");
  }
  return trace.finish();
}

test.each([
  ["one call keeps its algorithm's cost", 1, 3],
  ["many calls cost no more than one rank after the other", 20, 1.5 * 8],
])("an erratic collective: %s", async (_, calls, growth) => {
  const seconds = { 2: 0.001, 4: 0.002, 8: 0.03, 16: 0.2 };
  const runs = [2, 4, 8, 16].map((ranks) => withCollective(ranks, "Allreduce", calls, seconds[ranks]));
  const result = await analyze(scale, { runs, options: { at: "128" } });
  // From 16 to 128 ranks, recursive doubling goes from 4 rounds to 7, and a linear algorithm from 15 to 127.
  expect(part(result, "MPI_Allreduce").seconds).toBeGreaterThan(0.2);
  expect(part(result, "MPI_Allreduce").seconds).toBeLessThan(0.2 * growth);
});

test("a part that only the largest runs have stays as it was last", async () => {
  const program = (_, ranks) => [work("solve", 64 / ranks), work("stall", { 32: 0.01, 64: 0.1 }[ranks] ?? 0)];
  expect(part(await scaled(program, { at: "512" }), "stall").seconds).toEqual(near(0.1));
});

test("efficiency and advice count start-up, as the user who waits does", async () => {
  const runs = RANKS.map((ranks) => {
    const trace = new TraceBuilder(ranks, fixture);
    for (let rank = 0; rank < ranks; rank++) {
      for (const [name, from, to] of [
        ["MPI_Init", 0, 2],
        ["solve", 2, 2 + 64 / ranks],
        ["MPI_Finalize", 2 + 64 / ranks, 2 + 64 / ranks],
      ]) {
        trace.enter(rank, from, name);
        trace.leave(rank, to, name);
      }
    }
    return trace.finish();
  });
  const result = await analyze(scale, { runs, options: { at: "128" } });
  // 18 s on 4 ranks, against 6 s on 16 (75%), 4 s on 32 (56%) and 2.5 s on 128.
  expect(first(result)).toMatchObject({ seconds: near(0.5), wallSeconds: near(2.5), efficiency: near(18 / 2.5 / 32) });
  expect(result.verdict).toMatch(/will take 2.50 s.*Start-up and shutdown are 2.00 s of that/);
  expect(result.findings[0]).toMatchObject({
    title: expect.stringMatching(/at 32 ranks: 56%.*start-up and shutdown/),
    advice: expect.stringContaining("stay at 16 ranks, where it is 75%"),
  });
});
