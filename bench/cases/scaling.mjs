// Models of 1,000 call paths over 6 runs, beside `overhead`, which only reads the runs. Then the task graph, and how
// close `scale` comes on the reference data in ../shared.
import fs from "node:fs";
import path from "node:path";
import { alternate, cProfile, folder, printTable, rankscope, trace } from "../measure.mjs";
import { printAccuracy } from "../scaling-accuracy.mjs";

const RANKS = [2, 4, 8, 16, 32, 64];
const NAMES = Array.from({ length: 1000 }, (_, at) => `routine_${at}`);
const OVERHEADS = [() => 1, Math.log2, Math.sqrt, (ranks) => ranks / 8];

/** Each routine has a divided part, an overhead and 3% of noise, so that no formula fits exactly. */
function microseconds(at, ranks, rank = 0) {
  const noise = 0.03 * Math.sin(17 * at + ranks ** 2) + 0.01 * Math.sin(rank + at);
  return 1e3 * (1.5 + Math.sin(at)) * (64 / ranks + OVERHEADS[at % OVERHEADS.length](ranks) / 4) * (1 + noise);
}

function writeProfile(run, ranks) {
  fs.mkdirSync(run, { recursive: true });
  for (let rank = 0; rank < ranks; rank++) {
    const times = NAMES.map((_, at) => microseconds(at, ranks, rank));
    const lines = [
      `${NAMES.length + 1} templated_functions_MULTI_TIME`,
      "# Name Calls Subrs Excl Incl ProfileCalls #",
      `"main" 1 ${NAMES.length} 0 ${times.reduce((a, b) => a + b)} 0 GROUP="TAU_DEFAULT"`,
      ...NAMES.map((name, at) => `"${name}" 1 0 ${times[at]} ${times[at]} 0 GROUP="TAU_USER"`),
      "0 aggregates\n",
    ];
    fs.writeFileSync(path.join(run, `profile.${rank}.0.0`), lines.join("\n"));
  }
}

function writeTrace(run, ranks) {
  const traceEvents = Array.from({ length: ranks }, (_, pid) => {
    let end = 0;
    return NAMES.map((name, at) => {
      const [ts, dur] = [end, Math.round(microseconds(at, ranks, pid))];
      end += dur;
      return { ph: "X", name, pid, tid: 0, ts, dur };
    });
  }).flat();
  fs.writeFileSync(run, JSON.stringify({ traceEvents }));
}

function runsOf(suffix, write) {
  return RANKS.map((ranks) => {
    const run = path.join(folder, `scaling-${ranks}${suffix}`);
    write(run, ranks);
    return run;
  });
}

const secondsOf = ({ seconds }) => `${seconds.toFixed(2)} s`;

export default async function scaling() {
  const inputs = { "TAU profiles": runsOf("", writeProfile), "Chrome traces": runsOf(".json", writeTrace) };
  printTable(
    ["1,000 call paths, 6 runs", "Reading", "`scale`", "Modelling", "Target"],
    Object.entries(inputs).map(([name, runs]) => {
      const [read, scale] = alternate([rankscope("overhead", ...runs), rankscope("scale", ...runs, "--at", "1024")]);
      const modelling = { seconds: scale.seconds - read.seconds };
      return [name, ...[read, scale, modelling].map(secondsOf), "2 s"];
    }),
  );

  const anchor = trace("usual");
  const measured = alternate([cProfile(anchor), rankscope("graph", anchor)]);
  printTable(
    ["Usual trace", "Time", "Memory"],
    ["c-profile", "graph"].map((name, row) => [
      `\`${name}\``,
      secondsOf(measured[row]),
      `${measured[row].mebibytes.toFixed(0)} MiB`,
    ]),
  );
  printAccuracy();
}
