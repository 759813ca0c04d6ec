import { CallTree, InputError, ProfileBuilder, RegionTable, ROOT, type RunData, type Warning } from "@rankscope/core";
import { CALL_PATH_DETAIL, COUNTER_COVERAGE, checkLimit } from "@rankscope/core/internal";

/** The region of counts that cover a program from start to end. */
export const WHOLE_RUN = "whole run";

const MAX_EVENTS = 2000;
/** Regions times threads times events. */
const MAX_VALUES = 2e7;

export interface RegionCounts {
  readonly calls: number;
  readonly seconds: number | null;
  /** By event name. */
  readonly values: ReadonlyMap<string, number>;
}

export interface CountedThread {
  readonly name: string;
  readonly rank: number;
  readonly host?: string;
  readonly regions: ReadonlyMap<string, RegionCounts>;
}

/** What a tool that only counts has to tell. */
export interface CounterReport {
  /** Sorted by rank, with no rank left out. */
  readonly threads: readonly CountedThread[];
  /** By event name: the share of the time for which it was counted. */
  readonly coverage: ReadonlyMap<string, number>;
  readonly units: ReadonlyMap<string, string>;
  readonly metadata: Readonly<Record<string, string>>;
  readonly warnings: readonly Warning[];
}

/** A flat profile. An event that one region lacks is NaN there, and one that was never counted is no counter. */
export function counterRun(path: string, { threads, coverage, units, metadata, warnings }: CounterReport): RunData {
  checkLimit("locations", threads.length, path);
  const names = [...coverage.keys()].filter((name) => coverage.get(name) !== 0);
  const rows = threads.flatMap(({ regions }) => [...regions.values()]);
  if (names.length > MAX_EVENTS || names.length * rows.length > MAX_VALUES) {
    throw new InputError(`${path}: more than ${MAX_EVENTS} events or 20 million counts, which is the limit.`);
  }
  const regions = new RegionTable();
  const callTree = new CallTree();
  const callPathOf = (name: string): number => callTree.child(ROOT, regions.add({ name, paradigm: "user" }));
  for (const thread of threads) for (const name of thread.regions.keys()) callPathOf(name);

  const builder = new ProfileBuilder(callTree, names.length);
  const nodes = new Map<string, number>();
  const nodeOfRank = new Int32Array(threads[threads.length - 1].rank + 1).fill(-1);
  for (const { rank, host, regions: counted } of threads) {
    for (const [region, { calls, seconds, values }] of counted) {
      builder.add(callPathOf(region), calls, [seconds ?? 0, ...names.map((name) => values.get(name) ?? Number.NaN)]);
    }
    builder.endLocation();
    if (host !== undefined && !nodes.has(host)) nodes.set(host, nodes.size);
    if (host !== undefined) nodeOfRank[rank] = nodes.get(host) as number;
  }
  const noMpi: Warning = {
    code: "mpi-not-measured",
    message: "This file does not tell MPI from computation: whatever a rank executes while it waits counts as work.",
    blind: true,
  };
  return {
    definitions: {
      ranks: nodeOfRank.length,
      locations: threads.map(({ name, rank }) => ({ name, rank, kind: "thread" })),
      regions: regions.regions,
      communicators: [],
      counters: names.map((name) => ({ name, unit: units.get(name), accumulated: true })),
      system: { nodes: [...nodes.keys()], nodeOfRank },
    },
    callTree,
    profile: builder.finish(rows.every(({ seconds }) => seconds !== null)),
    metadata,
    warnings: [...warnings, noMpi],
    providers: [
      { key: COUNTER_COVERAGE, compute: async () => coverage },
      { key: CALL_PATH_DETAIL, compute: async () => "flat" },
    ],
  };
}
