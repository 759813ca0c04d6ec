import { type Cell, PROFILE, ROOT, type Run, type Table, table } from "@rankscope/core";
import { OUTSIDE, sourceOf } from "@rankscope/core/internal";
import { SPREAD_COLUMNS, timeBreakdown } from "../breakdown.js";
import { TIME_CLASSES } from "../time-classes.js";
import { cellsOf, largestFirst, sumProfile, type Totals } from "./totals.js";

export const PROFILE_COLUMNS = {
  calls: "count",
  inclusiveSeconds: { unit: "seconds", label: "Inclusive" },
  exclusiveSeconds: { unit: "seconds", label: "Exclusive" },
  minSeconds: { unit: "seconds", label: "Min", detail: true },
  meanSeconds: { unit: "seconds", label: "Mean" },
  maxSeconds: { unit: "seconds", label: "Max" },
  maxRank: SPREAD_COLUMNS.maxRank,
} as const;

const COLUMNS = { region: "text", ...PROFILE_COLUMNS, source: { unit: "text", detail: true } } as const;
const NOTE = "Summed over threads. Mean and max are of one rank's exclusive time.";

type Row = Partial<Record<keyof typeof COLUMNS, Cell>> & { exclusiveSeconds: number };

export async function regionTotals(run: Run): Promise<Totals> {
  const [{ regions }, { ranks }] = await Promise.all([run.get(PROFILE), timeBreakdown(run)]);
  return sumProfile(run, regions, ranks.length, { size: run.definitions.regions.length });
}

/** The rows that people see but that are no regions: all of MPI as one, and the time in no region. */
async function groupRows(run: Run): Promise<{ mpi: Row[]; outside: Row[] }> {
  const [{ callPaths }, { ranks, owner, timeClass, counted }] = await Promise.all([
    run.get(PROFILE),
    timeBreakdown(run),
  ]);
  const { regions } = run.definitions;
  const isMpiRegion = (node: number): boolean => regions[run.callTree.region[node]].paradigm === "mpi";
  const totals = sumProfile(run, callPaths, ranks.length, {
    size: 2,
    keyOf: owner.map((_, node) => (node === ROOT ? 1 : isMpiRegion(node) ? 0 : -1)),
    nested: Uint8Array.from(owner, (node, callPath) =>
      Number(node !== callPath && TIME_CLASSES[timeClass[node]].isMpi),
    ),
    locations: counted,
  });
  const outside = { ...cellsOf(totals, 1), region: OUTSIDE, calls: null, inclusiveSeconds: null };
  return {
    mpi: totals.keys.includes(0) ? [{ ...cellsOf(totals, 0), region: "MPI (all functions)" }] : [],
    outside: outside.exclusiveSeconds > 0 ? [outside] : [],
  };
}

/** The flat profile. People see MPI as one row, unless `ungroup` is set. */
export async function regionsTable(run: Run, ungroup: boolean): Promise<Table> {
  const { regions } = run.definitions;
  const [totals, { mpi, outside }] = await Promise.all([regionTotals(run), groupRows(run)]);
  const keys = largestFirst(totals, totals.exclusive);
  const rows = keys.map(
    (key): Row => ({
      region: regions[key].name,
      ...cellsOf(totals, key, regions[key]),
      source: sourceOf(regions[key]),
    }),
  );
  const shown = [
    ...(ungroup ? rows : [...rows.filter((_, row) => regions[keys[row]].paradigm !== "mpi"), ...mpi]),
    ...outside,
  ];
  shown.sort((a, b) => b.exclusiveSeconds - a.exclusiveSeconds || 0);
  const display = table("regions", "Flat profile", COLUMNS, shown, { note: NOTE });
  return table("regions", "Flat profile", COLUMNS, rows, { note: NOTE, display });
}
