import fs from "node:fs";
import os from "node:os";
import { describe, expect, test } from "vitest";
import { cliJson, needs } from "../support.js";
import {
  build,
  example,
  expectNear,
  expectPlanted,
  matchedWaits,
  mpirun,
  program,
  record,
  SLOW,
  STOPWATCH,
  sleepsIn,
  waitingIn,
} from "./support.js";

const hasMpi = needs("mpicc.openmpi", "mpicc.mpich", "python3");
const STEPS = 6;
const SLOWDOWN = 6;
/** What one rank or thread waits in a run: each example is late by 50 ms a step. */
const LATE = STEPS * SLOWDOWN * 0.05;

const slowed = (name, { flags = [], ...options } = {}) =>
  build(example(name), { ...options, flags: [`-DSLOWDOWN=${SLOWDOWN}`, ...STOPWATCH, ...flags] });
const instrumented = (name, { flags = [], ...options } = {}) =>
  slowed(name, { ...options, flags: ["-finstrument-functions", ...flags] });
const findingsOf = (run, ...flags) => cliJson(["summary", run, ...flags]).findings;

/** The examples sleep, so a busy machine adds a finding of its own and leaves the planted one. */
const faultsOf = (run) => findingsOf(run).filter(({ id }) => id !== "starved-ranks");

/** Records an example, and returns the waiting that its sleeps caused by its own clock. */
function recordTimed(command, flags = [], options = {}) {
  let printed = "";
  const run = record(command, flags, { ...options, onOutput: (text) => (printed = text) });
  return [run, waitingIn(sleepsIn(printed))];
}

/** Returns the other findings. */
function expectFirst(run, seconds, ...words) {
  const [first, ...others] = faultsOf(run);
  for (const word of words) expect(first.title).toContain(word);
  expectPlanted(first.seconds, seconds, first.title);
  return others;
}

describe.runIf(hasMpi)("a planted fault is the first finding", SLOW, () => {
  test.each([
    ["openmpi", 3],
    ["mpich", 2],
  ])("a late rank before MPI_File_write_all, under %s", (mpi, ranks) => {
    const [run, waited] = recordTimed([
      ...mpirun(ranks, mpi),
      instrumented("checkpoint.c", { mpi }),
      `${STEPS}`,
      "checkpoint.dat",
    ]);
    expectFirst(run, waited, "MPI_File_write_all", "Rank 1", "pack_checkpoint");
    expect(JSON.stringify(cliJson(["io", run]).tables)).toContain(`"bytes":${ranks * STEPS * 65536}`);
  });

  test("the same, where the library lets the early rank go on to MPI_File_close", () => {
    const command = [...mpirun(2), instrumented("checkpoint.c"), `${STEPS}`, "checkpoint.dat"];
    expectFirst(...recordTimed(command, [], { variables: { OMPI_MCA_fcoll: "individual" } }), "pack_checkpoint");
  });

  test("a late rank before MPI_Win_fence", () => {
    const [run, waited] = recordTimed([...mpirun(2), instrumented("fence.c"), `${STEPS}`]);
    expectFirst(run, waited, "MPI_Win_fence", "Rank 1", "refine_boundary");
    expect(JSON.stringify(cliJson(["io", run]).tables)).toContain(`"bytes":${2 * STEPS * 4096}`);
  });

  test.each([
    ["trace", "the code between MPI calls"],
    ["callpath", "code in or below main"],
  ])("the same, in an optimised program at the level %s", (level, place) => {
    const app = slowed("fence.c", { mpi: "mpich", flags: ["-O2"] });
    const [run, waited] = recordTimed([...mpirun(2, "mpich"), app, `${STEPS}`], ["--level", level]);
    expectFirst(run, waited, "MPI_Win_fence", "Rank 1", place);
    expect(faultsOf(run)[0].advice).toContain("--sample");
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
    const command = [...mpirun(1), "--bind-to", "none", app, `${STEPS}`];
    expectFirst(...recordTimed(command, [], { variables: { OMP_NUM_THREADS: "2" } }), "barrier", "update_block");
  });

  test("an imbalanced marked region in an mpi4py program", () => {
    const run = record([...mpirun(2), "/usr/bin/python3", example("regions.py"), `${STEPS}`, `${SLOWDOWN}`]);
    matchedWaits(run);
    expectFirst(run, LATE, "Rank 1", "assemble");
  });

  test("the slower of two coupled programs, and no imbalance inside either", () => {
    const [ocean, atmosphere] = ["ocean", "atmosphere"].map((name) => instrumented("coupled.c", { name }));
    const [run, waited] = recordTimed([
      ...mpirun(2),
      ocean,
      `${STEPS}`,
      "0.06",
      ":",
      "-n",
      "2",
      atmosphere,
      `${STEPS}`,
      "0.01",
    ]);
    const others = expectFirst(run, waited, "waiting for ocean");
    expect(others.filter(({ id, seconds }) => id === "load-imbalance" && seconds > LATE / 5)).toEqual([]);
  });

  test("the imbalance of the steps, not the longer start-up", () => {
    let printed = "";
    const run = record([...mpirun(2), instrumented("startup.c"), "20"], [], { onOutput: (text) => (printed = text) });
    const [first, ...others] = faultsOf(run);
    expect(first).toMatchObject({ ranks: [1], callPath: ["main", "time_step", "move_particles"] });
    expectPlanted(first.seconds, waitingIn(sleepsIn(printed).map((each) => each.slice(-20))));
    expect(others).toContainEqual(expect.objectContaining({ part: "start-up", callPath: ["main", "read_input"] }));
    // A busy machine makes the steps longer than planned, so the program's own clock is the reference.
    const step = (Number(/seconds ([\d.]+)/.exec(printed)[1]) - 2) / 20;
    const [{ seconds }] = cliJson(["predict", run, "--production-steps", "1000"]).tables.predictions;
    expectPlanted(seconds, 2 + 1000 * step);
  });
});

describe.runIf(hasMpi && os.availableParallelism() > 1)("pinning", SLOW, () => {
  test("ranks on one core are reported, ranks on two are not, and compare names the difference", () => {
    const app = build(example("hotspot.c"));
    const [cpu] = /(?<=Cpus_allowed_list:\s+)\d+/.exec(fs.readFileSync("/proc/self/status", "utf8"));
    // The scheduler shares a core evenly only over many time slices.
    const [together, apart] = [
      ["--bind-to", "none", "taskset", "-c", cpu],
      ["--use-hwthread-cpus", "--bind-to", "hwthread"],
    ].map((binding) => record([...mpirun(2), ...binding, app, "100"]));
    expect(findingsOf(together)).toContainEqual(expect.objectContaining({ id: "starved-ranks", ranks: [0, 1] }));
    expect(JSON.stringify(findingsOf(apart))).not.toContain("share one core");
    expect(JSON.stringify(cliJson(["compare", together, apart]).tables.settings)).toContain("affinity");
  });

  test("two threads of a rank on one core are reported", () => {
    const app = build(example("openmp.c"), { flags: ["-fopenmp"] });
    const command = [...mpirun(1), "--use-hwthread-cpus", "--bind-to", "hwthread", app, "1"];
    const found = findingsOf(record(command, [], { variables: { OMP_NUM_THREADS: "2" } }));
    expect(found.find(({ id }) => id === "starved-ranks").title).toContain("The 2 threads of rank 0 share one core");
  });
});
