import {
  CallKind,
  COMMUNICATION,
  type Communication,
  type RowTable,
  type Run,
  SCOPE,
  type WaitStates,
} from "@rankscope/core";
import { callKindOf, firstSegment } from "@rankscope/core/internal";
import { byCallPath } from "@rankscope/engine";
import { CHARGES } from "../keys.js";
import { Pattern } from "../patterns.js";
import { WAITING } from "../waits/keys.js";
import type { HeldUp } from "./delay.js";
import { type ByPart, noneByPart, partAt } from "./periods.js";

/** Waits under one caller in which rank after rank is held up by one that was itself held up there. Times are ticks. */
export interface Chain {
  /** The call path at which most of the waiting is. */
  readonly callPath: number;
  /** A serialization would go away with non-blocking calls; a pipeline computes between receiving and sending on. */
  readonly kind: "serialization" | "pipeline";
  /** Of its longest instance, in the order in which they hold each other up. */
  readonly ranks: readonly number[];
  readonly start: number;
  readonly end: number;
  /** The waiting during which the awaited rank was itself in the chain. */
  readonly ticks: number;
  readonly byPart: ByPart;
  /** What each further rank adds to the wait of those after it. */
  readonly linkTicks: number;
  /** The computation between being released and releasing the next rank, over all links. */
  readonly computeTicks: number;
  /** How often it formed. */
  readonly times: number;
}

const MIN_RANKS = 3;
/** A link that computes for more than this share of its time passes on data that it needs. */
const PIPELINE_COMPUTE_SHARE = 0.25;
/** Along a pipeline each rank waits longer than the one before; a passing delay keeps its length. */
const PIPELINE_GROWTH = 0.3;
/** Where sends block, up to two waits in three are the pipeline's back pressure. */
const PIPELINE_LATE_SENDERS = 1 / 3;

const LINKS = { depth: "int32" } as const;

class Tally {
  ticks = 0;
  links = 0;
  linkTicks = 0;
  computeTicks = 0;
  growthTicks = 0;
  exchanges = 0;
  blocking = 0;
  lateSenders = 0;
  /** The wait at the end of the longest instance. */
  deepest = -1;
  depth = 0;
  deepestTicks = 0;
  /** The links on the present location, and the most on any. */
  location = -1;
  onLocation = 0;
  times = 0;
  readonly byPart = noneByPart();
  readonly byCallPath = new Map<number, number>();
}

const largest = (sums: ReadonlyMap<number, number>): [number, number] =>
  [...sums].reduce((a, b) => (b[1] > a[1] ? b : a));

class ChainFinder {
  readonly links: RowTable<typeof LINKS>;
  private readonly trail: number[] = [];

  constructor(
    private readonly communication: Communication,
    private readonly waits: WaitStates,
    private readonly heldUp: HeldUp,
    private readonly callers: Int32Array,
    private readonly kinds: Uint8Array,
  ) {
    this.links = waits.alongside(LINKS);
  }

  private callerOf(call: number): number {
    return this.callers[this.communication.calls.callPath.get(call)];
  }

  /** The wait that held up this one's cause, or -1. */
  heldUpBy(row: number): number {
    return this.heldUp.by.get(row);
  }

  endOf(row: number): number {
    return this.waits.start.get(row) + this.waits.ticks.get(row);
  }

  linkTicks(row: number, before: number): number {
    return Math.max(0, this.endOf(row) - this.endOf(before));
  }

  tally(tally: Tally, row: number, before: number, ticks: number): void {
    const { waits } = this;
    const callPath = waits.callPath.get(row);
    const kind = this.kinds[callPath];
    tally.computeTicks += this.heldUp.computeTicks.get(row);
    tally.ticks += ticks;
    tally.links++;
    tally.linkTicks += this.linkTicks(row, before);
    tally.growthTicks += waits.ticks.get(row) - waits.ticks.get(before);
    tally.exchanges += Number(kind === CallKind.Sendrecv);
    tally.blocking += Number(kind !== CallKind.Wait);
    tally.lateSenders += Number(waits.pattern.get(row) === Pattern["late-sender"]);
    tally.byCallPath.set(callPath, (tally.byCallPath.get(callPath) ?? 0) + ticks);
    tally.onLocation = tally.location === waits.locationOf(row) ? tally.onLocation + 1 : 1;
    tally.location = waits.locationOf(row);
    tally.times = Math.max(tally.times, tally.onLocation);
    const depth = this.depthOf(row);
    if (depth < tally.depth || (depth === tally.depth && waits.ticks.get(row) <= tally.deepestTicks)) return;
    tally.deepest = row;
    tally.depth = depth;
    tally.deepestTicks = waits.ticks.get(row);
  }

  /** How many waits lead up to this one, itself included, up to the number of ranks. */
  private depthOf(row: number): number {
    const { depth } = this.links;
    const { trail } = this;
    let at = row;
    for (; at >= 0 && depth.get(at) === 0; at = this.heldUpBy(at)) {
      depth.set(at, 1);
      trail.push(at);
    }
    let known = at < 0 ? 0 : depth.get(at);
    while (trail.length > 0) {
      known = Math.min(known + 1, this.communication.init.length);
      depth.set(trail.pop() as number, known);
    }
    return depth.get(row);
  }

  /** The ranks of the chain that ends in `last`, and when it began. */
  trace(last: number): { ranks: number[]; start: number } {
    const { waits } = this;
    const { calls, receives, sends, rankOf } = this.communication;
    const ranks = new Set([rankOf[waits.locationOf(last)]]);
    let head = last;
    let start = waits.start.get(last);
    for (
      let row = last;
      row >= 0 && !ranks.has(rankOf[calls.locationOf(waits.cause.get(row))]);
      row = this.heldUpBy(row)
    ) {
      ranks.add(rankOf[calls.locationOf(waits.cause.get(row))]);
      start = Math.min(start, waits.start.get(row));
      head = row;
    }
    // The first exchange of a chain makes nobody wait, but it is what delays the second.
    const previous = waits.cause.get(head) - 1;
    const location = calls.locationOf(previous + 1);
    if (previous >= calls.first[location] && this.callerOf(previous) === this.callerOf(waits.call.get(head))) {
      for (const table of [receives, sends]) {
        const row = firstSegment(table, location, previous);
        if (row >= table.end[location] || table.completeCall.get(row) !== previous || table.peer.get(row) < 0) continue;
        ranks.add(table.peer.get(row));
        break;
      }
    }
    return { ranks: [...ranks].reverse(), start };
  }
}

function kindOf(tally: Tally): Chain["kind"] | undefined {
  const { links, linkTicks } = tally;
  if (tally.exchanges * 2 > links) return "serialization";
  const grows = tally.growthTicks > linkTicks * PIPELINE_GROWTH;
  // Only ranks that wait for data can be said to need it.
  if (tally.computeTicks > linkTicks * PIPELINE_COMPUTE_SHARE)
    return grows && tally.lateSenders > links * PIPELINE_LATE_SENDERS ? "pipeline" : undefined;
  return tally.blocking * 2 > links || grows ? "serialization" : undefined;
}

/** The chains in the selected part of a run, costliest first. */
export async function findChains(run: Run): Promise<Chain[]> {
  const [communication, { waits }, { heldUp, periods }, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(WAITING),
    run.get(CHARGES),
    run.get(SCOPE),
  ]);
  const finder = new ChainFinder(
    communication,
    waits,
    heldUp,
    run.callTree.parent,
    byCallPath(run, CallKind.None, callKindOf),
  );
  const tallies = new Map<number, Tally>();
  for (const [location, rank] of communication.rankOf.entries()) {
    for (let row = waits.first[location]; row < waits.end[location]; row++) {
      const before = finder.heldUpBy(row);
      if (before < 0) continue;
      const callPath = waits.callPath.get(row);
      const ticks = scope.clip(
        rank,
        callPath,
        Math.max(waits.start.get(row), waits.start.get(before)),
        finder.endOf(row),
      );
      if (!(ticks > 0)) continue;
      const tally = tallies.get(run.callTree.parent[callPath]) ?? new Tally();
      if (tally.links === 0) tallies.set(run.callTree.parent[callPath], tally);
      finder.tally(tally, row, before, ticks);
      tally.byPart[partAt(periods, rank, finder.endOf(row))] += ticks;
    }
  }
  const chains = [...tallies.values()].flatMap((tally) => {
    const kind = kindOf(tally);
    const { ranks, start } = finder.trace(tally.deepest);
    if (!kind || ranks.length < MIN_RANKS) return [];
    const [callPath] = largest(tally.byCallPath);
    return {
      callPath,
      kind,
      ranks,
      start,
      end: finder.endOf(tally.deepest),
      ticks: tally.ticks,
      byPart: tally.byPart,
      linkTicks: tally.linkTicks / tally.links,
      computeTicks: tally.computeTicks,
      times: tally.times,
    };
  });
  finder.links.release();
  return chains.sort((a, b) => b.ticks - a.ticks);
}
