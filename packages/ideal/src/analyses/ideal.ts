import {
  type Chart,
  formatPercent,
  formatSeconds,
  type Outcome,
  type Run,
  SCOPE,
  type Table,
  table,
} from "@rankscope/core";
import { IDEAL_TIMELINE } from "../keys.js";
import { type Blindness, blindnessOf, UNKNOWN_SHARE } from "../replay/blind.js";
import { spanOf } from "../replay/span.js";
import type { Efficiency } from "./efficiency.js";
import { type FixedCalls, fixedCallsOf } from "./fixed-calls.js";
import { type IdealTotals, idealTotals, wholeRunEfficiency } from "./ideal-totals.js";

export interface IdealOptions {
  readonly wholeRun?: boolean;
  readonly write?: string;
}

const EFFICIENCY_COLUMNS = {
  seconds: { unit: "seconds", label: "Time" },
  idealSeconds: { unit: "seconds", label: "Ideal" },
  parallel: "fraction",
  loadBalance: { unit: "fraction", label: "Balance" },
  communication: { unit: "fraction", label: "Comm." },
  serialization: { unit: "fraction", label: "Serial." },
  transfer: "fraction",
} as const;

const SPLIT_COLUMNS = {
  calls: { unit: "count", detail: true },
  seconds: { unit: "seconds", label: "Time" },
  networkSeconds: { unit: "seconds", label: "Transfer" },
  waitingSeconds: { unit: "seconds", label: "Program" },
  otherSeconds: { unit: "seconds", label: "Other" },
} as const;

type Split = Record<keyof typeof SPLIT_COLUMNS | "blindSeconds", number>;

/** Sums of doubles leave such a share over where they should cancel. */
const ROUNDING = 1e-9;

function splitCells({ blindSeconds, ...split }: Split) {
  const known = (part: number): number | null =>
    blindSeconds > UNKNOWN_SHARE * split.seconds ? null : part > ROUNDING * split.seconds ? part : 0;
  return { ...split, networkSeconds: known(split.networkSeconds), waitingSeconds: known(split.waitingSeconds) };
}

/** Blind calls keep their length in a replay, which would pass for serialization. */
function withoutGuesses(efficiency: Efficiency, { share }: Blindness): Efficiency {
  return share > UNKNOWN_SHARE ? { ...efficiency, serialization: null, transfer: null } : efficiency;
}

/** Each MPI call path's time: what the ideal network removes, the waiting that it leaves, and what no network touches. */
function splitByCallPath(
  { calls, seconds, idealSeconds, ownSeconds }: IdealTotals,
  { shares }: Blindness,
): Map<number, Split> {
  const splits = new Map<number, Split>();
  for (const [path, count] of calls.entries()) {
    if (count === 0) continue;
    const left = Math.min(seconds[path], Math.max(ownSeconds[path], idealSeconds[path]));
    splits.set(path, {
      calls: count,
      seconds: seconds[path],
      networkSeconds: seconds[path] - left,
      waitingSeconds: Math.max(0, left - ownSeconds[path]),
      otherSeconds: ownSeconds[path],
      blindSeconds: shares[path] * seconds[path],
    });
  }
  return splits;
}

function splitTables({ callTree, definitions: { regions } }: Run, splits: ReadonlyMap<number, Split>): Table[] {
  const functions = new Map<string, Split>();
  for (const [path, split] of splits) {
    const name = regions[callTree.region[path]]?.name ?? "(outside)";
    const sum = functions.get(name);
    if (sum) for (const column of Object.keys(sum) as (keyof Split)[]) sum[column] += split[column];
    else functions.set(name, { ...split });
  }
  const longestFirst = (a: { seconds: number }, b: { seconds: number }): number => b.seconds - a.seconds;
  return [
    table(
      "functions",
      "MPI time, summed over ranks",
      { function: "text", ...SPLIT_COLUMNS },
      [...functions].map(([name, split]) => ({ function: name, ...splitCells(split) })).sort(longestFirst),
      {
        topRows: 6,
        note:
          "Transfer: the wire, the MPI library and the host. Program: waiting that imbalance and order leave. " +
          "Other: the work of file calls, MPI_Init and MPI_Finalize.",
      },
    ),
    table(
      "callPaths",
      "MPI time by call path",
      { callPath: "callPath", ...SPLIT_COLUMNS, otherSeconds: { ...SPLIT_COLUMNS.otherSeconds, detail: true } },
      [...splits]
        .map(([path, split]) => ({ callPath: callTree.names(path, regions), ...splitCells(split) }))
        .sort(longestFirst),
      { topRows: 6 },
    ),
  ];
}

function regionTable({ definitions }: Run, { regions }: IdealTotals, blindness: Blindness): Table {
  const lost = ({ seconds, parallel }: Efficiency): number => seconds * (1 - (parallel ?? 1));
  const rows = [...regions]
    .filter(([, { seconds }]) => seconds > 0)
    .sort(([, a], [, b]) => lost(b) - lost(a))
    .map(([region, efficiency]) => ({
      region: definitions.regions[region].name,
      ...withoutGuesses(efficiency, blindness),
    }));
  const communication = { ...EFFICIENCY_COLUMNS.communication, detail: true };
  return table("regions", "Efficiency by region", { region: "text", ...EFFICIENCY_COLUMNS, communication }, rows, {
    topRows: 6,
    detail: rows.length === 0,
  });
}

function factorTable({ parallel, loadBalance, serialization, transfer }: Efficiency): Table {
  const factors = { parallel, "load balance": loadBalance, serialization, transfer };
  const rows = Object.entries(factors).map(([factor, efficiency]) => ({ factor, efficiency }));
  return table("factors", "Efficiency factors", { factor: "text", efficiency: "fraction" }, rows, { detail: true });
}

/** A loss below this share of the run is not worth a word. */
const SLIGHT = 0.02;

function fixedCallsNote({ seconds }: Efficiency, fixed: FixedCalls): string | undefined {
  if (!(fixed.seconds > SLIGHT * seconds)) return undefined;
  return `Each rank's ${formatSeconds(fixed.seconds)} or more in ${fixed.name} count against serialization.`;
}

/** Transfer is all that MPI calls cost besides waiting, and a faster network removes only the wire's part of it. */
function transferNote({ definitions: { system } }: Run): string {
  return system.nodeOfRank.every((node) => node === system.nodeOfRank[0] && node >= 0)
    ? 'All ranks were on one node, so that is copying through memory and the MPI library: "rankscope predict" tells the two apart.'
    : 'That is the wire, the MPI library and the host: "rankscope predict" tells how much of it a faster network removes.';
}

function verdictOf(run: Run, efficiency: Efficiency, fixed: FixedCalls, subject: string): string {
  const { seconds, idealSeconds, parallel, loadBalance, serialization, transfer } = efficiency;
  if (parallel === null) return "The selection holds no time.";
  if (transfer === null) {
    return (
      `Parallel efficiency is ${formatPercent(parallel)}. The trace names too few partners to tell how much of ` +
      `${subject} the network costs; without it, ${formatSeconds(seconds)} would become at most ${formatSeconds(idealSeconds)}.`
    );
  }
  const isFixed = fixed.seconds > (idealSeconds * (1 - (serialization ?? 1))) / 2;
  const losses = Object.entries({
    "load imbalance": loadBalance,
    [isFixed ? fixed.name : "serialization"]: serialization,
    transfer,
  });
  const [cause, least] = losses.reduce((a, b) => ((b[1] ?? 1) < (a[1] ?? 1) ? b : a));
  return (
    `If MPI calls only waited for their partners, ${subject} would take ${formatSeconds(idealSeconds)} instead of ` +
    `${formatSeconds(seconds)}. Parallel efficiency is ${formatPercent(parallel)}` +
    ((least ?? 1) < 1 - SLIGHT ? `, and the most is lost to ${cause}.` : ".") +
    (cause === "transfer" && transfer < 1 - SLIGHT ? ` ${transferNote(run)}` : "")
  );
}

const ABOUT_DEVICES = '"rankscope devices" tells how well the devices are used.';

const CHARTS: Chart[] = [
  {
    kind: "bar",
    name: "efficiency",
    title: "Parallel efficiency and its three factors",
    table: "factors",
    category: "factor",
    values: ["efficiency"],
  },
  {
    kind: "bar",
    name: "network-or-program",
    title: "MPI time that transfers cost, and that the program does",
    table: "functions",
    category: "function",
    values: ["networkSeconds", "waitingSeconds", "otherSeconds"],
  },
];

/** The part of `summary`. */
export async function idealInBrief(run: Run): Promise<Outcome> {
  const { isWhole } = await run.get(SCOPE);
  const replayed = isWhole ? await wholeRunEfficiency(run) : (await idealTotals(run, true)).efficiency;
  const blindness = await blindnessOf(run, await spanOf(run, true));
  const efficiency = withoutGuesses(replayed, blindness);
  const extent = isWhole ? ", with start-up and shutdown" : "";
  const note = fixedCallsNote(efficiency, await fixedCallsOf(run, true));
  return {
    tables: [
      table("efficiency", `POP efficiencies${extent}`, EFFICIENCY_COLUMNS, [efficiency], { note }),
      factorTable(efficiency),
    ],
    warnings: blindness.warnings,
    charts: [{ ...CHARTS[0], title: `${CHARTS[0].title}${extent}` }],
  };
}

export async function idealOf(run: Run, { wholeRun, write }: IdealOptions): Promise<Outcome> {
  const { locations, regions } = run.definitions;
  const hasDevices = locations.some(({ kind }) => kind === "device");
  // Every host would seem fully efficient, however long its device waits.
  if (hasDevices && write === undefined && !regions.some(({ paradigm }) => paradigm === "mpi"))
    return {
      verdict: `The run has no MPI calls to replay. ${ABOUT_DEVICES}`,
      tables: [table("efficiency", "POP efficiencies", EFFICIENCY_COLUMNS, [])],
    };
  const totals = await idealTotals(run, wholeRun === true);
  const scope = await run.get(SCOPE);
  const blindness = await blindnessOf(run, await spanOf(run, wholeRun === true));
  if (write !== undefined) await (await (await run.get(IDEAL_TIMELINE)).retime(run)).export("otf2", write);
  const efficiency = withoutGuesses(totals.efficiency, blindness);
  const fixed = await fixedCallsOf(run, wholeRun === true);
  const factors = "Parallel = balance × communication. Communication = serialization × transfer.";
  return {
    verdict:
      verdictOf(run, efficiency, fixed, scope.isWhole ? "the run" : "the selection") +
      (hasDevices ? ` That is about MPI alone, and counts waiting for a device as work. ${ABOUT_DEVICES}` : "") +
      (write === undefined ? "" : ` The idealized trace is in ${write}.`),
    tables: [
      table("efficiency", "POP efficiencies", EFFICIENCY_COLUMNS, [efficiency], {
        note: `${factors} ${fixedCallsNote(efficiency, fixed) ?? ""}`.trim(),
      }),
      ...splitTables(run, splitByCallPath(totals, blindness)),
      regionTable(run, totals, blindness),
      factorTable(efficiency),
    ],
    warnings: blindness.warnings,
    charts: CHARTS,
  };
}
