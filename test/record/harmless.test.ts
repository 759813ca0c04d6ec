import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cliJson, needs, temporaryFolder } from "../support.js";
import {
  attempt,
  build,
  codesOf,
  LATER_MPIS,
  MPIS,
  mpirun,
  profileOf,
  program,
  record,
  regionsOf,
  SLOW,
  tool,
} from "./support.js";

const hasMpi = needs("mpicc.openmpi", "mpicc.mpich", "python3");
const sum = (options) => build(program("sum.c"), options);
const flat = (text) => text.replace(/\s+/g, " ");

/** Records a run of sum.c on two ranks, which must both get the right sum. */
function recordSum(command, flags = [], options = {}) {
  let printed = "";
  const run = record(command, flags, { ...options, onOutput: (text) => (printed = text) });
  expect(printed.match(/sum .*/g)).toEqual(["sum 1", "sum 1"]);
  return { run, printed, waits: regionsOf(run).MPI_Wait.calls };
}

function fileWith(name, text) {
  const file = path.join(temporaryFolder(), name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return file;
}

describe.runIf(hasMpi).each([...MPIS, ...LATER_MPIS])("under %s", SLOW, (mpi) => {
  test("a rank without the recorder changes no result", () => {
    const app = sum({ mpi });
    // Either rank may be the one, and either collective the first.
    const [plain, recorded] = [["env", "-u", "LD_PRELOAD", app], [app]].map((words) =>
      mpi.includes("mpich") ? words : [...words, "dup"],
    );
    const [first, second] = MPIS.includes(mpi) ? [recorded, plain] : [plain, recorded];
    const { run, waits } = recordSum([...mpirun(1, mpi), ...first, ":", "-n", "1", ...second]);
    expect(waits).toBe(1);
    expect(codesOf(profileOf(run))).toContain("recording-lacks-ranks");
  });

  test("a tool that the command line preloads sees the calls too", () => {
    const other = build(program("other-tool.c"), { mpi, flags: ["-shared", "-fPIC"] });
    const flags = mpi.includes("mpich") ? ["-genv", "LD_PRELOAD", other] : ["-x", `LD_PRELOAD=${other}`];
    const { printed, waits } = recordSum([...mpirun(2, mpi), ...flags, sum({ mpi })]);
    expect([printed.match(/the other tool/g).length, waits]).toEqual([2, 2]);
  });

  test("every job of a script is recorded, also two that run at once, and the longest opens", () => {
    const app = build(program("cases.c"), { mpi });
    const job = (ranks, words) => `${mpirun(ranks, mpi).join(" ")} ${app} ${words}`;
    const script = `${job(1, "throttle")}; ${job(2, "swaps 3")} & ${job(2, "pipeline 400")}; wait`;
    const run = record(["sh", "-c", script], ["--mpicc", tool("mpicc", mpi)]);
    const { jobs, run: shown } = cliJson(["summary", run]).tables;
    const numberOf = (words) => jobs.find(({ command }) => command === `${app} ${words}`).job;
    expect([jobs.map(({ ranks }) => ranks), numberOf("throttle")]).toEqual([[1, 2, 2], 1]);
    expect(shown[0].seconds).toBeGreaterThan(2);
    expect(regionsOf(run, "--job", `${numberOf("swaps 3")}`).MPI_Waitall.calls).toBe(6);
  });
});

describe.runIf(hasMpi).each(["openmpi", ...LATER_MPIS.filter((mpi) => !mpi.includes("mpich"))])("%s", SLOW, (mpi) => {
  test("starts with a list of variables in its parameter file", () => {
    const HOME = path.join(fileWith(".openmpi/mca-params.conf", "mca_base_env_list = GREETING=hello\n"), "../..");
    const command = [...mpirun(2, mpi), "sh", "-c", `echo $GREETING; exec ${sum({ mpi })}`];
    const XDG_CACHE_HOME = process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache`;
    const { printed, waits } = recordSum(command, [], { variables: { HOME, XDG_CACHE_HOME } });
    expect([printed.includes("hello"), waits]).toEqual([true, 2]);
  });

  test("starts the programs of an --app file", () => {
    const app = sum({ mpi });
    const file = fileWith("programs", `-n 1 ${app}\n-n 1 -x LD_PRELOAD=libm.so.6 ${app}\n`);
    expect(recordSum([tool("mpirun", mpi), "--app", file]).waits).toBe(2);
  });
});

describe.runIf(hasMpi)("a program", SLOW, () => {
  test("that was built with AddressSanitizer is recorded", () => {
    const app = sum({ flags: ["-fsanitize=address"] });
    expect(recordSum([...mpirun(2), app], [], { variables: { ASAN_OPTIONS: "detect_leaks=0" } }).waits).toBe(2);
  });

  test("that mpiexec.hydra starts gets the compiler beside that", () => {
    expect(recordSum(["mpiexec.hydra", "-n", "2", sum({ mpi: "mpich" })]).waits).toBe(2);
  });

  test("that looks MPI up through its own handle is told so", () => {
    const script = "import ctypes; mpi = ctypes.CDLL('libmpich.so.12'); mpi.MPI_Init(None, None); mpi.MPI_Finalize()";
    const { status, stderr } = attempt(["--", ...mpirun(1, "mpich"), "python3", "-c", script]);
    expect([status, flat(stderr)]).toEqual([0, expect.stringMatching(/looks its MPI functions up in \S+libmpich/)]);
  });

  test.each(["mpich", ...LATER_MPIS])("of %s is told before it runs that the recorder is for Open MPI 4", (mpi) => {
    const { status, stderr } = attempt(["--mpicc", "mpicc.openmpi", "--", ...mpirun(1, mpi), sum({ mpi })]);
    expect(status).toBe(0);
    expect(flat(stderr)).toMatch(/built for another MPI.* runs unrecorded.* Nothing was recorded\. app uses/);
  });

  test("gets the compiler's own words if the recorder cannot be built", () => {
    const compiler = fileWith(
      "mpicc",
      '#!/bin/sh\ncase $1 in -E|-show) exec mpicc.mpich "$@";; esac\necho "ld: cannot find -lpmi\ncollect2: error: ld returned 1" >&2; exit 1\n',
    );
    execFileSync("chmod", ["+x", compiler]);
    expect(attempt(["--mpicc", compiler, "--", "true"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("cannot find -lpmi"),
    });
  });
});
