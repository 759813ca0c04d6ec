// What recording costs a program, beside EZTrace. Needs Open MPI, lammps, lammps-examples, eztrace and two idle cores.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { folder, MPI_ENV, meltInput, printTable } from "../measure.mjs";
import { launcher, recorded, signed } from "../recording.mjs";

const MELT_STEPS = 2000;
const ROUNDS = Number(process.env.RANKSCOPE_BENCH_ROUNDS ?? 5);

const TOOLS = {
  plain: launcher,
  profile: recorded("--level", "profile"),
  trace: recorded("--level", "trace"),
  callpath: recorded("--level", "callpath"),
  default: recorded(),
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
  const rounds = Array.from({ length: ROUNDS }, () =>
    Object.values(TOOLS).map((tool) => timeOnce(tool, ranks, program)),
  );
  return Object.keys(TOOLS).map((_, index) => Math.min(...rounds.map((round) => round[index])));
}

export default async function benchRecord() {
  const [pingPong, melt] = [path.join(folder, "ping-pong"), meltInput(MELT_STEPS)];
  execFileSync("mpicc.openmpi", ["-O2", fileURLToPath(new URL("../ping-pong.c", import.meta.url)), "-o", pingPong]);

  const calls = [2, 1].map((ranks) => quickest(ranks, [pingPong]));
  const lammps = quickest(2, ["lmp", "-in", melt, "-log", "none"]);
  printTable(
    ["Recording", "Ping-pong, per call", "On one rank, per call", `lmp melt, 2 ranks, ${MELT_STEPS} steps`],
    Object.keys(TOOLS).map((name, at) => [
      name,
      ...calls.map((each) => `${at === 0 ? (each[0] * 1e9).toFixed(0) : signed((each[at] - each[0]) * 1e9, 0)} ns`),
      at === 0 ? `${lammps[0].toFixed(2)} s` : `${signed((lammps[at] / lammps[0] - 1) * 100, 1)}%`,
    ]),
  );
}
