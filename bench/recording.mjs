// Launches for the benchmarks of the recorder.
import { execFileSync } from "node:child_process";
import { rankscope } from "./measure.mjs";

export const signed = (value, digits) => `${value < 0 ? "" : "+"}${value.toFixed(digits)}`;
export const launcher = (ranks) => ["mpirun.openmpi", "-n", `${ranks}`];

/** The wrapper of a batch job spares the conversion, which is not timed anyway. */
export const recorded =
  (...flags) =>
  (ranks, cwd) => {
    const [node, ...args] = rankscope("record", "--prepare", "run", "--mpicc", "mpicc.openmpi", ...flags);
    return [...launcher(ranks), execFileSync(node, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim()];
  };
