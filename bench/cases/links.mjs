// Records production codes over links of three rates, and predicts each rate from the others. Needs two idle cores.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { APPLICATION_ENV, preparedApplications } from "../applications.mjs";
import { withLink } from "../link.mjs";
import { folder, MPI_ENV, median, meltInput, printTable, rankscope } from "../measure.mjs";
import { measuredErrors } from "../replay-accuracy.mjs";

/** The rates are those at which a code's bytes take these multiples of its time without a limit. */
const WIRE_SHARES = [2, 1, 0.25];
const REPEATS = 3;
const COMMANDS = {
  gmx: "gmx_mpi mdrun -ntomp 1 -dlb no -notunepme -s pme.tpr -nsteps 100 -npme 0",
  foam: "icoFoam -case even -parallel",
  cp2k: "cp2k.psmp -i h2o.inp",
};

const env = { ...MPI_ENV, ...APPLICATION_ENV };
const run = ([program, ...args], cwd) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

/** Latency in microseconds, and the payload rate in Mb/s. */
function pingPong({ launcher }, file) {
  const program = path.join(folder, "pingpong");
  const source = fileURLToPath(new URL("../../../shared/workloads/pingpong.c", import.meta.url));
  if (!fs.existsSync(program)) run(["mpicc.openmpi", "-O2", source, "-o", program]);
  const once = () =>
    run([...launcher, program])
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split(",").map(Number));
  // One interruption can halve the rate that a fast link seems to have.
  const tries = Array.from({ length: REPEATS }, once);
  const rows = tries[0].map(([bytes], size) => [bytes, Math.min(...tries.map((times) => times[size][1]))]);
  fs.writeFileSync(file, `bytes,seconds\n${rows.join("\n")}\n`);
  const [small, large] = rows.slice(-2);
  return [rows[0][1] * 1e6, (8e-6 * (large[0] - small[0])) / (large[1] - small[1])];
}

function record({ launcher }, { cwd, command }, output) {
  const wrapper = run(rankscope("record", "--prepare", output, "--mpicc", "mpicc.openmpi"), cwd).trim();
  run([...launcher, wrapper, ...command.split(" ")], cwd);
  const { seconds } = JSON.parse(run(rankscope("ideal", output, "--format", "json"))).tables.efficiency[0];
  return { output, seconds };
}

/** Leaves a folder laid out like those of ../shared/measured. */
function measure(link, code, target) {
  fs.rmSync(target, { recursive: true, force: true });
  fs.mkdirSync(target, { recursive: true });
  link.limit();
  const before = link.sentBytes();
  const free = record(link, code, path.join(target, "unlimited"));
  const usedMegabits = (8e-6 * (link.sentBytes() - before)) / free.seconds;
  const rows = WIRE_SHARES.map((share) => {
    const rate = `${Math.ceil(usedMegabits / share)}`;
    link.limit(rate);
    const network = pingPong(link, path.join(target, `pingpong-${rate}mbit.csv`));
    const runs = Array.from({ length: REPEATS }, (_, at) =>
      record(link, code, path.join(target, `run-${rate}mbit-${at}`)),
    );
    runs.sort((a, b) => a.seconds - b.seconds);
    const { output, seconds } = runs[REPEATS >> 1];
    return [path.basename(output), ...network, seconds, runs[0].seconds, runs.at(-1).seconds].join();
  });
  const heading = "trace,latency_us,bandwidth_mbit,seconds,min_seconds,max_seconds";
  fs.writeFileSync(path.join(target, "truth.csv"), `${[heading, ...rows].join("\n")}\n`);
}

export default function links() {
  const codes = preparedApplications()
    .filter(({ folder: name }) => name in COMMANDS)
    .map(({ name, folder: own }) => ({ name, cwd: path.join(folder, own), command: COMMANDS[own] }))
    .concat({ name: "LAMMPS", cwd: folder, command: `lmp -in ${meltInput(400)} -log none` });
  const targetOf = ({ name }) => path.join(folder, "links", name);
  withLink((link) => {
    for (const code of codes)
      if (!fs.existsSync(path.join(targetOf(code), "truth.csv"))) measure(link, code, targetOf(code));
  });
  const errors = codes.map((code) => ["given", "estimated"].map((source) => measuredErrors(targetOf(code), source)));
  const all = [0, 1].map((source) => errors.flatMap((both) => both[source]));
  const cells = (both) =>
    both.flatMap((list) => [median(list), Math.max(...list)]).map((share) => `${(100 * share).toFixed(1)}%`);
  printTable(
    ["Code", "Network given: median", "Worst", "Network estimated: median", "Worst"],
    [...codes.map(({ name }, at) => [name, ...cells(errors[at])]), ["All", ...cells(all)]],
  );
}
