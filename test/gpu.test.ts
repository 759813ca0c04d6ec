import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { trainingRun } from "../bench/gpu-runs.mjs";
import { call, collective, kernel, sampleExport } from "../packages/formats/src/nsight/test-sample.js";
import { cli, cliJson, needs, shared, temporaryFolder } from "./support.js";

function summaryOf({ traces }) {
  const folder = temporaryFolder();
  for (const [rank, trace] of traces.entries())
    fs.writeFileSync(path.join(folder, `rank-${rank}.json`), JSON.stringify(trace));
  return cliJson(["summary", folder]);
}

const SIZE = { ranks: 64, steps: 8 };

// The true gain is that of simulating the run again with the same work spread evenly.
test.each([
  ["attention", "attention", 37, 3000, 8000],
  ["loader", "enumerate(DataLoader)#__next__", 5, 300, 4300],
])("a slow %s is found among 64 ranks, with its gain", (part, region, late, usual, slow) => {
  const planted = trainingRun({ ...SIZE, [part]: (rank) => (rank === late ? slow : usual) });
  const even = trainingRun({ ...SIZE, [part]: () => usual + (slow - usual) / SIZE.ranks });
  const [finding] = summaryOf(planted).findings;
  expect(finding).toMatchObject({ id: "load-imbalance", ranks: [late] });
  expect(finding.callPath.at(-1)).toBe(region);
  expect(Math.abs(finding.gainSeconds / (planted.seconds - even.seconds) - 1)).toBeLessThan(0.05);
});

test("an even run has no straggler, and its kernels are the limit", () => {
  expect(summaryOf(trainingRun({ ranks: 8, steps: 8 })).findings.map(({ id }) => id)).toEqual(["device-bound"]);
});

test("waiting in MPI is traced to the kernel that the late rank waited for", async () => {
  const ms = 1e6;
  const step = (start, length, id) => [
    call("cudaLaunchKernel", start, start + 5000, id),
    kernel("stencil", start + 10_000, start + length, id),
    call("cudaDeviceSynchronize", start + 6000, start + length + 5000, id + 1),
    collective("MPI_Allreduce", start + length + 6000, start + 9.9 * ms),
  ];
  const processes = [3, 9, 3, 3].map((length, rank) => ({
    rank,
    rows: [0, 1, 2, 3, 4].flatMap((at) => step(at * 10 * ms, length * ms, 2 * at + 1)),
  }));
  const file = path.join(temporaryFolder(), "report.sqlite");
  fs.writeFileSync(file, await sampleExport(processes));
  const [finding] = cliJson(["summary", file]).findings;
  expect(finding).toMatchObject({ id: "load-imbalance", ranks: [1], callPath: ["stencil"] });
  expect(finding.gainSeconds).toBeCloseTo(5 * (0.009 - 0.0045), 3);
});

describe.runIf(needs("shared"))("on reference runs", () => {
  const straggler = shared("faults/gpu/straggler");

  test("the rank with the long gemm keeps the others waiting in NCCL", () => {
    const [finding] = cliJson(["summary", straggler]).findings;
    expect(finding).toMatchObject({ id: "load-imbalance", ranks: [2], callPath: ["gemm"] });
    expect(finding.gainSeconds).toBeCloseTo(0.0225, 4);
    expect(cliJson(["waits", straggler]).tables.patterns[0].pattern).toBe("wait-at-device-collective");
  });

  test("ideal claims no efficiency for hosts that only wait", () => {
    expect(cliJson(["ideal", straggler]).tables.efficiency).toEqual([]);
  });

  test("balance compares the kernels of hosts that only wait", () => {
    const { tables, findings } = cliJson(["balance", straggler]);
    expect(tables.imbalance[0]).toMatchObject({ region: "gemm" });
    expect(findings).toMatchObject([{ ranks: [2], callPath: ["gemm"] }]);
    // Three ranks wait 5 ms in each of six steps.
    expect(findings[0].seconds).toBeCloseTo(0.09, 6);
  });

  test("one pass over a CUDA trace serves the summary of its start-up and its steps", () => {
    const { stderr } = cli([shared("corpus/otf2/cuda-jacobi-small")], {
      env: { ...process.env, RANKSCOPE_DEBUG: "1" },
    });
    expect(stderr.match(/^A pass.*/gm)).toEqual([expect.stringContaining("metrics/device-activity")]);
  });

  // From HolisticTraceAnalysis f4d0062, with HTA_DISABLE_NS_ROUNDING=1 and without its filter of kernels by the step of
  // their launch. Times are in µs, from the first kernel to the last.
  test.each([
    ["pytorch-gpu-idle", 0, { idle: 503_051, compute: 115_656, other: 41_844, overlap: 15.61 }],
    ["pytorch-small-copies", 0, { idle: 793_037, compute: 210_998, other: 227_426, overlap: 1.36 }],
    ["pytorch-two-ranks", 0, { idle: 675_191, compute: 210_320, other: 337_336, overlap: 14.95 }],
    ["pytorch-two-ranks", 1, { idle: 651_136, compute: 271_973, other: 308_077, overlap: 19.93 }],
  ])("the account of %s, rank %i, is that of HolisticTraceAnalysis", (name, rank, expected) => {
    const row = cliJson(["devices", shared(`corpus/chrome/${name}`)]).tables.devices[rank];
    expect(1e6 * (row.idleSeconds - row.idleAtEndsSeconds)).toBeCloseTo(expected.idle, 0);
    expect(1e6 * row.kernelSeconds).toBeCloseTo(expected.compute, 0);
    expect(1e6 * (row.busySeconds - row.kernelSeconds)).toBeCloseTo(expected.other, 0);
    expect(100 * (1 - row.exposedCommunicationSeconds / row.communicationSeconds)).toBeCloseTo(expected.overlap, 2);
  });

  test("hosts that compute beside idle or communicating devices are not counted as useful", () => {
    const { account } = cliJson(["summary", shared("corpus/chrome/pytorch-two-ranks")]).tables;
    // The two ranks' compute time above.
    expect(account.find(({ part }) => part === "useful").seconds).toBeCloseTo(0.21032 + 0.271973, 1);
  });

  test("a host that launches too slowly is the first finding", () => {
    const [finding] = cliJson(["summary", shared("corpus/chrome/pytorch-gpu-idle")]).findings;
    expect(finding.id).toBe("device-idle");
    expect(finding.title).toMatch(/idle for 77% .* launches small kernels/);
  });

  test("tiny copies are not blamed for their stream", () => {
    const { findings } = cliJson(["summary", shared("corpus/chrome/pytorch-small-copies")]);
    expect(findings.find(({ id }) => id === "device-wait").title).toContain("waits for the stream");
  });
});
