import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { codeBlocks } from "../markdown.js";
import { cliJson, main, needs, root, temporaryFolder } from "../support.js";
import { build, env, mpirun, record, regionsOf, SLOW } from "./support.js";

describe.runIf(needs("mpicc", "mpicc.openmpi", "python3"))("the manual", () => {
  test("the tutorial's commands tell its story", SLOW, () => {
    const cwd = temporaryFolder();
    fs.symlinkSync(path.join(root, "examples"), path.join(cwd, "examples"));
    const script = `rankscope() { "$NODE" "$MAIN" "$@"; }\n${codeBlocks("docs/tutorial.md", "sh").join("")}`;
    const options = { cwd, env: { ...env, NODE: process.execPath, MAIN: main }, encoding: "utf8" };
    const { status, stderr } = spawnSync("bash", ["-e", "-c", script], options);
    expect(status, stderr).toBe(0);
    // With fewer cores than ranks, the diagnosis may blame that alone.
    const [{ callPath, ranks }] = cliJson(["causes", "serial"], { cwd }).tables.chains;
    expect([callPath, ranks.length > 3]).toEqual([["main", "exchange_serial", "MPI_Sendrecv"], true]);
    // Whether the times differ by more than their noise is up to the machine.
    const changed = cliJson(["compare", "serial", "overlap"], { cwd }).tables.regions;
    expect(changed.map(({ region }) => region)).toEqual(
      expect.arrayContaining(["exchange_serial", "exchange_overlap"]),
    );
    expect(fs.existsSync(path.join(cwd, "ideal.html"))).toBe(true);
    const { regions } = cliJson(["profile", "overlap"], { cwd }).tables;
    const own = regions.filter(({ region }) => !region.startsWith("MPI_"));
    expect(own.sort((a, b) => b.exclusiveSeconds - a.exclusiveSeconds)[0].region).toBe("relax");
  });

  test("regions are marked as it says, and the marks do nothing without the recorder", () => {
    const folder = temporaryFolder();
    const [c, python] = ["marks.c", "marks.py"].map((name) => path.join(folder, name));
    const body = "int main(void) { MPI_Init(0, 0); assemble(); return MPI_Finalize(); }";
    fs.writeFileSync(c, `#include <mpi.h>\n${codeBlocks("docs/recording.md", "c")[0]}${body}`);
    fs.writeFileSync(python, codeBlocks("docs/recording.md", "python")[0]);
    const command = [...mpirun(1), build(c)];
    const run = record(command);
    expect(regionsOf(run).assemble.calls).toBe(1);
    execFileSync(command[0], command.slice(1), { env });
    fs.copyFileSync(path.join(run, "raw/lib/rankscope.py"), path.join(folder, "rankscope.py"));
    execFileSync("python3", [python]);
  });
});
