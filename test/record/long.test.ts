import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cliJson, needs } from "../support.js";
import { build, codesOf, matchedWaits, mpirun, program, record, regionsOf, SLOW } from "./support.js";

const STEPS = 10_000;
const LIMIT = 800 << 10;
const sizeOf = (folder) =>
  fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0);

describe.runIf(needs("mpicc.openmpi", "otf2-print"))("a run that outgrows --max-size", SLOW, () => {
  test.each([
    ["one thread", "1", LIMIT],
    ["two threads", "2", 2 * LIMIT],
  ])("is traced in windows that show its late imbalance, with %s", (_, OMP_NUM_THREADS, limit) => {
    let printed = "";
    const command = [
      ...mpirun(2),
      "--bind-to",
      "none",
      build(program("long.c"), { flags: ["-O1", "-fopenmp"] }),
      `${STEPS}`,
    ];
    const variables = { OMP_NUM_THREADS, OMP_WAIT_POLICY: "passive" };
    const run = record(command, ["--max-size", `${limit}B`], { variables, onOutput: (text) => (printed = text) });
    const [refined, seconds] = /refined (.*) of (.*)/.exec(printed).slice(1).map(Number);

    expect(sizeOf(path.join(run, "traces"))).toBeLessThan(limit);
    expect(codesOf(matchedWaits(run))).toContain("recording-windows");
    const { MPI_Allreduce, refine } = regionsOf(run);
    expect(MPI_Allreduce.calls).toBeLessThan((2 * STEPS) / 5);
    expect(regionsOf(path.join(run, "raw/totals.json")).MPI_Allreduce.calls).toBe(2 * STEPS);

    // A window is too few or too many where the imbalance starts, and there are at least 32.
    const share = refine.inclusiveSeconds / cliJson(["ideal", run]).tables.efficiency[0].seconds;
    expect(Math.abs(share / (refined / seconds) - 1)).toBeLessThan(0.25);
    const causes = cliJson(["causes", run]).tables.causes.filter(({ callPath }) => callPath.includes("refine"));
    expect(causes[0].rank).toBe(1);

    const events = execFileSync("otf2-print", [path.join(run, "traces.otf2")], {
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
    const sizes = (pattern) =>
      Array.from(events.matchAll(new RegExp(`^${pattern} .*Length: (\\d+)`, "gm")), ([, size]) => size);
    expect(sizes("MPI_ISEND +0").length).toBeGreaterThan(STEPS / 50);
    expect(sizes("MPI_I?RECV +(?!0 )\\d+")).toEqual(sizes("MPI_ISEND +0"));
  });
});
