import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cliJson, needs, temporaryFolder } from "../support.js";
import { build, example, expectNear, matchedWaits, mpirun, program, record, regionsOf, TIMED } from "./support.js";

const hasMpi = needs("mpicc.openmpi", "lmp", "hpcc", "python3");
const instrumented = (name, options = {}) =>
  build(example(name), { ...options, flags: ["-finstrument-functions", ...(options.flags ?? [])] });
const findingsOf = (run, ...flags) => cliJson(["summary", run, ...flags]).findings;

function expectFirst(run, seconds, ...words) {
  const [first] = findingsOf(run);
  for (const word of words) expect(first.title).toContain(word);
  expectNear(first.seconds, seconds, first.title);
}

describe.runIf(hasMpi)("a planted fault is the first finding", TIMED, () => {
  test("a late rank before MPI_File_write_all", () => {
    const run = record([...mpirun(3), instrumented("checkpoint.c"), "10", "checkpoint.dat"]);
    expectFirst(run, 2 * 10 * 0.05, "MPI_File_write_all", "pack_checkpoint");
    expect(JSON.stringify(cliJson(["io", run]).tables)).toContain(`"bytes":${3 * 10 * 65536}`);
  });

  test("the same, where the library lets the early rank go on to MPI_File_close", () => {
    const command = [...mpirun(2), instrumented("checkpoint.c"), "10", "checkpoint.dat"];
    expectFirst(record(command, [], { variables: { OMPI_MCA_fcoll: "individual" } }), 10 * 0.05, "pack_checkpoint");
  });

  test("a late rank before MPI_Win_fence", () => {
    const run = record([...mpirun(2), instrumented("fence.c"), "10"]);
    expectFirst(run, 10 * 0.05, "MPI_Win_fence", "refine_boundary");
    expect(JSON.stringify(cliJson(["io", run]).tables)).toContain(`"bytes":${2 * 10 * 4096}`);
  });

  test("a lock that another rank holds", () => {
    const { patterns } = matchedWaits(record([...mpirun(2), build(program("cases.c")), "locks"])).tables;
    expectNear(patterns.find(({ pattern }) => pattern.includes("lock")).seconds, 0.2);
  });

  test.each([
    ["GCC's runtime", []],
    ["OMPT", ["-l:libomp.so.5"]],
  ])("an imbalanced OpenMP loop, through %s", (_, libraries) => {
    const app = instrumented("openmp.c", { flags: ["-fopenmp"], libraries });
    const run = record([...mpirun(1), "--bind-to", "none", app, "10"], [], { variables: { OMP_NUM_THREADS: "2" } });
    expectFirst(run, 10 * 0.05, "barrier", "update_block");
  });

  test("an imbalanced marked region in an mpi4py program", () => {
    const run = record([...mpirun(2), "/usr/bin/python3", example("regions.py"), "10"]);
    matchedWaits(run);
    expectFirst(run, 10 * 0.05, "Rank 1", "assemble");
  });

  test("the slower of two coupled programs, and no imbalance inside either", () => {
    const [ocean, atmosphere] = ["ocean", "atmosphere"].map((name) => instrumented("coupled.c", { name }));
    const run = record([...mpirun(2), ocean, "10", "0.06", ":", "-n", "2", atmosphere, "10", "0.01"]);
    expectFirst(run, 2 * 10 * 0.05, "waiting for ocean");
    expect(
      findingsOf(run)
        .slice(1)
        .filter(({ seconds }) => seconds > 0.15),
    ).toEqual([]);
  });

  test("the imbalance of the steps, not the longer start-up", () => {
    const run = record([...mpirun(2), instrumented("startup.c"), "20"]);
    expectFirst(run, 20 * 0.01, "move_particles");
    expectNear(cliJson(["predict", run, "--production-steps", "1000"]).tables.predictions[0].seconds, 2 + 1000 * 0.015);
  });
});

test.runIf(hasMpi && os.availableParallelism() > 1)("ranks on one core are reported, and ranks on two are not", () => {
  const app = build(example("hotspot.c"));
  const idsOf = (binding) => findingsOf(record([...mpirun(2), ...binding, app, "5"])).map(({ id }) => id);
  const [cpu] = /(?<=Cpus_allowed_list:\s+)\d+/.exec(fs.readFileSync("/proc/self/status", "utf8"));
  expect(idsOf(["--bind-to", "none", "taskset", "-c", cpu])).toContain("shared-core");
  expect(idsOf(["--use-hwthread-cpus", "--bind-to", "hwthread"])).not.toContain("shared-core");
});

describe.runIf(hasMpi)("Debian's programs", () => {
  test("samples name LAMMPS's force computation as the hotspot", TIMED, () => {
    const melt = ["lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none"];
    const run = record([...mpirun(4), ...melt], ["--level", "callpath", "--sample"]);
    matchedWaits(run);
    const own = Object.values(regionsOf(run)).filter(({ region }) => !region.startsWith("MPI_"));
    expect(own.sort((a, b) => b.exclusiveSeconds - a.exclusiveSeconds)[0].region).toBe("LAMMPS_NS::PairLJCut::compute");
  });

  test("hpcc records with no unmatched message", { timeout: 600_000 }, () => {
    const cwd = temporaryFolder();
    const input = fs.readFileSync("/usr/share/doc/hpcc/examples/_hpccinf.txt", "utf8");
    fs.writeFileSync(
      path.join(cwd, "hpccinf.txt"),
      input.replace(/^\d+(?=\s+Ns)/m, "200").replace(/^\d+(?=\s+Ps)/m, "1"),
    );
    const run = record([...mpirun(2), "hpcc"], [], { cwd });
    expect(fs.readFileSync(path.join(cwd, "hpccoutf.txt"), "utf8")).toContain("Success=1");
    matchedWaits(run);
    expect(regionsOf(run)).toHaveProperty("MPI_Alltoall");
  });
});
