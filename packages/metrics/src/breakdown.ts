import { type Chart, PROFILE, type ProfileTable, ROOT, type Run, SCOPE, type Table, table } from "@rankscope/core";
import { firstLocations } from "@rankscope/core/internal";
import { markBlockedCalls } from "./devices/blocked-calls.js";
import { type CallPathClasses, classifyCallPaths, TIME_CLASSES, TimeClass } from "./time-classes.js";

export interface ClassTime {
  readonly name: (typeof TIME_CLASSES)[number]["name"];
  readonly label: string;
  readonly isMpi: boolean;
  readonly seconds: number;
  /** Indexed by rank; 0 for one that is not selected. */
  readonly byRank: Float64Array;
}

/** Where the time of the main threads, and of other threads that call MPI, went. */
export interface TimeBreakdown extends CallPathClasses {
  /** Every class, in the order of `TIME_CLASSES`. */
  readonly classes: readonly ClassTime[];
  /** The sum over all classes. */
  readonly seconds: number;
  readonly mpiSeconds: number;
  /** Null when the run measured no time, or cannot tell MPI from computation. */
  readonly mpiFraction: number | null;
  /** The selected ranks that have any data. */
  readonly ranks: readonly number[];
  /** 1 for each location that counts. */
  readonly counted: Uint8Array;
}

function hasRow({ first, id }: ProfileTable, location: number, test: (callPath: number) => boolean): boolean {
  for (let row = first[location]; row < first[location + 1]; row++) if (test(id[row])) return true;
  return false;
}

async function computeBreakdown(run: Run): Promise<TimeBreakdown> {
  const [{ callPaths }, scope] = await Promise.all([run.get(PROFILE), run.get(SCOPE)]);
  const { locations, regions, ranks } = run.definitions;
  const { timeClass, owner } = classifyCallPaths(run);
  markBlockedCalls(run, callPaths, { timeClass, owner });
  const { first, id } = callPaths;
  const exclusive = callPaths.seconds?.exclusive;
  const byRank = TIME_CLASSES.map(() => new Float64Array(ranks));
  const counted = new Uint8Array(locations.length);
  const isMpi = (node: number): boolean => TIME_CLASSES[timeClass[node]].isMpi;
  const isOpenmp = (node: number): boolean => node !== ROOT && regions[run.callTree.region[node]].paradigm === "openmp";

  for (const [location, { rank, kind }] of locations.entries()) {
    const isMain = locations[location - 1]?.rank !== rank;
    if (kind !== "thread" || !(isMain || hasRow(callPaths, location, isMpi))) continue;
    counted[location] = 1;
    // Between two parallel regions an OpenMP worker is in no region, and does no work.
    const outside = !isMain && hasRow(callPaths, location, isOpenmp) ? TimeClass.openmpWait : TimeClass.computation;
    for (let row = first[location]; exclusive && row < first[location + 1]; row++) {
      byRank[id[row] === ROOT ? outside : timeClass[id[row]]][rank] += exclusive[row];
    }
  }

  const classes = TIME_CLASSES.map((info, index) => ({
    ...info,
    seconds: byRank[index].reduce((sum, value) => sum + value, 0),
    byRank: byRank[index],
  }));
  // A rank whose file is missing has no rows, and would pull means and minima down. So has one outside --within.
  const firstOf = firstLocations(run.definitions);
  const isMeasured = (rank: number): boolean =>
    scope.callPaths !== null || first[firstOf[rank]] < first[firstOf[rank + 1]];
  // So would a tracer's helper process that only reads counters.
  const isHelper = (rank: number): boolean => locations[firstOf[rank]]?.kind === "metric";
  const seconds = classes.reduce((sum, entry) => sum + entry.seconds, 0);
  const mpiSeconds = classes.reduce((sum, entry) => sum + (entry.isMpi ? entry.seconds : 0), 0);
  const isBlindToMpi = run.warnings.some(({ code }) => code === "mpi-not-measured");
  return {
    classes,
    seconds,
    mpiSeconds,
    mpiFraction: seconds > 0 && !isBlindToMpi ? mpiSeconds / seconds : null,
    ranks: [...scope.ranks.keys()].filter((rank) => scope.ranks[rank] === 1 && isMeasured(rank) && !isHelper(rank)),
    counted,
    timeClass,
    owner,
  };
}

const breakdowns = new WeakMap<Run, Promise<TimeBreakdown>>();

/** The selected part of a run, by class of time. It is computed once for each view of a run. */
export function timeBreakdown(run: Run): Promise<TimeBreakdown> {
  const breakdown = breakdowns.get(run) ?? computeBreakdown(run);
  breakdowns.set(run, breakdown);
  return breakdown;
}

/** A value's least, mean and greatest over some ranks, and the first rank that has the greatest. */
export function spread(
  byRank: ArrayLike<number>,
  ranks: readonly number[],
): { minSeconds: number; meanSeconds: number; maxSeconds: number; maxRank: number } {
  let minSeconds = Number.POSITIVE_INFINITY;
  let sum = 0;
  let maxRank = ranks[0];
  for (const rank of ranks) {
    minSeconds = Math.min(minSeconds, byRank[rank]);
    sum += byRank[rank];
    if (byRank[rank] > byRank[maxRank]) maxRank = rank;
  }
  return { minSeconds, meanSeconds: sum / ranks.length, maxSeconds: byRank[maxRank], maxRank };
}

export const SPREAD_COLUMNS = {
  minSeconds: { unit: "seconds", label: "Min/rank" },
  meanSeconds: { unit: "seconds", label: "Mean/rank" },
  maxSeconds: { unit: "seconds", label: "Max/rank" },
  maxRank: { unit: "rank", label: "Max on", detail: true },
} as const;

/** The table `breakdown`: one row for each class that has any time. */
export function breakdownTable({ classes, seconds, ranks }: TimeBreakdown): Table {
  return table(
    "breakdown",
    "Where the time went",
    {
      class: "text",
      seconds: { unit: "seconds", label: "Time" },
      fraction: { unit: "fraction", label: "Share" },
      ...SPREAD_COLUMNS,
    },
    classes
      .filter((entry) => entry.seconds > 0)
      .map((entry) => ({
        class: entry.label,
        seconds: entry.seconds,
        fraction: entry.seconds / seconds,
        ...spread(entry.byRank, ranks),
      })),
    { topRows: classes.length },
  );
}

/** The table `ranks`: one row for each selected rank, and one column for each class that has any time. */
export function rankBreakdownTable({ classes, ranks }: TimeBreakdown): Table {
  return {
    name: "ranks",
    title: "Time by rank",
    detail: true,
    columns: [
      { name: "rank", unit: "rank", values: ranks },
      ...classes
        .filter((entry) => entry.seconds > 0)
        .map(({ name, label, byRank }) => ({
          name: `${name}Seconds`,
          label,
          unit: "seconds" as const,
          values: Float64Array.from(ranks, (rank) => byRank[rank]),
        })),
    ],
  };
}

/** Charts of `breakdownTable` and `rankBreakdownTable`. */
export function breakdownCharts({ classes }: TimeBreakdown): Chart[] {
  const values = classes.filter((entry) => entry.seconds > 0).map(({ name }) => `${name}Seconds`);
  if (values.length === 0) return [];
  return [
    {
      kind: "bar",
      name: "breakdown",
      title: "Where the time went",
      table: "breakdown",
      category: "class",
      values: ["seconds"],
    },
    { kind: "bar", name: "ranks", title: "Time by rank", table: "ranks", category: "rank", values },
  ];
}
