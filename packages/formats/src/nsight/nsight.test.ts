import { COMMUNICATION } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { expect, test } from "vitest";
import { profileOf } from "../export/test-views.js";
import { formatsPlugin } from "../plugin.js";
import { call, collective, kernel, p2p, range, sampleExport, WORLD, wait } from "./test-sample.js";

const openFiles = (files, path = "d") => readRun(path, { host: memoryHost(files), plugins: [formatsPlugin] });
const open = async (...processes) => openFiles({ "d/report.sqlite": await sampleExport(processes) });
const ranks = (...rows) => open(...rows.map((own, rank) => ({ rank, rows: own })));
const codes = (run) => run.warnings.map(({ code }) => code);
const times = async (run) =>
  Object.fromEntries(
    Object.entries(await profileOf(run)).map(([path, [calls, s]]) => [path, [calls, Math.round(s * 1e9)]]),
  );

/** Each matched message as "sender>receiver bytes", with the start of the calls that complete it at each end. */
async function messages(run) {
  const { sends, receives, calls, rankOf } = await run.get(COMMUNICATION);
  const found = [];
  for (const [location, rank] of rankOf.entries()) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const ends = [sends.completeCall.get(row), receives.completeCall.get(sends.receive.get(row))];
      found.push(
        `${rank}>${sends.peer.get(row)} ${sends.bytes.get(row)} ${ends.map((end) => calls.enter.get(end)).join(" ")}`,
      );
    }
  }
  return found;
}

test("NVTX ranges hold the CUDA calls, and kernels and copies are on their streams", async () => {
  const copy = ["CUPTI_ACTIVITY_KIND_MEMCPY", null, 70, 90, { deviceId: 0, streamId: 8, copyKind: 2 }];
  const run = await open({
    rows: [
      call("cudaLaunchKernel_v7000", 10, 15, 1),
      range("aten::mm, op_id = 7", 5, 20),
      range("step", 0, 100),
      range("a mark", 50, null, 34),
      range("epoch", 30, 200, 60),
      kernel("gemm", 20, 60, 1),
      copy,
    ],
  });
  expect(await times(run)).toEqual({
    "0 step": [1, 85],
    "0 step>aten::mm": [1, 10],
    "0 step>aten::mm>cudaLaunchKernel": [1, 5],
    "1 gemm": [1, 40],
    "2 Memcpy DtoH": [1, 20],
    "3 epoch": [1, 170],
  });
  expect(run.definitions.locations.map(({ kind }) => kind)).toEqual(["thread", "device", "device", "metric"]);
  expect([run.format, run.warnings]).toEqual(["nsight", []]);
});

test("a wait has a row for each request, and is one call that completes them all", async () => {
  const side = (peer, size) => [
    p2p("MPI_Irecv", 0, 1, peer, { requestHandle: 11 }),
    p2p("MPI_Isend", 2, 3, peer, { requestHandle: 12, size }),
    wait("MPI_Waitall", 10 + peer, 20, 11),
    wait("MPI_Waitall", 10 + peer, 20, 12),
  ];
  const run = await ranks(side(1, 100), side(0, 200));
  expect(await messages(run)).toEqual(["0>1 100 11 10", "1>0 200 10 11"]);
  expect([(await times(run))["0 MPI_Waitall"], run.warnings]).toEqual([[1, 9], []]);
});

test("MPI_Sendrecv and persistent requests are matched", async () => {
  const ring = (rank) => [p2p("MPI_Sendrecv", rank, 9, (rank + 1) % 3), p2p("MPI_Sendrecv", rank, 9, (rank + 2) % 3)];
  expect(await messages(await ranks(ring(0), ring(1), ring(2)))).toEqual(["0>1 8 0 1", "1>2 8 1 2", "2>0 8 2 0"]);
  const turns = [10, 30].flatMap((at) => [wait("MPI_Start", at, at + 1, 5), wait("MPI_Wait", at + 5, at + 9, 5)]);
  const persistent = (name, peer) => [p2p(name, 0, 1, peer, { requestHandle: 5 }), ...turns];
  const run = await ranks(persistent("MPI_Send_init", 1), persistent("MPI_Recv_init", 0));
  expect(await messages(run)).toEqual(["0>1 8 15 15", "0>1 8 35 35"]);
});

test("peers and roots count within their communicator, whose handle differs between ranks", async () => {
  const member = (rank, rows) => ({
    rank,
    rows,
    communicators: [
      { commHandle: WORLD, parentHandle: 0, localRank: rank, size: 3, groupRoot: 0, groupRootUid: 0 },
      ...(rank > 0 ? [{ commHandle: rank, localRank: 2 - rank, size: 2, groupRoot: 2, groupRootUid: 0 }] : []),
    ],
  });
  const run = await open(
    member(0, [collective("MPI_Allreduce", 20, 30)]),
    member(2, [
      p2p("MPI_Send", 1, 2, 1, { commHandle: 2 }),
      collective("MPI_Bcast", 5, 8, { commHandle: 2, rootRank: 0 }),
      collective("MPI_Allreduce", 25, 30),
    ]),
    member(1, [
      p2p("MPI_Recv", 0, 3, 0, { commHandle: 1 }),
      collective("MPI_Bcast", 4, 9, { commHandle: 1, rootRank: 0 }),
      collective("MPI_Allreduce", 21, 30),
    ]),
  );
  expect(await messages(run)).toEqual(["2>1 8 1 0"]);
  const { collectives, instances } = await run.get(COMMUNICATION);
  expect([collectives.root.get(collectives.first[1]), [...instances.first], run.warnings]).toEqual([2, [0, 3, 5], []]);
});

test("files of one rank each are one run on one clock, whatever their names, and a later job is another", async () => {
  const files = {
    "d/b.sqlite": await sampleExport([{ rank: 0, rows: [p2p("MPI_Send", 500, 510, 1)] }]),
    "d/a.sqlite": await sampleExport([{ rank: 1, rows: [p2p("MPI_Recv", 0, 120, 0)] }], 400),
  };
  for (const path of ["d", "d/b.sqlite"])
    expect(await messages(await openFiles(files, path))).toEqual(["0>1 8 500 400"]);
  const later = await sampleExport([{ rank: 0, rows: [range("main", 0, 9)] }], 5e9);
  await expect(openFiles({ ...files, "d/c.sqlite": later })).rejects.toThrow("holds 2 runs");
});

test("a launcher is no rank, and calls on communicators that are not described are not guessed at", async () => {
  const rows = [1, 2].map((commHandle) =>
    collective("MPI_Barrier", commHandle * 10, commHandle * 10 + 5, { commHandle }),
  );
  const run = await open({ rows: [range("mpirun", 0, 99)] }, { rank: 0, rows }, { rank: 1, rows });
  expect([run.definitions.ranks, codes(run)]).toEqual([2, ["other-processes", "unknown-communicators"]]);
});

test("a file larger than the pieces that stay in memory is read whole, and a cut one is refused", async () => {
  const padding = { text: `call, op_id = ${"9".repeat(40_000)}`, eventType: 59 };
  const rows = Array.from({ length: 500 }, (_, at) => ["NVTX_EVENTS", null, 2 * at, 2 * at + 1, padding]);
  const bytes = await sampleExport([{ rows }]);
  expect(bytes.length).toBeGreaterThan(18e6);
  const run = await openFiles({ "d/big.sqlite": bytes });
  expect([(await run.get(EXTENTS)).events, await times(run)]).toEqual([500, { "0 call": [500, 500] }]);
  await expect(openFiles({ "d/cut.sqlite": bytes.subarray(0, 9e6) })).rejects.toThrow(/cut\.sqlite: it is cut short/);
});

test("an export without events says what to record", async () => {
  await expect(open()).rejects.toThrow("--trace=cuda,nvtx,mpi");
});
