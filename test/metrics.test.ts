import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cli, cliJson, needs, root, shared, temporaryFolder } from "./support.js";

describe.runIf(needs("shared"))("on reference runs", () => {
  const [serial, overlap] = ["serial", "overlap"].map((kind) => shared(`simulated/network/poisson-${kind}`));

  test("the exchange explains the gain of the overlapped Poisson solver", () => {
    const { findings } = cliJson(["compare", serial, overlap]);
    expect(findings[0]).toMatchObject({ id: "faster", callPath: ["main", "exchange_overlap"] });
  });

  test("the recorded exchange is named, though the whole gain is within the noise", () => {
    const { findings } = cliJson([
      "compare",
      ...["serial", "overlap"].map((kind) => shared(`recorded/poisson-${kind}-8`)),
    ]);
    expect(findings).toMatchObject([{ id: "faster", callPath: ["main", "exchange_overlap"] }]);
  });

  test("the reverse is a regression", () => {
    expect(cli(["compare", overlap, serial, "--fail-above", "5%"]).status).toBe(1);
  });

  test("two runs of one command on a busy node are no change, either way round", () => {
    const runs = [1, 2].map((run) => shared(`applications/recordings/gromacs-same-command-${run}`));
    for (const pair of [runs, runs.toReversed()]) {
      expect(cliJson(["compare", ...pair, "--fail-above", "5%"])).toMatchObject({
        findings: [],
        verdict: expect.stringContaining("runs on each side would settle it"),
      });
    }
  });

  test("two rank files of one run are named as such", () => {
    const files = [0, 1].map((rank) => shared(`corpus/chrome/pytorch-two-ranks/sampled_rank-${rank}.json.gz`));
    expect(cliJson(["compare", ...files]).verdict).toContain("one and the same run");
  });

  test.each(["profile", "waits", "ideal", "messages", "phases", "placement"])(
    "%s refuses --production-steps",
    (name) => {
      expect(cli([name, serial, "--production-steps", "1000"])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(`${name} does not use --production-steps`),
      });
    },
  );

  test("the steps of the AMR code grow as planted", () => {
    const { tables, findings } = cliJson(["phases", shared("recorded/amr-8")]);
    expect(tables.phases).toHaveLength(20);
    // A step takes 9 ms, and 0.4 ms more than the one before.
    expect(tables.totals[0].growth).toBeCloseTo((19 * 0.4) / 9, 1);
    expect(findings[0]).toMatchObject({ id: "phase-drift", ranks: [2, 5] });
    expect(findings[0].callPath.at(-1)).toBe("solve_refined_patch");
  });

  // The true counts are those of the programs' inputs.
  test.each([
    ["faults/diagnosis/steps-1241", 1241],
    ["applications/recordings/cp2k-busy-node", 5],
    ["applications/recordings/gromacs-same-command-1", 201],
    ["recorded/wavefront-9", 4],
  ])("the outermost loop of %s has %i iterations", (name, iterations) => {
    expect(cliJson(["phases", shared(name)]).tables.loops[0]).toMatchObject({ depth: 1, iterations, steps: true });
  });

  // LAMMPS computes the forces once more, before its first step.
  test.each([
    ["lammps-melt-4", 251],
    ["lammps-peptide-4", 21],
    ["hybrid-2", 10],
    ["poisson-overlap-8", 100],
  ])("%s has %i steps", (name, count) => {
    expect(cliJson(["phases", shared(`recorded/${name}`)]).tables.phases).toHaveLength(count);
  });

  test("the profile alone points at the planted imbalance", () => {
    const [finding] = cliJson(["summary", shared("recorded/amr-8/profile.cubex")]).findings;
    expect(finding).toMatchObject({ id: "likely-imbalance", ranks: [2, 5] });
    expect(finding.advice).toContain("A trace would prove the cause");
  });

  test("a profile without sizes does not deny its messages, and gives a collective's time", () => {
    const { verdict, tables } = cliJson(["messages", shared("corpus/tau/lulesh-27")]);
    expect(verdict).toContain("does not hold their sizes");
    // From the corpus' manifest.
    expect(tables.collectives[0]).toMatchObject({ operation: "MPI_Allreduce", seconds: expect.closeTo(291.3638, 3) });
  });

  test("the MPI share of a LIKWID report is unknown, not zero", () => {
    expect(cliJson(["summary", shared("corpus/likwid/saxpy-flops-dp")]).tables.run[0].mpiFraction).toBeNull();
  });

  test("GROMACS is slower on 256 ranks than on 128", () => {
    const runs = [256, 2, 128].map((ranks) => shared(`corpus/tau/gromacs-series-ppk/${ranks}.ppk`));
    expect(cliJson(["profile", ...runs]).verdict).toContain("fastest on 128 ranks");
  });

  test("a folder stands for the series that it holds", () => {
    const { runs } = cliJson(["profile", shared("corpus/tau/gromacs-series-ppk")]).tables;
    expect(runs.map(({ ranks }) => ranks)).toEqual([2, 4, 8, 16, 32, 64, 128, 256]);
  });

  // The files have two ProfilerStep events a rank, and no call of the CUDA runtime but launches and asynchronous copies.
  test("PyTorch's steps are those that it marks, and its host waits in one copy only", () => {
    const { tables, findings } = cliJson(["summary", shared("corpus/chrome/pytorch-two-ranks")]);
    expect(tables.parts[1].steps).toBe(2);
    expect(tables.deviceWaits).toMatchObject([{ region: "cudaMemcpyAsync", calls: 1 }]);
    expect(findings.map(({ id }) => id)).toEqual(["device-idle", "device-communication"]);
  });
});

describe.runIf(needs("shared", "otf2-print"))("waiting for a device", () => {
  /** The time in outermost calls of some regions, from the reference library's listing. */
  function listedSeconds(anchor, names) {
    const print = (...flags) =>
      execFileSync("otf2-print", [...flags, anchor], { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
    const depths = new Map();
    let ticks = 0n;
    for (const [, kind, location, time, name] of print().matchAll(/^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)" </gm)) {
      if (!names.test(name)) continue;
      const depth = depths.get(location) ?? 0;
      depths.set(location, depth + (kind === "ENTER" ? 1 : -1));
      if (kind === "ENTER" && depth === 0) ticks -= BigInt(time);
      if (kind === "LEAVE" && depth === 1) ticks += BigInt(time);
    }
    return Number(ticks) / Number(/Ticks per Seconds: (\d+)/.exec(print("-G"))[1]);
  }

  test.each([
    ["cuda-jacobi-small", /^(cuCtxSynchronize|cuMemcpyHtoD_v2|cuMemcpyDtoH_v2)$/],
    ["cloverleaf-openacc", /^(acc_wait@|cuStreamSynchronize|cuEventSynchronize|cuMemcpyDtoHAsync)/],
  ])("on %s equals the sum over the listed events", (name, waits) => {
    const anchor = shared(`corpus/otf2/${name}/traces.otf2`);
    const { tables } = cliJson(["summary", anchor]);
    const expected = listedSeconds(anchor, waits);
    // Asynchronous copies count only at the call paths where they block; the others take a few milliseconds in all.
    const digits = waits.source.includes("Async") ? 1 : 6;
    expect(tables.deviceWaits.reduce((sum, row) => sum + row.seconds, 0)).toBeCloseTo(expected, digits);
    expect(tables.breakdown.find((row) => row.class === "Waiting for a device").seconds).toBeCloseTo(expected, digits);
  });
});

test("a function that only samples show has no count of calls, also once converted", () => {
  const folder = temporaryFolder();
  fs.cpSync(path.join(root, "packages/record/fixtures/raw-1-sampled"), path.join(folder, "raw"), { recursive: true });
  expect(cli(["convert", "raw", "--to", "otf2", "--output", "copy"], { cwd: folder }).status).toBe(0);
  for (const run of ["raw", "copy"]) {
    const { regions } = cliJson(["profile", run], { cwd: folder }).tables;
    const callsOf = (name) => regions.find(({ region }) => region === name).calls;
    expect([callsOf("refine"), callsOf("MPI_Finalize")]).toEqual([null, 2]);
  }
});
