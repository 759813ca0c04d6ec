// Run it as root with: scripts/with-slurm.sh npx vitest run test/record/nodes.test.ts
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cliJson, optedIn, temporaryFolder } from "../support.js";
import { build, expectNear, matchedWaits, program, record, regionsOf, SLOW } from "./support.js";

describe.runIf(optedIn("RANKSCOPE_TEST_SLURM", "scripts/with-slurm.sh"))("on two nodes", () => {
  test("srun starts the ranks, and clocks that are 1000 s apart are aligned", SLOW, () => {
    const app = build(program("cases.c"), { mpi: "mpich" });
    const skewed = ["sh", "-c", 'exec unshare --time --monotonic "$((SLURM_PROCID * 1000))" --fork "$@"', "sh"];
    const run = record(
      ["srun", "--mpi=pmi2", "-N", "2", "-n", "2", ...skewed, app, "pipeline", "50"],
      ["--mpicc", "mpicc.mpich"],
    );
    // Rank 0 waits at the barriers for the 50 times 5 ms of rank 1.
    const { patterns } = cliJson(["waits", run, "--no-clock-correction"]).tables;
    expectNear(patterns.find(({ pattern }) => pattern === "wait-at-barrier").seconds, 0.25);
    expect(cliJson(["summary", run]).tables.run[0].seconds).toBeLessThan(30);
  });

  test("a job that exports no variables is recorded", SLOW, () => {
    const command = [
      "srun",
      "--mpi=pmi2",
      "-N",
      "2",
      "-n",
      "2",
      build(program("cases.c"), { mpi: "mpich" }),
      "swaps",
      "10",
    ];
    const run = record(command, ["--mpicc", "mpicc.mpich"], { variables: { SLURM_EXPORT_ENV: "NONE" } });
    expect(regionsOf(run).MPI_Waitall.calls).toBe(20);
  });

  test("Open MPI takes the recorder to every program, on nodes that inherit no environment", () => {
    const app = build(program("cases.c"));
    const folder = temporaryFolder();
    const remoteShell = path.join(folder, "remote-shell");
    const script = `#!/bin/sh\nmkdir -p "$1"; node=$PWD/$1; shift; exec env -i PATH="$PATH" HOME="$HOME" TMPDIR="$node" sh -c "$*"\n`;
    fs.writeFileSync(remoteShell, script, { mode: 0o755 });
    const variables = {
      OMPI_MCA_plm_rsh_agent: remoteShell,
      OMPI_MCA_oob_tcp_if_include: "lo",
      OMPI_MCA_btl: "tcp,self",
      OMPI_MCA_btl_tcp_if_include: "lo",
    };
    const on = (node) => ["-H", node, "-n", "1", app, "swaps", "10"];
    const run = record(["mpirun.openmpi", "--bind-to", "none", ...on("n1"), ":", ...on("n2")], [], {
      cwd: folder,
      variables,
    });
    matchedWaits(run);
    expect(regionsOf(run).MPI_Waitall.calls).toBe(20);
  });
});
