import fs from "node:fs";
import path from "node:path";
import { evaluate } from "@rankscope/scaling";
import { describe, expect, test } from "vitest";
import { wavefront } from "../packages/scaling/examples/wavefront.js";
import { cli, cliJson, needs, sample, shared, temporaryFolder } from "./support.js";

function rowsIn(name) {
  const [header, ...lines] = fs
    .readFileSync(shared(name), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return lines.map((cells) => Object.fromEntries(header.map((column, at) => [column, Number(cells[at]) || cells[at]])));
}

const errorOf = (predicted, truth) => Math.abs(predicted / truth - 1);

test.each([
  ["svg", /<svg[\s\S]*MPI_Sendrecv/],
  ["dot", /^digraph[\s\S]*MPI_Sendrecv/],
])("the graph is drawn as %s", (extension, content) => {
  const file = path.join(temporaryFolder(), `graph.${extension}`);
  expect(cli(["graph", sample, "--output", file]).status).toBe(0);
  expect(fs.readFileSync(file, "utf8")).toMatch(content);
});

test("a flag that cannot apply to a table is refused", () => {
  const file = path.join(temporaryFolder(), "times.csv");
  fs.writeFileSync(file, "ranks,seconds\n1,4\n2,2\n4,1\n");
  expect(cli(["scale", file, "--production-steps", "100"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is for runs"),
  });
});

describe.runIf(needs("shared"))("on reference runs", () => {
  test.each(["poisson-serial", "transpose"])("%s is predicted at 128 and 256 ranks", (name) => {
    const runs = [4, 8, 16, 32, 64].map((ranks) => shared(`simulated/scaling/${name}/p${ranks}`));
    const { tables, findings } = cliJson(["scale", ...runs, "--at", "128,256"]);
    const truths = rowsIn("simulated/scaling/truth.csv").filter(({ series, ranks }) => series === name && ranks > 64);
    expect(truths).toHaveLength(2);
    for (const [at, { seconds }] of truths.entries())
      expect(errorOf(tables.predictions[at].seconds, seconds)).toBeLessThan(0.1);
    if (name === "poisson-serial") expect(findings[0].title).toMatch(/fastest near 16 ranks.*exchange_serial/);
  });

  test("real series are predicted at their largest rank count", () => {
    const rows = rowsIn("corpus/scaling/measured.csv");
    const largest = rows.filter((row) => !rows.some(({ series, ranks }) => series === row.series && ranks > row.ranks));
    const kept = rows
      .filter((row) => !largest.includes(row))
      .map(({ series, ranks, seconds }) => `${series},${ranks},${seconds}`);
    const file = path.join(temporaryFolder(), "times.csv");
    fs.writeFileSync(file, ["series,ranks,seconds", ...kept].join("\n"));
    const { predictions } = cliJson([
      "scale",
      file,
      "--at",
      [...new Set(largest.map(({ ranks }) => ranks))].join(),
    ]).tables;
    const pairs = largest.map((truth) => [
      predictions.find(({ series, ranks }) => series === truth.series && ranks === truth.ranks),
      truth.seconds,
    ]);
    const errors = pairs.map(([{ seconds }, truth]) => errorOf(seconds, truth)).sort((a, b) => a - b);
    expect((errors[errors.length >> 1] + errors[(errors.length - 1) >> 1]) / 2).toBeLessThanOrEqual(0.1);
    const inside = pairs.filter(([{ lowSeconds, highSeconds }, truth]) => lowSeconds <= truth && truth <= highSeconds);
    expect(inside.length / pairs.length).toBeGreaterThanOrEqual(0.8);
  });

  test("profiles are modelled too", () => {
    const runs = [4, 8, 16, 32, 64].map((ranks) => shared(`corpus/tau/gromacs-series-ppk/${ranks}.ppk`));
    const [{ lowSeconds, highSeconds }] = cliJson(["scale", ...runs, "--at", "128"]).tables.predictions;
    // The profile of the run at 128 ranks has 34.5 s between MPI_Init and MPI_Finalize.
    expect([lowSeconds < 34.5, highSeconds > 34.5]).toEqual([true, true]);
  });

  test("the AMR code has one loop, and ranks 2 and 5 apart", () => {
    const { tasks, classes } = cliJson(["graph", shared("recorded/amr-8")]).tables;
    expect(tasks.filter(({ kind }) => kind === "loop")).toMatchObject([{ count: 20 }]);
    expect(classes.map(({ ranks }) => ranks)).toEqual([
      [0, 1, 3, 4, 6, 7],
      [2, 5],
    ]);
  });

  test("the wavefront has four sweeps of eight blocks", () => {
    const { tasks } = cliJson(["graph", shared("recorded/wavefront-9")]).tables;
    expect(tasks.filter(({ kind }) => kind === "loop").map(({ count }) => count)).toEqual([4, 8, 8, 8, 8]);
  });

  test("the wavefront model matches the simulated runs", () => {
    const model = wavefront({ steps: 3, blocks: 8, blockSeconds: 10e-6, faceBytes: 4096 });
    const truths = rowsIn("simulated/network/truth.csv").filter(
      (row) => row.trace === "wavefront" && row.ranks_per_node === 1,
    );
    expect(truths).toHaveLength(7);
    for (const { latency_us, bandwidth_gbit, seconds } of truths) {
      const network = { latency: latency_us * 1e-6, bandwidth: (bandwidth_gbit * 1e9) / 8 };
      expect(errorOf(evaluate(model, { ranks: 16, network }).seconds, seconds)).toBeLessThan(0.1);
    }
  });
});
