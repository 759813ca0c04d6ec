// The summary of a TAU profile of 4,096 ranks and 500 call paths, beside `cat` reading its files.
import fs from "node:fs";
import path from "node:path";
import { alternate, folder, printTable, rankscope } from "../measure.mjs";

const RANKS = 4096;
const CALL_PATHS = 500;
const MPI = ["MPI_Wait()", "MPI_Allreduce()", "MPI_Isend()", "MPI_Irecv()"];

/** A tree with six children to a node, in which every third leaf is an MPI call. Parents come first. */
function callPaths() {
  const paths = [{ name: ".TAU application", frames: [".TAU application"], parent: -1 }];
  for (let at = 1; at < CALL_PATHS; at++) {
    const parent = Math.floor((at - 1) / 6);
    const isLeaf = 6 * at + 1 >= CALL_PATHS;
    const name = isLeaf && at % 3 === 0 ? MPI[at % MPI.length] : `routine_${isLeaf ? 100 + (at % 100) : at}`;
    paths.push({ name, frames: [...paths[parent].frames, name], parent });
  }
  return paths;
}

/** Short names and times of 16 digits leave the most to parse in each megabyte. */
function rankFile(paths, rank) {
  const exclusive = paths.map((_, at) => 1e4 * (1.5 + Math.sin(at) + 0.1 * Math.sin(rank + 7 * at)));
  const inclusive = [...exclusive];
  for (let at = paths.length - 1; at > 0; at--) inclusive[paths[at].parent] += inclusive[at];
  const timers = new Map();
  for (const [at, { name, frames }] of paths.entries()) {
    for (const timer of new Set([name, frames.join(" => ")])) {
      const [calls, own, all] = timers.get(timer) ?? [0, 0, 0];
      timers.set(timer, [calls + (at === 0 ? 1 : 100), own + exclusive[at], all + inclusive[at]]);
    }
  }
  const group = (timer) => (timer.includes("=>") ? "TAU_CALLPATH" : timer.startsWith("MPI_") ? "MPI" : "TAU_USER");
  const attribute = (name, value) => `<attribute><name>${name}</name><value>${value}</value></attribute>`;
  const metadata = attribute("Hostname", `n${rank >> 6}`) + attribute("TAU_CALLPATH_DEPTH", 100);
  return [
    `${timers.size} templated_functions_MULTI_TIME`,
    `# Name Calls Subrs Excl Incl ProfileCalls # <metadata>${metadata}</metadata>`,
    ...[...timers].map(
      ([timer, [calls, own, all]]) =>
        `"${timer}" ${calls} 0 ${own.toPrecision(16)} ${all.toPrecision(16)} 0 GROUP="${group(timer)}" `,
    ),
    "0 aggregates\n",
  ].join("\n");
}

function profile() {
  const run = path.join(folder, "tau");
  if (!fs.existsSync(path.join(run, `profile.${RANKS - 1}.0.0`))) {
    fs.mkdirSync(run, { recursive: true });
    const paths = callPaths();
    for (let rank = 0; rank < RANKS; rank++) fs.writeFileSync(`${run}/profile.${rank}.0.0`, rankFile(paths, rank));
  }
  return run;
}

export default async function tau() {
  const run = profile();
  const files = fs.readdirSync(run).map((name) => path.join(run, name));
  const megabytes = files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6;
  const measured = alternate([["cat", ...files], rankscope("summary", run)]);
  printTable(
    [`TAU profile, ${megabytes.toFixed(0)} MB`, "Time", "Rate", "Memory"],
    ["cat", "summary"].map((name, row) => {
      const { seconds, mebibytes } = measured[row];
      return [
        `\`${name}\``,
        `${seconds.toFixed(2)} s`,
        `${(megabytes / seconds).toFixed(0)} MB/s`,
        `${mebibytes.toFixed(0)} MiB`,
      ];
    }),
  );
}
