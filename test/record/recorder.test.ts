import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openRun } from "@rankscope/formats/node";
import { describe, expect, test } from "vitest";
import { compile, librarySources } from "../../packages/record/src/node/build.js";
import { cli, cliJson, main, needs, temporaryFolder } from "../support.js";
import {
  attempt,
  build,
  codesOf,
  env,
  example,
  expectNear,
  expectPlanted,
  MPIS,
  matchedWaits,
  mpirun,
  program,
  record,
  regionsOf,
  SLOW,
  STOPWATCH,
} from "./support.js";

const hasMpi = needs("mpicc.openmpi", "mpicc.mpich", "g++", "gfortran", "otf2-print");
const cases = (options) => build(program("cases.c"), options);
const pairsOf = (run) =>
  cliJson(["messages", run])
    .tables.pairs.map(({ sender, receiver, messages, bytes }) => [sender, receiver, messages, bytes])
    .sort();

describe.runIf(hasMpi).each(MPIS)("under %s", SLOW, (mpi) => {
  test("the library compiles without a warning", async () => {
    const header = execFileSync(`mpicc.${mpi}`, ["-E", "-x", "c", "-"], {
      input: "#include <mpi.h>",
      encoding: "utf8",
    });
    const folder = temporaryFolder();
    await compile(`mpicc.${mpi}`, librarySources(header).files, folder, ["-Wall", "-Wextra", "-Werror"]);
    const dynamic = (name) => execFileSync("readelf", ["-d", "-V", path.join(folder, name)], { encoding: "utf8" });
    expect(dynamic("librankscope.so")).not.toContain("libmpi");
    // With a version, the loader of an older C library would not start the program.
    expect(dynamic("librankscope.so") + dynamic("librankscope-mpi.so")).not.toContain("GLIBC_");
  });

  test("every kind of message and collective finds its partners", () => {
    const run = record([...mpirun(4, mpi), build(program("calls.c"), { mpi })]);
    matchedWaits(run);
    // Messages of 1 to 20 bytes go round the ring.
    expect(pairsOf(run)).toEqual([0, 1, 2, 3].map((rank) => [rank, (rank + 1) % 4, 20, 210]));
    expect(pairsOf(path.join(run, "raw"))).toEqual(pairsOf(run));
    expect(spawnSync("otf2-print", ["--silent", path.join(run, "traces.otf2")], { encoding: "utf8" })).toMatchObject({
      status: 0,
      stderr: "",
    });
  });

  test("patterns.c shows every planted delay", () => {
    const app = build(example("patterns.c"), { mpi, flags: ["-DSLOWDOWN=5", ...STOPWATCH] });
    let printed = "";
    const run = record([...mpirun(4, mpi), app], ["--level", "callpath"], { onOutput: (text) => (printed = text) });
    const sleeps = [...printed.matchAll(/slept (\S+) from (\d+\.\d{6})/g)]
      .sort((a, b) => a[2] - b[2])
      .map((found) => Number(found[1]));
    const { callPaths } = matchedWaits(run).tables;
    const delays = {};
    // A function, a pattern in it, how many ranks wait for the delay there, and how many sleeps the function has.
    for (const [name, pattern, waits, count = 1] of [
      ["late_sender", "late-sender", 1],
      ["late_sender_probed", "late-sender-probe", 1],
      ["late_sender_wrong_order", "late-sender", 1],
      ["completed_in_reverse", "late-sender", 1],
      ["late_receiver", "late-receiver", 1],
      ["persistent_ring", "late-sender", 3, 2],
      ["wait_at_barrier", "wait-at-barrier", 3],
      ["wait_at_nxn", "wait-at-nxn", 3],
      ["late_broadcast", "late-broadcast", 3],
      ["early_reduce", "early-reduce", 1, 3],
      ["early_scan", "early-scan", 2],
      ["split_communicator", "late-broadcast", 1, 3],
      ["split_communicator", "late-sender", 2],
    ]) {
      delays[name] ??= sleeps.splice(0, count).reduce((sum, seconds) => sum + seconds) / count;
      const rows = callPaths.filter((row) => row.callPath[1] === name && row.pattern === pattern);
      expectPlanted(
        rows.reduce((sum, row) => sum + row.seconds, 0),
        waits * delays[name],
        `${pattern} in ${name}`,
      );
    }
    expect(sleeps).toEqual([]);
  });

  test.each(["MPIF_H", "MODULE", "F08"])(
    "Fortran with %s records each call once, under its module procedure",
    (binding) => {
      const run = record(
        [...mpirun(2, mpi), build(program("ring.F90"), { mpi, flags: [`-D${binding}`] })],
        ["--level", "callpath"],
      );
      expect(pairsOf(run)).toEqual([
        [0, 1, 1, 12],
        [1, 0, 1, 12],
      ]);
      const sends = cliJson(["profile", run]).tables.callPaths.filter(({ callPath }) => callPath.at(-1) === "MPI_Send");
      expect(sends.map(({ callPath, calls }) => [callPath.at(-2), calls])).toEqual([["halo::exchange", 2]]);
    },
  );

  test("three threads of each rank communicate at once", () => {
    const run = record([...mpirun(2, mpi), cases({ mpi }), "threads", "100"]);
    matchedWaits(run);
    expect(pairsOf(run)).toEqual([
      [0, 1, 300, 1200],
      [1, 0, 300, 1200],
    ]);
  });
});

describe.runIf(hasMpi)("what is recorded", SLOW, () => {
  test("a polling loop is one call, and the totals keep its count", () => {
    const run = record([...mpirun(2), cases(), "polling"]);
    expect(regionsOf(run).MPI_Test.calls).toBe(1);
    expectNear(regionsOf(run).MPI_Test.inclusiveSeconds, 0.3);
    expect(regionsOf(path.join(run, "raw/totals.json")).MPI_Test.calls).toBeGreaterThan(10);
  });

  test.each([
    ["polling", "wait-in-poll", 0],
    ["long_broadcast", "late-member", 1],
  ])("the waiting in %s is %s, and rank %i is its cause", (name, pattern, late) => {
    const run = record([...mpirun(2), cases(), name]);
    expectNear(matchedWaits(run).tables.patterns.find((row) => row.pattern === pattern).seconds, 0.3);
    expect(cliJson(["causes", run]).findings[0].ranks).toEqual([late]);
  });

  test("in a burst of calls the ranks' clocks agree, so no message arrives before it is sent", () => {
    const waits = matchedWaits(record([...mpirun(2), cases(), "swaps", "5000"]));
    expect(codesOf(waits)).not.toContain("clock-violations");
  });

  test("each rank's CPU time and peak memory are those that it saw itself", () => {
    let printed = "";
    const run = record([...mpirun(2), cases(), "usage"], [], { onOutput: (text) => (printed = text) });
    const { ranks, series } = cliJson(["usage", run]).tables;
    for (const rank of [0, 1]) {
      // MPI_Finalize comes on top.
      const more = ranks[rank].cpuSeconds - new RegExp(`rank ${rank} used (.*)`).exec(printed)[1];
      expect([more >= 0, more < 0.05]).toEqual([true, true]);
    }
    expect((ranks[0].peakMemoryBytes - ranks[1].peakMemoryBytes) / 2 ** 26).toBeCloseTo(1, 1);
    const memory = series.filter(({ rank }) => rank === 0).map(({ memoryBytes }) => memoryBytes);
    expect((memory.at(-1) - memory[0]) / 2 ** 26).toBeCloseTo(1, 1);
  });

  test("a send that the library refuses is no message", () => {
    const run = record([...mpirun(2), cases(), "refused"]);
    expect(regionsOf(run).MPI_Send.calls).toBe(8);
    expect(pairsOf(run)).toEqual([
      [0, 1, 1, 4],
      [1, 0, 1, 4],
    ]);
  });

  test("MPI_Pcontrol marks phases and switches tracing off", () => {
    const run = record([...mpirun(2), cases(), "phases"], ["--level", "trace"]);
    const calls = cliJson(["profile", run]).tables.callPaths.filter(({ callPath }) => callPath.at(-1) === "MPI_Isend");
    expect(Object.fromEntries(calls.map((row) => [row.callPath[0], row.calls]))).toEqual({
      "phase 2": 2,
      "phase 3": 4,
      MPI_Isend: 2,
    });
    expect(regionsOf(path.join(run, "raw/totals.json")).MPI_Isend.calls).toBe(10);
  });

  test("a tiny, frequent function is throttled", () => {
    const run = record([...mpirun(1), cases({ flags: ["-finstrument-functions"] }), "throttle"]);
    const { tiny, throttle } = regionsOf(run);
    expect(throttle.calls).toBe(1);
    expect(tiny.calls).toBeLessThan(100_000);
    expect(cli(["profile", run]).stderr).toContain("throttled: tiny");
  });

  test("samples split the time as the work is split", () => {
    const run = record([...mpirun(1), build(example("hotspot.c")), "1000"]);
    const { compute_forces, integrate } = regionsOf(run);
    expectNear(compute_forces.exclusiveSeconds / integrate.exclusiveSeconds, 4);
  });

  test("samples of C++ name the method, also for the time in the maths library and the way there", async () => {
    const run = record([...mpirun(2), build(program("grid.cpp"), { flags: ["-O2"] })]);
    const { callPath, rank } = cliJson(["causes", run]).tables.causes.find(
      ({ callPath }) => callPath.length > 1 && !/^MPI_/.test(callPath.at(-1)),
    );
    expect([callPath.slice(0, 2), rank]).toEqual([["main", "model::Grid<double>::relax"], 1]);
    const { regions } = (await openRun(run)).definitions;
    expect(regions.find(({ name }) => name === callPath[1]).file).toMatch(/grid\.cpp$/);
    expect(Object.keys(regionsOf(run)).filter((name) => /@plt|\(app\)|^__GI/.test(name))).toEqual([]);
  });

  test.each([
    ["GCC's", []],
    ["LLVM's", ["-l:libomp.so.5"]],
  ])("samples cover every thread, and spinning in %s OpenMP runtime is no work", (_, libraries) => {
    const app = build(program("team.c"), { flags: ["-fopenmp"], libraries });
    const variables = { OMP_NUM_THREADS: "2", OMP_WAIT_POLICY: "active" };
    const run = record([...mpirun(1), "--bind-to", "none", app], [], { variables });
    expect(cliJson(["causes", run]).tables.causes[0].callPath.at(-1)).toBe("refine");
    const regions = regionsOf(run);
    const barriers = Object.values(regions).filter(({ region }) => /^!\$omp.*barrier/.test(region));
    expectNear(
      barriers.reduce((sum, { exclusiveSeconds }) => sum + exclusiveSeconds, 0),
      regions.refine.inclusiveSeconds,
    );
  });

  test("threads that take turns in a critical section are told so", () => {
    const app = build(program("critical.c"), { flags: ["-fopenmp"] });
    const variables = { OMP_NUM_THREADS: "2", OMP_WAIT_POLICY: "active" };
    const { findings } = cliJson(["causes", record([...mpirun(1), "--bind-to", "none", app], [], { variables })]);
    expect(findings.map(({ id }) => id)).toContain("thread-contention");
    expect(JSON.stringify(findings.map(({ title }) => title))).not.toContain("!$omp idle");
  });

  test("counters are charged to functions, or their absence is explained", () => {
    const app = cases({ flags: ["-finstrument-functions"] });
    const run = record([...mpirun(1), app, "touch_pages", "200"], ["--events", "page-faults"]);
    if (codesOf(cliJson(["profile", run])).some((code) => code.startsWith("recording-counters"))) {
      expect(cli(["profile", run]).stderr).toMatch(/(allow counting|cannot count) page-faults/);
      return;
    }
    expectNear(
      cliJson(["counters", run]).tables.regions.find(({ region }) => region === "touch_pages")["page-faults"],
      200,
    );
  });

  test("the profile level keeps totals only, and estimates the size of a trace", () => {
    const command = [...mpirun(2), cases(), "swaps", "5000"];
    const output = path.join(temporaryFolder(), "run");
    const { stderr } = cli(["record", "--level", "profile", "--output", output, "--", ...command], { env });
    expect(regionsOf(output).MPI_Waitall.calls).toBe(10_000);
    expect(fs.readdirSync(path.join(output, "raw/ranks")).filter((name) => name.endsWith(".events"))).toEqual([]);
    const traces = path.join(record(command, ["--level", "trace"]), "traces");
    const bytes = fs.readdirSync(traces).reduce((sum, name) => sum + fs.statSync(path.join(traces, name)).size, 0);
    const [, number, unit] = /would take about ([\d.]+) (KiB|MiB)/.exec(stderr);
    expectNear(number * (unit === "KiB" ? 2 ** 10 : 2 ** 20), bytes);
  });
});

describe.runIf(hasMpi)("bounds", SLOW, () => {
  test("--start-after pairs the right messages, though the sender runs ahead", () => {
    const run = record([...mpirun(2), cases(), "pipeline", "200"], ["--start-after", "330ms", "--duration", "400ms"]);
    const events = execFileSync("otf2-print", [path.join(run, "traces.otf2")], { encoding: "utf8" });
    const [sent, received] = ["SEND", "RECV"].map((kind) =>
      Array.from(events.matchAll(new RegExp(`^MPI_${kind} .*Length: (\\d+)`, "gm")), ([, step]) => Number(step)),
    );
    expect(sent[0]).toBeGreaterThan(10);
    expect(received.length).toBeGreaterThan(10);
    expect(received.length).toBeLessThan(100);
    expect(received).toEqual(sent.slice(0, received.length));
    expect(codesOf(cliJson(["waits", run]))).toContain("recording-bounded");
    expect(regionsOf(path.join(run, "raw/totals.json")).MPI_Recv.calls).toBe(200);
  });

  test("a file that cannot grow stops the recording, not the program", () => {
    const limited = ["prlimit", `--fsize=${5 << 20}`, cases(), "swaps", "150000"];
    const run = record([...mpirun(2), ...limited]);
    expect(codesOf(cliJson(["waits", run]))).toContain("recording-write-failed");
    expect(regionsOf(path.join(run, "raw/totals.json")).MPI_Isend.calls).toBe(300_000);
  });

  /** Records a case whose two ranks print their process ids and hang, and ends it with a signal. */
  async function recordUntil(signal, name) {
    const run = path.join(temporaryFolder(), "run");
    const job = spawn(process.execPath, [main, "record", "--output", run, "--", ...mpirun(2), cases(), name], { env });
    const ended = once(job, "exit");
    let printed = "";
    job.stdout.on("data", (text) => {
      printed += text;
    });
    job.stderr.resume();
    const ranks = () => Array.from(printed.matchAll(/process (\d+)/g), ([, id]) => Number(id));
    const saved = (rank) => {
      const status = fs.readFileSync(path.join(run, `raw/ranks/${rank}.status`), "utf8");
      return Number(/^saved (\d+)/m.exec(status)?.[1]) / 1e9;
    };
    while (ranks().length < 2 && job.exitCode === null) await sleep(50);
    // Flushes are a second apart at most, so the hang is then in the trace for over a second.
    const enough = [0, 1].map((rank) => saved(rank) + 2.5);
    while (job.exitCode === null && !enough.every((seconds, rank) => saved(rank) > seconds)) await sleep(50);
    // A batch system signals every process of the job; a user, the one that they started.
    for (const id of signal === "SIGKILL" ? [job.pid, ...ranks()] : [job.pid]) process.kill(id, signal);
    await ended;
    return run;
  }

  test("a send that never returns names its receiver", async () => {
    const { endings } = cliJson(["hang", await recordUntil("SIGKILL", "send_first")]).tables;
    expect(endings).toMatchObject([
      { ranks: [0], callPath: ["main", "send_first", "MPI_Send"], waitingFor: [1], inferred: false },
      { ranks: [1], callPath: ["main", "send_first", "MPI_Send"], waitingFor: [0], inferred: false },
    ]);
  });

  test.each(["SIGTERM", "SIGKILL"])("a job that hangs and gets %s leaves its trace", async (signal) => {
    const run = await recordUntil(signal, "deadlock");
    expect(fs.existsSync(path.join(run, "traces.otf2"))).toBe(signal === "SIGTERM");
    const waits = cliJson(["waits", run]);
    expect(codesOf(waits)).toContain("recording-unfinished");
    expectNear(waits.tables.patterns.find(({ pattern }) => pattern === "wait-at-barrier").seconds, 1);
    expect(regionsOf(run).MPI_Recv.inclusiveSeconds).toBeGreaterThan(1);
  });
});

describe.runIf(hasMpi)("the launcher", SLOW, () => {
  test("passes input, output and the exit code through, from a folder with a space", () => {
    const result = attempt(["--output", "my run's data", "--", ...mpirun(2), cases(), "echo", "7"], {
      input: "hello\n",
    });
    expect(result).toMatchObject({ status: 7, stdout: "hello\n" });
    expect(result.stderr).toContain("Where the time went");
  });

  test("a prepared wrapper needs neither Node nor a compiler, and records every job", () => {
    const [run, app] = [path.join(temporaryFolder(), "it's a run"), cases({ mpi: "mpich" })];
    const wrapper = attempt(["--prepare", run, "--level", "callpath", "--mpicc", "mpicc.mpich"]).stdout.trim();
    expect(cli([run])).toMatchObject({ status: 2, stderr: expect.stringContaining("Run the job first") });
    const job = (swaps) =>
      spawnSync("mpirun.mpich", ["-n", "2", "env", "PATH=", wrapper, app, "swaps", swaps], { encoding: "utf8" });
    expect(job("3").status).toBe(0);
    expect(job("5").status).toBe(0);
    expect(["1", "2"].map((number) => regionsOf(run, "--job", number).MPI_Isend.calls)).toEqual([6, 10]);
    // The names were kept when it was first opened.
    fs.rmSync(app);
    expect(regionsOf(run)).toHaveProperty("swap");
  });

  test("never uses a folder that holds something", () => {
    const folder = temporaryFolder();
    fs.writeFileSync(path.join(folder, "notes"), "mine");
    expect(attempt(["--output", folder, "--", "echo", "ran"])).toMatchObject({ status: 2, stdout: "" });
    expect(fs.readdirSync(folder)).toEqual(["notes"]);
  });

  test("a program of another MPI runs unrecorded", () => {
    const cwd = temporaryFolder();
    const command = [...mpirun(2, "mpich"), cases({ mpi: "mpich" }), "echo", "0"];
    const result = attempt(["--mpicc", "mpicc.openmpi", "--", ...command], { input: "ran", cwd });
    expect(result).toMatchObject({
      status: 0,
      stdout: "ran",
      stderr: expect.stringMatching(/Nothing was recorded\. app uses \S+libmpich\S+, and the\s+recorder/),
    });
    expect(fs.readdirSync(cwd)).toEqual([]);
  });

  test("a static program gets advice", () => {
    const app = path.join(temporaryFolder(), "app");
    execFileSync("cc", ["-static", "-x", "c", "-", "-o", app], { input: "int main(void) { return 0; }" });
    expect(attempt(["--", ...mpirun(1), app]).stderr).toContain("statically linked");
  });

  test.each([
    [["--mpicc", "no-such-mpicc", "--", "true"], "--mpicc"],
    [["--mpicc", "cc", "--", "true"], "cannot read mpi.h"],
    [["--", "./no-such-program"], "no such program"],
    [["--level", "profile", "--sample", "--", "true"], "need a trace"],
    [["--events", "cycels", "--", "true"], "cycles"],
    [[], "needs a command"],
  ])("refuses %j", (args, advice) => {
    expect(attempt(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
  });

  test("--overhead times every level", () => {
    const cwd = temporaryFolder();
    const { tables } = JSON.parse(
      attempt(["--overhead", "--rounds", "2", "--format", "json", "--", ...mpirun(2), cases(), "polling"], { cwd })
        .stdout,
    );
    expect(tables.runs.map(({ run }) => run)).toEqual([
      "plain",
      "profile",
      "trace",
      "callpath",
      "callpath with samples",
    ]);
    for (const { seconds, noise } of tables.runs) expect([seconds > 0.3, noise > 0]).toEqual([true, true]);
    expect(fs.readdirSync(cwd)).toEqual([]);
  });
});
