// The analyses of a real recording, so that tuning does not fit the generator. Needs Open MPI and lammps.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { besideC, folder, MPI_ENV, meltInput, rankscope } from "../measure.mjs";

/** A small box, so that the steps are short and the trace has over ten million events. */
const [RANKS, CELLS, STEPS] = [8, 5, 24_000];

export default async function real() {
  const run = path.join(folder, "lammps");
  if (!fs.existsSync(run)) {
    const launch = ["mpirun.openmpi", "--oversubscribe", "-n", `${RANKS}`];
    const lammps = ["lmp", "-in", meltInput(STEPS, CELLS), "-log", "none"];
    const [node, ...words] = rankscope("record", "--no-summary", "--output", run, "--", ...launch, ...lammps);
    execFileSync(node, words, { env: MPI_ENV, stdio: "pipe" });
  }
  const anchor = path.join(run, "traces.otf2");
  const commands = ["profile", "waits", "summary"].map((command) => [command, rankscope(command, anchor)]);
  besideC("LAMMPS", anchor, Object.fromEntries(commands));
}
