import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { cli, cliJson, root, temporaryFolder } from "../support.js";

export const MPIS = ["openmpi", "mpich"];
/** The folders of further MPI installations. .ci/run puts conda-forge's Open MPI 5 and MPICH 5 here. */
export const LATER_MPIS = process.env.RANKSCOPE_TEST_MPIS?.split(":") ?? [];
export const tool = (name, mpi) => (path.isAbsolute(mpi) ? path.join(mpi, "bin", name) : `${name}.${mpi}`);

/** Lets Open MPI start more ranks than there are cores, also as root in a container. */
export const env = {
  ...process.env,
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_rmaps_base_oversubscribe: "1",
  OMPI_MCA_mpi_yield_when_idle: "1",
  PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe",
  // Probing for network hardware takes most of a short job's time.
  OMPI_MCA_pml: "ob1",
  OMPI_CC: "gcc",
  MPICH_CC: "gcc",
  OMP_NUM_THREADS: "1",
};

export const example = (name) => path.join(root, "examples/programs", name);
export const program = (name) => path.join(root, "test/record/programs", name);

const COMPILERS = { ".c": "mpicc", ".cpp": "mpicxx", ".F90": "mpif90" };

const built = new Map();

/** Each test gets a copy of its own, since some change it. */
export function build(source, options = {}) {
  const key = JSON.stringify([source, options]);
  if (!built.has(key)) built.set(key, fs.readFileSync(compile(source, options)));
  const copy = path.join(temporaryFolder(), options.name ?? "app");
  fs.writeFileSync(copy, built.get(key), { mode: 0o755 });
  return copy;
}

function compile(source, { mpi = "openmpi", flags = [], libraries = [], name = "app" }) {
  const folder = temporaryFolder();
  const compiler = tool(COMPILERS[path.extname(source)], mpi);
  const search = path.isAbsolute(mpi) ? [`-Wl,-rpath,${mpi}/lib`] : [];
  execFileSync(compiler, ["-g", "-pthread", ...search, ...flags, source, "-o", name, ...libraries], {
    cwd: folder,
    env,
    stdio: "pipe",
  });
  return path.join(folder, name);
}

export const mpirun = (ranks, mpi = "openmpi") => [tool("mpirun", mpi), "-n", `${ranks}`];

/** Records a command that must succeed, and returns the recording's folder. */
export function record(command, flags = [], { cwd = temporaryFolder(), variables = {}, onOutput } = {}) {
  const output = path.join(cwd, "run");
  const args = ["record", "--no-summary", "--output", output, ...flags, "--", ...command];
  const { status, stdout, stderr } = cli(args, { cwd, env: { ...env, ...variables } });
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("Recorded in");
  onOutput?.(stdout);
  return output;
}

/** Runs `record`, whatever comes of it. */
export const attempt = (args, { variables, ...options } = {}) =>
  cli(["record", ...args], { env: { ...env, ...variables }, cwd: temporaryFolder(), ...options });

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

/** The waits of a run in which everything found its partner. */
export function matchedWaits(run) {
  const waits = cliJson(["waits", run]);
  expect(codesOf(waits).filter((code) => /unmatched|nesting|unfinished|incomplete|backwards/.test(code))).toEqual([]);
  return waits;
}

const profiles = new Map();

export function profileOf(run, ...flags) {
  const key = [run, ...flags].join("\n");
  if (!profiles.has(key)) profiles.set(key, cliJson(["profile", run, ...flags]));
  return profiles.get(key);
}

export const regionsOf = (run, ...flags) =>
  Object.fromEntries(profileOf(run, ...flags).tables.regions.map((row) => [row.region, row]));

/** A first recording compiles the recorder, which takes a busy machine a minute or two. */
export const SLOW = { timeout: 600_000 };

export function expectNear(seconds, planted, what = "") {
  expect(seconds, what).toBeGreaterThan(planted * 0.7);
  expect(seconds, what).toBeLessThan(planted * 1.4);
}

export function expectPlanted(seconds, planted, what = "") {
  expect(Math.abs(seconds / planted - 1), `${seconds} s for ${planted} s: ${what}`).toBeLessThan(0.1);
}

/** The compiler's flags for a program that says how long each of its threads slept. */
export const STOPWATCH = ["-include", program("stopwatch.h")];

/** From what such a program printed: by thread, the seconds of each sleep. */
export function sleepsIn(printed) {
  const sleeps = new Map();
  for (const [, thread, seconds] of printed.matchAll(/thread (\d+) slept (\d\.\d{6})/g)) {
    sleeps.set(thread, [...(sleeps.get(thread) ?? []), Number(seconds)]);
  }
  return [...sleeps.values()];
}

/** How long all threads waited for the one that slept longest. */
export function waitingIn(sleeps) {
  const totals = sleeps.map((each) => each.reduce((sum, seconds) => sum + seconds, 0));
  return totals.reduce((sum, total) => sum + Math.max(...totals) - total, 0);
}
