import { type ProfileTable, ROOT } from "@rankscope/core";
import { type CounterQuantity, firstLocations } from "@rankscope/core/internal";
import { classifyCallPaths, TIME_CLASSES, TimeClass } from "../../time-classes.js";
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
  /** For a node's counter: as `counts`, but over all who read it, selected or not, and the share of them seen here. */
  private readonly shares: Float64Array;
  private readonly readShares: Float64Array;
  private rankSeconds = 0;
  private latestNode = -1;
  private open = { threads: 0, seconds: 0, location: -1, longest: 0 };

  constructor(private readonly hardware: Pick<Hardware, "events" | "readers">) {
    [this.counts, this.shares, this.readShares] = [0, 1, 2].map(() => new Float64Array(hardware.events.perNode.length));
  }

  /** The mean time of a rank's busiest thread: what a clock on the wall would show. */
  get wallSeconds(): number {
    return this.rankSeconds / this.ranks;
  }

  /** Of a node's counter, each rank has an equal part, whichever of them read it. */
  quantity(name: CounterQuantity): number {
    const { events, readers } = this.hardware;
    const countOf = (counter: number): number =>
      readers.ofNode[counter]
        ? (this.shares[counter] / this.readShares[counter]) * this.nodeShares
        : this.counts[counter];
    const terms = events.sources.get(name)?.terms;
    const sum = terms?.reduce((total, { counter, weight }) => total + weight * countOf(counter), 0) ?? Number.NaN;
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
      for (const [counter, readers] of this.hardware.readers.ofNode.entries())
        this.readShares[counter] += readers?.ofAll[location] ?? 0;
    }
    if (!isThread) return isFirst;
    this.seconds += seconds;
    open.seconds += seconds;
    open.longest = Math.max(open.longest, open.seconds);
    return isFirst;
  }

  addCount(counter: number, value: number, location: number): void {
    const readers = this.hardware.readers.ofNode[counter];
    this.counts[counter] += readers ? value * readers.ofSelected[location] : value;
    if (readers) this.shares[counter] += value * readers.ofAll[location];
  }

  endRank({ node, isWorking, ranksOnNode, cores, threadsPerLocation }: RankShare): void {
    this.open.location = -1;
    if (!isWorking) return;
    const threads = this.open.threads * threadsPerLocation;
    this.ranks++;
    this.threads += threads;
    this.cores += Math.min(threads, cores);
    this.nodes += node < 0 ? Number.NaN : Number(node !== this.latestNode);
    this.nodeShares += 1 / ranksOnNode;
    this.rankSeconds += this.open.longest;
    this.latestNode = node;
    this.open.threads = this.open.longest = 0;
  }
}

/** The key that a row counts for, or -1. */
export type KeyOf = (id: number, rank: number, isMainThread: boolean) => number;

/** Sums a profile table by key, in one pass. Sampled counters are known only on the side `whole`, of whole ranks. */
export function tallyBy(
  hardware: Hardware,
  table: ProfileTable,
  keyOf: KeyOf,
  of: "exclusive" | "inclusive" | "whole" = "exclusive",
): Map<number, Tally> {
  const { run, events, ranks, readers } = hardware;
  const side = of === "whole" ? "exclusive" : of;
  const tallies = new Map<number, Tally>();
  const first = firstLocations(run.definitions);
  const seconds = table.seconds?.[side];
  const values = table.counters.map((counter) => counter[side]);
  for (const share of ranks) {
    const touched: Tally[] = [];
    for (let location = first[share.rank]; location < first[share.rank + 1]; location++) {
      const isMain = location === first[share.rank];
      const { kind } = run.definitions.locations[location];
      if (kind === "metric" && of !== "whole") continue;
      for (let row = table.first[location]; row < table.first[location + 1]; row++) {
        const key = keyOf(table.id[row], share.rank, isMain);
        if (key < 0) continue;
        let tally = tallies.get(key);
        if (!tally) {
          tally = new Tally(hardware);
          if (of !== "whole") for (const [at, is] of readers.isSampled.entries()) if (is) tally.counts[at] = Number.NaN;
          tallies.set(key, tally);
        }
        if (tally.addTime(location, kind === "thread", seconds ? seconds[row] : Number.NaN)) touched.push(tally);
        for (const counter of events.counters) tally.addCount(counter, values[counter][row], location);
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
