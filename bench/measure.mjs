// What every benchmark shares: the generated traces, and timing of whole processes beside a baseline.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const here = path.dirname(fileURLToPath(import.meta.url));
/** The shape, ranks and steps of each generated trace. */
const TRACES = {
  usual: ["halo", 64, 3600],
  long: ["halo", 64, 36_000],
  wide: ["halo", 16_384, 14],
  billion: ["halo", 64, 360_000],
  million: ["halo", 64, 3907],
  ring: ["ring", 64, 47_000],
  pipeline: ["pipeline", 256, 11_750],
  master: ["master", 128, 16_900],
  random: ["random", 1000, 1875],
};

/** Generated inputs stay here between runs. */
export const folder = process.env.RANKSCOPE_BENCH_DIR ?? path.join(os.tmpdir(), "bench");
fs.mkdirSync(folder, { recursive: true });

/** The command line of the built CLI. */
export const rankscope = (...args) => [process.execPath, path.join(here, "../apps/cli/dist/main.js"), ...args];

function tool(name) {
  const program = path.join(folder, name);
  const source = path.join(here, `${name}.c`);
  if (!fs.existsSync(program) || fs.statSync(program).mtimeMs < fs.statSync(source).mtimeMs)
    execFileSync("cc", ["-O2", source, "-o", program, "-lopen-trace-format2"]);
  return program;
}

/** The anchor file of a generated trace, by its name in `TRACES`. */
export function trace(name) {
  const anchor = path.join(folder, name, "traces.otf2");
  if (!fs.existsSync(anchor)) execFileSync(tool("make-trace"), [path.join(folder, name), ...TRACES[name].map(String)]);
  return anchor;
}

/** The baseline: the reference C library reading every event. */
export const cProfile = (anchor) => [tool("c-profile"), anchor];

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** One run's wall time, and its peak memory as GNU time reports it. */
export function runOnce(command) {
  const start = performance.now();
  const { status, stderr } = spawnSync("/usr/bin/time", ["-f", "%M", ...command], {
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
  });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return { seconds, mebibytes: Number(stderr.trim().split("\n").at(-1)) / 1024 };
}

/** Runs the commands in turn, once to warm the file cache and then `rounds` times, and gives each one's medians. */
export function alternate(commands, rounds = Number(process.env.RANKSCOPE_BENCH_ROUNDS ?? 5)) {
  const runs = Array.from({ length: rounds + 1 }, () => commands.map(runOnce)).slice(1);
  return commands.map((_, index) => ({
    seconds: median(runs.map((round) => round[index].seconds)),
    mebibytes: median(runs.map((round) => round[index].mebibytes)),
  }));
}

export function printTable(headings, rows) {
  for (const cells of [headings, headings.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
  console.log();
}

/** The first of `measured` is the C library reading the trace, and the others are the named commands. */
export function printRatios(title, names, [baseline, ...measured]) {
  const row = (name, { seconds, mebibytes }) => [
    `\`${name}\``,
    `${seconds.toFixed(2)} s`,
    (seconds / baseline.seconds).toFixed(2),
    `${mebibytes.toFixed(0)} MiB`,
  ];
  printTable(
    [title, "Time", "Over C", "Memory"],
    [row("c-profile", baseline), ...names.map((name, at) => row(name, measured[at]))],
  );
}

/** Prints each named command's wall time over that of the C library reading the same trace. */
export function besideC(title, anchor, commands, rounds) {
  printRatios(title, Object.keys(commands), alternate([cProfile(anchor), ...Object.values(commands)], rounds));
}

export const MPI_ENV = {
  ...process.env,
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMP_NUM_THREADS: "1",
};

/** LAMMPS's melt example with so many steps, in a box of so many cells a side. Returns the input file. */
export function meltInput(steps, cells = 10) {
  const file = path.join(folder, `in.melt-${steps}-${cells}`);
  const input = fs.readFileSync("/usr/share/lammps/examples/melt/in.melt", "utf8");
  fs.writeFileSync(file, input.replace(/^run\s+\d+/m, `run ${steps}`).replaceAll(/\b0 10\b/g, `0 ${cells}`));
  return file;
}
