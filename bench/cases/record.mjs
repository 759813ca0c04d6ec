// What recording costs a program, beside EZTrace. Needs Open MPI, lammps, lammps-examples, eztrace and two idle cores.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { folder, MPI_ENV, meltInput, printTable, rankscope } from "../measure.mjs";

const MELT_STEPS = 2000;
const launcher = (ranks) => ["mpirun.openmpi", "-n", `${ranks}`];

/** The wrapper of a batch job spares the conversion, which is not timed anyway. */
const recorded =
  (...flags) =>
  (ranks, cwd) => {
    const [node, ...args] = rankscope("record", "--prepare", "run", "--mpicc", "mpicc.openmpi", ...flags);
    return [...launcher(ranks), execFileSync(node, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim()];
  };

const TOOLS = {
  plain: launcher,
  profile: recorded("--level", "profile"),
  trace: recorded(),
  callpath: recorded("--level", "callpath"),
  "callpath --sample": recorded("--level", "callpath", "--sample"),
  EZTrace: (ranks) => [...launcher(ranks), "eztrace", "-t", "openmpi"],
};

/** The seconds that the program itself reports, so that the launch does not count. */
function timeOnce(tool, ranks, program) {
  const cwd = fs.mkdtempSync(path.join(folder, "record-"));
  try {
    const words = [...tool(ranks, cwd), ...program];
    const printed = execFileSync(words[0], words.slice(1), { cwd, env: MPI_ENV, encoding: "utf8", stdio: "pipe" });
    return Number(/^(?:seconds|Loop time of) ([\d.]+)/m.exec(printed)[1]);
  } finally {
    fs.rmSync(cwd, { recursive: true });
  }
}

/** The quickest round of each tool: noise only adds time, and it is larger than the 2% that are to be told. */
function quickest(ranks, program) {
  const rounds = Array.from({ length: Number(process.env.RANKSCOPE_BENCH_ROUNDS ?? 5) }, () =>
    Object.values(TOOLS).map((tool) => timeOnce(tool, ranks, program)),
  );
  return Object.keys(TOOLS).map((_, index) => Math.min(...rounds.map((round) => round[index])));
}

export default async function benchRecord() {
  const [pingPong, melt] = [path.join(folder, "ping-pong"), meltInput(MELT_STEPS)];
  execFileSync("mpicc.openmpi", ["-O2", fileURLToPath(new URL("../ping-pong.c", import.meta.url)), "-o", pingPong]);

  const calls = [2, 1].map((ranks) => quickest(ranks, [pingPong]));
  const lammps = quickest(2, ["lmp", "-in", melt, "-log", "none"]);
  const signed = (value, digits) => `${value < 0 ? "" : "+"}${value.toFixed(digits)}`;
  printTable(
    ["Recording", "Ping-pong, per call", "On one rank, per call", `lmp melt, 2 ranks, ${MELT_STEPS} steps`],
    Object.keys(TOOLS).map((name, at) => [
      name,
      ...calls.map((each) => `${at === 0 ? (each[0] * 1e9).toFixed(0) : signed((each[at] - each[0]) * 1e9, 0)} ns`),
      at === 0 ? `${lammps[0].toFixed(2)} s` : `${signed((lammps[at] / lammps[0] - 1) * 100, 1)}%`,
    ]),
  );
}
