import { type CounterQuantity, firstLocations, type ProfileTable, ROOT } from "@rankscope/core";
import { classifyCallPaths, TIME_CLASSES, TimeClass } from "../../time-classes.js";
import type { Events } from "./events.js";
import type { Hardware, RankShare } from "./hardware.js";

/** Counts over some rows of a profile, with the time and the hardware that they were counted on. NaN is unknown. */
export class Tally {
  /** By counter. One that a node's ranks all read is the mean of the selected ones, summed over nodes. */
  readonly counts: Float64Array;
  /** Summed over threads. */
  seconds = 0;
  /** Of the ranks that have any of the rows. */
  ranks = 0;
  threads = 0;
  cores = 0;
  nodes = 0;
  /** As `nodes`, but each rank brings only its share of its node. */
  nodeShares = 0;
  /** As `counts`, but each rank brings only its share of a node's counter, even if the others are not selected. */
  private readonly shares: Float64Array;
  private rankSeconds = 0;
  private latestNode = -1;
  private open = { threads: 0, seconds: 0, location: -1, longest: 0 };

  constructor(private readonly events: Events) {
    this.counts = new Float64Array(events.perNode.length);
    this.shares = new Float64Array(events.perNode.length);
  }

  /** The mean time of a rank's busiest thread: what a clock on the wall would show. */
  get wallSeconds(): number {
    return this.rankSeconds / this.ranks;
  }

  quantity(name: CounterQuantity): number {
    const terms = this.events.sources.get(name)?.terms;
    const sum = terms?.reduce((total, { counter, weight }) => total + weight * this.shares[counter], 0) ?? Number.NaN;
    return sum >= 0 ? sum : Number.NaN;
  }

  /** Returns whether this is the first row of the rank. */
  addTime(location: number, isThread: boolean, seconds: number): boolean {
    const { open } = this;
    const isFirst = open.location < 0;
    if (open.location !== location) {
      open.location = location;
      open.seconds = 0;
      open.threads += Number(isThread);
    }
    if (!isThread) return isFirst;
    this.seconds += seconds;
    open.seconds += seconds;
    open.longest = Math.max(open.longest, open.seconds);
    return isFirst;
  }

  addCount(counter: number, value: number, isMainThread: boolean, rank: RankShare): void {
    const isPerNode = this.events.perNode[counter];
    if (isPerNode && !isMainThread) return;
    this.counts[counter] += isPerNode ? value / rank.selectedOnNode : value;
    this.shares[counter] += isPerNode ? value / rank.ranksOnNode : value;
  }

  endRank({ node, ranksOnNode, cores, threadsPerLocation }: RankShare): void {
    const threads = this.open.threads * threadsPerLocation;
    this.ranks++;
    this.threads += threads;
    this.cores += Math.min(threads, cores);
    this.nodes += node < 0 ? Number.NaN : Number(node !== this.latestNode);
    this.nodeShares += 1 / ranksOnNode;
    this.rankSeconds += this.open.longest;
    this.latestNode = node;
    this.open.threads = this.open.longest = 0;
    this.open.location = -1;
  }
}

/** The key that a row counts for, or -1. */
export type KeyOf = (id: number, rank: number, isMainThread: boolean) => number;

/** Sums a profile table by key, in one pass. */
export function tallyBy(
  { run, events, ranks }: Hardware,
  table: ProfileTable,
  keyOf: KeyOf,
  side: "exclusive" | "inclusive" = "exclusive",
): Map<number, Tally> {
  const tallies = new Map<number, Tally>();
  const first = firstLocations(run.definitions);
  const seconds = table.seconds?.[side];
  const values = table.counters.map((counter) => counter[side]);
  for (const share of ranks) {
    const touched: Tally[] = [];
    for (let location = first[share.rank]; location < first[share.rank + 1]; location++) {
      const isMain = location === first[share.rank];
      const isThread = run.definitions.locations[location].kind === "thread";
      for (let row = table.first[location]; row < table.first[location + 1]; row++) {
        const key = keyOf(table.id[row], share.rank, isMain);
        if (key < 0) continue;
        let tally = tallies.get(key);
        if (!tally) {
          tally = new Tally(events);
          tallies.set(key, tally);
        }
        if (tally.addTime(location, isThread, seconds ? seconds[row] : Number.NaN)) touched.push(tally);
        for (const counter of events.counters) tally.addCount(counter, values[counter][row], isMain, share);
      }
    }
    for (const tally of touched) tally.endRank(share);
  }
  return tallies;
}

/** `other` is time in OpenMP barriers, in waiting for a device and in the tool, and a worker thread's idle time. */
export const PARTS = ["useful", "mpi", "other"] as const;
export const USEFUL = 0;

/** Tells a call path's index into `PARTS`. The run's call tree must be complete. */
export function partFinder({ run }: Hardware): (callPath: number, isMainThread: boolean) => number {
  const partOf = classifyCallPaths(run).timeClass.map((timeClass) => {
    if (TIME_CLASSES[timeClass].isMpi) return PARTS.indexOf("mpi");
    return timeClass === TimeClass.computation || timeClass === TimeClass.file ? USEFUL : PARTS.indexOf("other");
  });
  return (callPath, isMainThread) => (callPath === ROOT && !isMainThread ? PARTS.indexOf("other") : partOf[callPath]);
}
