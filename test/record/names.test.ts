import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { openRun } from "@rankscope/formats/node";
import { describe, expect, test } from "vitest";
import { cli, cliJson, needs, temporaryFolder } from "../support.js";
import {
  attempt,
  build,
  codesOf,
  env,
  example,
  expectNear,
  mpirun,
  profileOf,
  program,
  record,
  regionsOf,
  SLOW,
} from "./support.js";

const names = (...flags) => build(program("names.c"), { mpi: "mpich", flags: ["-O2", "-fopenmp", ...flags] });
const recordCase = (app, name, options) => record([...mpirun(1, "mpich"), app, name], [], options);
const pathsOf = (run) =>
  Object.fromEntries(profileOf(run).tables.callPaths.map((row) => [row.callPath.join(" > "), row]));
/** Samples count CPU time there, whatever else the machine does. */
const totalsOf = (run) => path.join(run, "raw/totals.json");

describe.runIf(needs("mpicc.mpich", "strip", "python3"))("with no flag", SLOW, () => {
  test("two stacks that differ only in a return address stay apart", () => {
    const run = recordCase(names(), "callers");
    for (const paths of [pathsOf(run), pathsOf(totalsOf(run))]) {
      expect(["left", "right"].map((name) => paths[`main > callers > ${name} > meet > MPI_Barrier`].calls)).toEqual([
        200, 100,
      ]);
    }
  });

  test("stacks lead through aligned frames, and out of a kernel whose unwind information is wrong", () => {
    const paths = pathsOf(totalsOf(recordCase(names(), "frames")));
    expect(paths["main > frames > aligned > meet > MPI_Barrier"].calls).toBe(2);
    expectNear(paths["main > frames > aligned > compute"].inclusiveSeconds, 0.2);
    expect(Object.keys(paths).filter((name) => name.includes("kernel"))).toEqual(["main > frames > kernel"]);
  });

  test("code in a second segment is named", () => {
    const run = recordCase(names("-Wl,--section-start=.far=0x800000"), "far_away");
    expectNear(regionsOf(totalsOf(run)).far_away.inclusiveSeconds, 0.2);
  });

  test("a coroutine's stack is walked, and no further than it goes", () => {
    expect(pathsOf(recordCase(names(), "coroutine"))["frames > aligned > meet > MPI_Barrier"].calls).toBe(2);
  });

  test("a parallel region of one thread is part of its function", () => {
    const run = recordCase(names(), "one_thread");
    expect(Object.keys(regionsOf(run)).filter((name) => name.startsWith("!$omp"))).toEqual([]);
    expectNear(pathsOf(totalsOf(run))["main > one_thread > compute"].inclusiveSeconds, 0.2);
  });

  test("stripped functions stay apart, under their nearest named caller", () => {
    const app = names("-rdynamic");
    const starts = execFileSync("nm", [app], { encoding: "utf8" }).matchAll(/^0*(\w+) t \w+_secret/gm);
    execFileSync("strip", [app]);
    const run = totalsOf(recordCase(app, "exported"));
    const seconds = Array.from(starts, ([, start]) => regionsOf(run)[`app+0x${start} under exported`].inclusiveSeconds);
    expect(seconds).toHaveLength(2);
    for (const each of seconds) expectNear(each, 0.2);
    expect(codesOf(profileOf(run))).toContain("recording-stripped");
  });

  test("a debug file is fetched by its build id, but only if the user has named a server", () => {
    const [app, tools] = [names("-Wl,--build-id"), temporaryFolder()];
    execFileSync("sh", ["-c", 'objcopy --only-keep-debug "$0" "$0.debug" && strip "$0"', app]);
    const id = /Build ID: (\w+)/.exec(execFileSync("readelf", ["-n", app], { encoding: "utf8" }))[1];
    fs.writeFileSync(path.join(tools, "debuginfod-find"), `#!/bin/sh\n[ "$2" = ${id} ] && echo ${app}.debug\n`, {
      mode: 0o755,
    });
    const variables = { PATH: `${tools}:${env.PATH}`, DEBUGINFOD_URLS: "" };
    const raw = path.join(recordCase(app, "callers", { variables }), "raw");
    const profile = (DEBUGINFOD_URLS) =>
      cli(["profile", raw, "--format", "csv", "--table", "regions"], { env: { ...env, ...variables, DEBUGINFOD_URLS } })
        .stdout;
    expect(profile("")).not.toMatch(/^left,/m);
    expect(profile(`file://${tools}`)).toMatch(/^left,/m);
  });

  test.each([["sha1"], ["none"]])("a rebuild before the first opening changes no name (build id: %s)", (id) => {
    const [app, run] = [names(`-Wl,--build-id=${id}`), path.join(temporaryFolder(), "run")];
    const wrapper = attempt(["--prepare", run, "--mpicc", "mpicc.mpich"]).stdout.trim();
    execFileSync("mpirun.mpich", ["-n", "1", wrapper, app, "callers"], { env });
    fs.copyFileSync(names("-Dleft=port", "-O0", `-Wl,--build-id=${id}`), app);
    const withoutCopy = path.join(temporaryFolder(), "run");
    fs.cpSync(run, withoutCopy, { recursive: true, filter: (file) => !file.includes("binaries") });
    expect(regionsOf(run)).toHaveProperty("left");
    expect(fs.readdirSync(path.join(run, "raw/binaries"))).toEqual([]);
    expect(Object.keys(regionsOf(withoutCopy)).filter((name) => /^(left|port|meet)/.test(name))).toEqual([]);
    expect(cli(["profile", withoutCopy]).stderr).toContain("shown by their file and address");
  });

  test.each(process.env.RANKSCOPE_TEST_PYTHONS?.split(":") ?? ["python3"])(
    "%s shows the script's functions and lines",
    async (python) => {
      const run = record([...mpirun(1, "mpich"), python, program("script.py")]);
      expect(pathsOf(run)["script.py > step > MPI_Barrier"].calls).toBe(1);
      expectNear(pathsOf(totalsOf(run))["script.py > step > größe"].inclusiveSeconds, 0.3);
      const { file, line } = (await openRun(run)).definitions.regions.find(({ name }) => name === "step");
      expect([file, line]).toEqual([program("script.py"), 16]);
    },
  );

  test("the lines in the stacks count the loops, also in an archive, but not in a cut one", () => {
    const run = record([...mpirun(2, "mpich"), build(program("nest.c"), { mpi: "mpich" })]);
    expect(cliJson(["phases", run]).tables.loops).toMatchObject([
      { depth: 1, iterations: 5, steps: true },
      { depth: 2, iterations: 42 },
    ]);
    const cut = path.join(temporaryFolder(), "cut");
    expect(cli(["convert", run, "--steps", "2-4", "--to", "otf2", "--output", cut]).status).toBe(0);
    expect(cliJson(["phases", cut]).tables.loops.map(({ iterations }) => iterations)).not.toContain(42);
  });

  test("one-sided calls that wait for their target are found, and belong to the step that they begin", () => {
    const run = record([...mpirun(2, "mpich"), build(program("targets.c"), { mpi: "mpich" })]);
    const finding = cliJson(["summary", run]).findings.find(({ id }) => id === "late-target");
    expect(finding.title).toMatch(/in MPI_Win_flush while their target runs integrals/);
    // After each piece, the rank that had the short one waits 20 ms.
    expectNear(finding.seconds, 8 * 4 * 0.02);
    // With pieces of 5 and 15 ms in place of 10 and 30, each step takes four times 15 ms.
    const flags = ["--speed-up", "integrals=2", "--latency", "1us", "--bandwidth", "10GB/s"];
    expectNear(cliJson(["predict", run, ...flags]).tables.predictions[0].seconds, 8 * 4 * 0.015);
    const { phases: instances } = cliJson(["phases", run]).tables;
    expect(instances).toHaveLength(8);
    for (const { maxSeconds } of instances) expect(maxSeconds).toBeGreaterThan(0.08);
  });

  test("a function that sleeps is named", () => {
    const run = record([...mpirun(2, "mpich"), build(example("fence.c"), { mpi: "mpich" }), "4"]);
    expectNear(regionsOf(run).refine_boundary.inclusiveSeconds, 0.2);
  });

  test("numbered files are one piece of work, which no rank does alone", () => {
    const run = record([...mpirun(2, "mpich"), names(), "file_for_each_rank"]);
    const { findings, tables } = cliJson(["io", run]);
    expect(tables.paths.map(({ bytesWritten }) => bytesWritten)).toEqual(Array(6).fill(3_000_000));
    expect(findings).toMatchObject([
      { ranks: [0, 1], title: expect.stringContaining("write v2_step*_rank*.txt takes") },
    ]);
    expect(JSON.stringify(cliJson(["summary", run]).findings)).not.toContain("alone");
  });

  test("a text dump has its bytes, its caller, and the time that the program measured", () => {
    let printed = "";
    const run = recordCase(names(), "files", { onOutput: (text) => (printed = text) });
    const { paths, files } = cliJson(["io", run]).tables;
    expect(paths).toMatchObject([{ path: "dump.txt", bytesWritten: 5_000_000, bytesRead: 10_000 }]);
    expect(files[0].callPath.filter((name) => name !== "fprintf")).toEqual(["main", "files", "dump", "write dump.txt"]);
    // The dump takes at least its CPU time, and at most its wall time.
    const cpu = Number(/CPU seconds (.*)/.exec(printed)[1]);
    expect(paths[0].seconds).toBeGreaterThan(cpu / 2);
    expect(paths[0].seconds).toBeLessThan(1.4 * Number(/wall seconds (.*)/.exec(printed)[1]));
  });

  test("a program that resets all signals goes on without samples", () => {
    expect(codesOf(profileOf(recordCase(names(), "reset_signals")))).toContain("recording-lacks-samples");
  });

  test("a burst of one-sided calls is thinned out, and keeps its totals", () => {
    const run = recordCase(names(), "puts_in_a_burst");
    const io = cliJson(["io", run]);
    expect(codesOf(io)).toContain("recording-thinned");
    const puts = io.tables.oneSided.find(({ callPath }) => callPath.at(-1) === "MPI_Put");
    expect(puts.calls).toBeLessThan(300_000);
    expect(puts.bytes / 4e6).toBeCloseTo(1, 1);
    expect(regionsOf(totalsOf(run)).MPI_Put.calls).toBe(1_000_000);
  });
});
