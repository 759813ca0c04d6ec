import {
  CallKind,
  COMMUNICATION,
  type Communication,
  type RowTable,
  type Run,
  SCOPE,
  type WaitStates,
} from "@rankscope/core";
import { firstSegment } from "@rankscope/core/internal";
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
  deepest = -1;
  readonly byPart = noneByPart();
  readonly byCallPath = new Map<number, number>();
  readonly byLocation = new Map<number, number>();
}

const largest = (sums: ReadonlyMap<number, number>): [number, number] =>
  [...sums].reduce((a, b) => (b[1] > a[1] ? b : a));

class ChainFinder {
  readonly links: RowTable<typeof LINKS>;

  constructor(
    private readonly communication: Communication,
    private readonly waits: WaitStates,
    private readonly heldUp: HeldUp,
    private readonly callers: Int32Array,
  ) {
    this.links = waits.alongside(LINKS);
  }

  callerOf(call: number): number {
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
    const { calls } = this.communication;
    const call = waits.call.get(row);
    for (let next = waits.call.get(before) + 1; next <= waits.cause.get(row); next++)
      tally.computeTicks += calls.enter.get(next) - calls.leave.get(next - 1);
    tally.ticks += ticks;
    tally.links++;
    tally.linkTicks += this.linkTicks(row, before);
    tally.growthTicks += waits.ticks.get(row) - waits.ticks.get(before);
    tally.exchanges += Number(calls.kind.get(call) === CallKind.Sendrecv);
    tally.blocking += Number(calls.kind.get(call) !== CallKind.Wait);
    tally.lateSenders += Number(waits.pattern.get(row) === Pattern["late-sender"]);
    tally.byCallPath.set(calls.callPath.get(call), (tally.byCallPath.get(calls.callPath.get(call)) ?? 0) + ticks);
    tally.byLocation.set(calls.locationOf(call), (tally.byLocation.get(calls.locationOf(call)) ?? 0) + 1);
    const lead = tally.deepest < 0 ? 1 : this.depthOf(row) - this.depthOf(tally.deepest);
    if (lead > 0 || (lead === 0 && waits.ticks.get(row) > waits.ticks.get(tally.deepest))) tally.deepest = row;
  }

  /** How many waits lead up to this one, itself included, up to the number of ranks. */
  private depthOf(row: number): number {
    const { depth } = this.links;
    const trail: number[] = [];
    let at = row;
    for (; at >= 0 && depth.get(at) === 0; at = this.heldUpBy(at)) {
      depth.set(at, 1);
      trail.push(at);
    }
    let known = at < 0 ? 0 : depth.get(at);
    for (const later of trail.reverse()) {
      known = Math.min(known + 1, this.communication.init.length);
      depth.set(later, known);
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
  const finder = new ChainFinder(communication, waits, heldUp, run.callTree.parent);
  const tallies = new Map<number, Tally>();
  for (const [location, rank] of communication.rankOf.entries()) {
    for (let row = waits.first[location]; row < waits.end[location]; row++) {
      const before = finder.heldUpBy(row);
      if (before < 0) continue;
      const call = waits.call.get(row);
      const ticks = scope.clip(
        rank,
        communication.calls.callPath.get(call),
        Math.max(waits.start.get(row), waits.start.get(before)),
        finder.endOf(row),
      );
      if (!(ticks > 0)) continue;
      const tally = tallies.get(finder.callerOf(call)) ?? new Tally();
      tallies.set(finder.callerOf(call), tally);
      finder.tally(tally, row, before, ticks);
      tally.byPart[partAt(periods, rank, finder.endOf(row))] += ticks;
    }
  }
  const chains = [...tallies.values()].flatMap((tally) => {
    const kind = kindOf(tally);
    const { ranks, start } = finder.trace(tally.deepest);
    if (!kind || ranks.length < MIN_RANKS) return [];
    const [[callPath], [, times]] = [largest(tally.byCallPath), largest(tally.byLocation)];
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
      times,
    };
  });
  finder.links.release();
  return chains.sort((a, b) => b.ticks - a.ticks);
}
