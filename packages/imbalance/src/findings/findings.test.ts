import { runFromPrograms, seededRandom } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { causes, imbalancePlugin } from "../index.js";

/** The findings of a run in which each rank does `step(rank, index)` twenty times. */
async function findings(ranks, step, options = {}) {
  const programs = Array.from({ length: ranks }, (_, rank) =>
    Array.from({ length: 20 }, (_, index) => step(rank, index)).flat(),
  );
  return (await runFromPrograms(programs, { plugins: [imbalancePlugin], ...options }).analyze(causes)).findings;
}
const work = (seconds, compute = "solve") => ({ compute, seconds });
const allreduce = { collective: "Allreduce", bytes: 8 };
const neighbours = (rank, ranks) => [rank - 1, rank + 1].filter((peer) => peer >= 0 && peer < ranks);

test("a balanced run with a little noise has none", async () => {
  const random = seededRandom(1);
  expect(await findings(8, () => [work(1 + random() / 50), allreduce], { latency: 1e-3 })).toEqual([]);
});

test("load imbalance names the region and the ranks, and is worth the others' waiting", async () => {
  const found = await findings(8, (rank) => [work(rank === 3 || rank === 6 ? 2 : 1), allreduce]);
  expect(found).toMatchObject([
    { id: "load-imbalance", callPath: ["main", "solve"], ranks: [3, 6], seconds: expect.closeTo(6 * 20) },
  ]);
  expect(found[0].title).not.toMatch(/grows|moves|shrinks/);
});

test("the same late ranks in several functions are one finding, whose remedy covers them all", async () => {
  const found = await findings(2, (rank) => [work(1 + 2 * rank), work(1 + rank, "smooth"), work(5, "even"), allreduce]);
  expect(found).toMatchObject([
    { callPath: ["main", "solve"], seconds: expect.closeTo(3 * 20), remedy: { functions: ["solve", "smooth"] } },
  ]);
  expect(found[0].title).toContain("Rank 1 spends 1.4 times the mean in solve and smooth, and rank 0 waits");
});

test("other late ranks in another function are a finding of their own", async () => {
  const step = (rank) => [work(rank === 1 ? 3 : 1), allreduce, work(rank === 2 ? 2 : 1, "smooth"), allreduce];
  expect(await findings(4, step)).toMatchObject([
    { callPath: ["main", "solve"], ranks: [1], seconds: expect.closeTo(3 * 2 * 20) },
    { callPath: ["main", "smooth"], ranks: [2], seconds: expect.closeTo(3 * 20) },
  ]);
});

test("work that is scattered over its callees, or lies in code without names, is named by the function that holds it", async () => {
  const scraps = ["format", "(libm.so.6)", "copy", "flush"].map((name) => work(0.5, name));
  const [{ title }] = await findings(2, (rank) => [
    work(1),
    ...(rank ? [] : [{ region: "dump", steps: scraps }]),
    allreduce,
  ]);
  expect(title).toMatch(/^Rank 0 runs dump alone/);
});

test("ranks that play different parts are told about their split, not about their calls", async () => {
  const particles = (rank) => [
    { call: "Isend", to: 2 + rank },
    work(3, "forces"),
    { call: "Recv", from: 2 + rank },
    { call: "Waitall" },
  ];
  const mesh = (rank) => [{ call: "Recv", from: rank - 2 }, work(1, "fft"), { call: "Send", to: rank - 2 }];
  const found = await findings(4, (rank) => [
    rank < 2 ? { region: "md", steps: particles(rank) } : { region: "pme", steps: mesh(rank) },
  ]);
  expect(found).toMatchObject([{ id: "uneven-roles", ranks: [0, 1], callPath: ["main", "md", "forces"] }]);
  expect(found[0].advice).toMatch(/^Move ranks from pme to md: .* about 1 and 3 /);
});

test("roles are found where both call MPI from one function, but not where only one function's name differs", async () => {
  const particles = [{ call: "Isend", to: 1 }, work(3, "forces"), { call: "Recv", from: 1 }, { call: "Waitall" }];
  const mesh = [{ call: "Recv", from: 0 }, work(1, "fft"), { call: "Send", to: 0 }];
  const [roles] = await findings(2, (rank) => (rank === 0 ? particles : mesh));
  expect(roles).toMatchObject({
    id: "uneven-roles",
    ranks: [0],
    advice: expect.stringContaining("fft has too little work"),
  });
  const [alike] = await findings(3, (rank) => [rank === 1 ? work(3, "refined") : work(1), ...overlapped(rank, 3)]);
  expect(alike).toMatchObject({ id: "load-imbalance", ranks: [1] });
});

test("a master that cannot keep up is one finding, whether its time goes into work or into messages", async () => {
  const workers = [1, 2, 3, 4, 5];
  const serve = (peer) => [
    { call: "Recv", from: peer },
    work(0.5, "choose"),
    work(0.5, "MPI_Isend"),
    { call: "Send", to: peer },
  ];
  const found = await findings(6, (rank) =>
    rank === 0 ? workers.flatMap(serve) : [{ call: "Send", to: 0 }, { call: "Recv", from: 0 }, work(1)],
  );
  expect(found).toMatchObject([{ id: "busy-master", ranks: [0] }]);
  expect(found[0].title).toContain("serves 5 ranks");
});

test("late ranks with a communicator of their own are a team", async () => {
  const step = (rank) => [
    work(rank < 2 ? 2 : 1),
    { ...allreduce, communicator: rank < 2 ? 1 : 2 },
    { collective: "Barrier" },
    allreduce,
  ];
  const found = await findings(4, step, {
    latency: 1e-3,
    communicators: [
      [0, 1],
      [2, 3],
    ],
  });
  // The waiting lies in a barrier that nothing needs, but it would only move to the next call.
  expect(found).toMatchObject([{ id: "load-imbalance", ranks: [0, 1], advice: expect.stringContaining("team") }]);
});

test("time in MPI is a cause only if the late ranks have more to transfer", async () => {
  const slowCall = (rank) => [work(1), ...(rank === 0 ? [work(1, "MPI_Send")] : []), allreduce];
  expect(await findings(4, slowCall)).toEqual([]);
  const toAll = (rank) =>
    rank === 0
      ? [1, 2, 3].flatMap((to) => [{ call: "Isend", to, bytes: 1 << 20 }])
      : [{ call: "Recv", from: 0, bytes: 1 << 20 }];
  const found = await findings(4, (rank) => [...toAll(rank), { call: "Waitall" }, ...slowCall(rank)]);
  expect(found).toMatchObject([{ id: "uneven-communication", ranks: [0] }]);
});

test.each([
  ["grows", (rank, index) => (rank === 1 ? 1.2 + index / 10 : 1)],
  ["shrinks", (rank, index) => (rank === 1 ? 3.2 - index / 10 : 1)],
  ["moves", (rank, index) => (rank === index % 4 ? 2 : 1)],
])("an imbalance that %s is said to", async (verb, seconds) => {
  const [{ title }] = await findings(4, (rank, index) => [work(seconds(rank, index)), allreduce]);
  expect(title).toContain(`The imbalance ${verb}`);
});

test("a root that prepares alone is a late root", async () => {
  const found = await findings(4, (rank) => [
    ...(rank === 2 ? [work(0.5, "read_input")] : []),
    { collective: "Bcast", root: 2, bytes: 64 },
    work(1),
  ]);
  expect(found).toMatchObject([{ id: "late-root", callPath: ["main", "read_input"], ranks: [2] }]);
});

test("a large message whose receive is posted late is a late receiver", async () => {
  const bytes = 1 << 22;
  const step = (rank) =>
    rank === 0 ? [{ call: "Ssend", to: 1, bytes }] : [work(1, "tidy"), { call: "Recv", from: 0, bytes }];
  const found = await findings(2, step, { latency: 1e-3 });
  expect(found).toMatchObject([{ id: "late-receiver", callPath: ["main", "tidy"], ranks: [1] }]);
  expect(found[0].evidence.join()).toContain("4.00 MiB");
});

test("a send that waits for a rank with more work is load imbalance, and for one with the same work a late receiver", async () => {
  const [send, receive] = [
    { call: "Ssend", to: 1 },
    { call: "Recv", from: 0 },
  ];
  const [uneven] = await findings(2, (rank) => (rank === 0 ? [work(1), send] : [work(5), receive]), { latency: 1e-3 });
  expect(uneven).toMatchObject({ id: "load-imbalance", ranks: [1] });
  const reordered = await findings(2, (rank) => [...(rank === 0 ? [send, work(1)] : [work(1), receive]), allreduce], {
    latency: 1e-3,
  });
  expect(reordered[0]).toMatchObject({ id: "late-receiver", ranks: [1] });
});

test("blocking exchanges with one neighbour after the other are a serialization, in order", async () => {
  const exchange = (rank) => neighbours(rank, 6).map((peer) => ({ call: "Sendrecv", to: peer, from: peer }));
  const found = await findings(6, (rank) => [work(1), { region: "halo", steps: exchange(rank) }, allreduce], {
    latency: 0.1,
  });
  expect(found).toMatchObject([
    { id: "serialization", callPath: ["main", "halo", "MPI_Sendrecv"], ranks: [0, 1, 2, 3, 4, 5] },
  ]);
});

const overlapped = (rank, ranks) => [
  ...neighbours(rank, ranks).flatMap((peer) => [
    { call: "Irecv", from: peer },
    { call: "Isend", to: peer },
  ]),
  { call: "Waitall" },
];

test("the same exchanges, started together, are none", async () => {
  expect(await findings(6, (rank) => [work(1), ...overlapped(rank, 6), allreduce], { latency: 0.1 })).toEqual([]);
});

test("one rank's delay that spreads through a halo exchange is no chain of its own", async () => {
  const found = await findings(8, (rank) => [work(rank === 0 ? 1.5 : 1), ...overlapped(rank, 8)], { latency: 0.01 });
  expect(found).toMatchObject([{ id: "load-imbalance", ranks: [0] }]);
});

test("a sweep is a pipeline, and is not told to use non-blocking calls", async () => {
  const sweep = (rank) => [
    ...(rank > 0 ? [{ call: "Recv", from: rank - 1 }] : []),
    work(1),
    ...(rank < 5 ? [{ call: "Send", to: rank + 1 }] : []),
  ];
  const found = await findings(6, (rank) => [{ region: "sweep", steps: sweep(rank) }, allreduce], { latency: 0.01 });
  expect(found).toMatchObject([{ id: "pipeline-fill", ranks: [0, 1, 2, 3, 4, 5] }]);
  expect(found[0].advice).not.toMatch(/MPI_Isend|non-blocking/);
});

test("many small messages to one peer are tiny messages", async () => {
  const oneByOne = (rank) => Array.from({ length: 50 }, () => ({ call: "Sendrecv", to: 1 - rank, from: 1 - rank }));
  const found = await findings(2, (rank) => [work(1), { region: "swap", steps: oneByOne(rank) }], { latency: 0.01 });
  expect(found).toMatchObject([{ id: "tiny-messages", seconds: expect.closeTo(2 * 20 * 50 * 0.01) }]);
});

test("one small message for each peer is nothing to pack", async () => {
  const solve = (rank) =>
    Array.from({ length: 50 }, () => [...overlapped(rank, 2), work(1e-3), { ...allreduce }]).flat();
  expect(await findings(2, solve, { latency: 0.01 })).toEqual([]);
});

test("a barrier is needless before an Allreduce, but not before a Bcast", async () => {
  const before = (next) => findings(4, () => [work(1), { collective: "Barrier" }, next], { latency: 0.1 });
  expect(await before(allreduce)).toMatchObject([{ id: "needless-barrier", callPath: ["main", "MPI_Barrier"] }]);
  expect(await before({ collective: "Bcast", root: 0, bytes: 8 })).toEqual([]);
});

test("a loop of tests is polling", async () => {
  const tests = Array.from({ length: 10 }, () => work(0.1, "MPI_Test"));
  const found = await findings(2, (rank) => [...(rank === 0 ? tests : [work(1)]), allreduce]);
  expect(found).toMatchObject([{ id: "polling", ranks: [0], seconds: expect.closeTo(20) }]);
});

test("a node is slow only if every region on it is", async () => {
  const on = (slowed) => (rank) => [
    work(rank >= 4 ? 1.3 : 1),
    work(rank >= 4 && slowed ? 1.3 : 1, "update"),
    allreduce,
  ];
  expect(await findings(6, on(true), { ranksPerNode: 2 })).toMatchObject([{ id: "slow-node", ranks: [4, 5] }]);
  expect(await findings(6, on(false), { ranksPerNode: 2 })).toMatchObject([{ id: "load-imbalance", ranks: [4, 5] }]);
});
