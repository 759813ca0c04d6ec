// A wait is shared out over the time since its two locations last synchronised, which may lie before its slab.
// This guesses how far back that is. The sweep notices a guess that is too short.
import { firstNear, firstSegment, firstWhere, sum } from "@rankscope/core/internal";
import { patternFlags, TupleIndex } from "@rankscope/engine";
import { IS_THREAD } from "../../patterns.js";
import type { FeedData } from "./feeds.js";

/** By location: the first wait and the first call that last until some time. */
export interface Cut {
  readonly time: number;
  readonly waits: Int32Array;
  readonly calls: Int32Array;
}

/** What a slab needs of the time before it. */
export interface Past {
  /** By location: the call from which its time counts, and the one from which its waits do. */
  readonly timeFrom: Int32Array;
  readonly waitsFrom: Int32Array;
  /** By location: its call in the last collective of all ranks, or else its first call. */
  readonly common: Int32Array;
  /** The `pairKey`s of the locations whose last synchronisation is no wait, so that their earlier time alone counts. */
  readonly silent: ReadonlySet<number>;
  /** In calls of the slab itself. */
  readonly cost: number;
}

export const pairKey = (one: number, other: number): number => Math.min(one, other) * 2 ** 26 + Math.max(one, other);

/** The search begins with about as much time as so many calls of a location take. */
const FIRST_CALLS_BACK = 16;
/** Adding up a location's time costs this share of following its waits too. */
const COST_OF_TIME = 0.2;
/** Each slab has to meet each of its pairs anew, which costs as much as so many calls. */
const COST_OF_PAIR = 16;

const IS_MEETING = patternFlags(["wait-at-barrier", "wait-at-nxn"]);
const SYNCHRONISES_NOBODY = patternFlags(["early-scan", "wait-at-device-collective"]);

/** The earlier waits that a slab looks for: between two locations, or of the first for the second. */
class Wanted {
  private readonly index = new TupleIndex();
  private readonly members: number[] = [];
  private readonly isFound: boolean[] = [];

  get cost(): number {
    return COST_OF_PAIR * this.isFound.length;
  }

  addEither(one: number, other: number): void {
    this.add(Math.min(one, other), Math.max(one, other), 0);
  }

  addOneWay(waiter: number, other: number): void {
    this.add(waiter, other, 1);
  }

  /** Whether this earlier wait was looked for. A meeting counts in both directions. */
  take(waiter: number, other: number, isMeeting: boolean): boolean {
    const either = this.find(Math.min(waiter, other), Math.max(waiter, other), 0);
    const forth = this.find(waiter, other, 1);
    return (isMeeting && this.find(other, waiter, 1)) || either || forth;
  }

  eachOpen(visit: (one: number, other: number) => void): void {
    for (let pair = 0; pair < this.isFound.length; pair++)
      if (!this.isFound[pair]) visit(this.members[2 * pair], this.members[2 * pair + 1]);
  }

  private add(one: number, other: number, isOneWay: number): void {
    if (this.index.numberOf(one, other, isOneWay, 0) < this.isFound.length) return;
    this.members.push(one, other);
    this.isFound.push(false);
  }

  private find(one: number, other: number, isOneWay: number): boolean {
    const pair = this.index.find(one, other, isOneWay, 0);
    if (pair < 0 || this.isFound[pair]) return false;
    this.isFound[pair] = true;
    return true;
  }
}

export class LookBack {
  /** The instances of the blocking collectives that hold all ranks together, in time order. */
  private readonly barriers: Int32Array;

  constructor(private readonly data: FeedData) {
    const { held, ends, communication } = data;
    const { collectives, instances, init } = communication;
    const isBlocking = (row: number): boolean => collectives.call.get(row) === collectives.completeCall.get(row);
    const all = Int32Array.from(held.keys()).filter(
      (instance) => held[instance] === init.length && isBlocking(instances.members[instances.first[instance]]),
    );
    this.barriers = all.sort((a, b) => ends.lastArrival[a] - ends.lastArrival[b]);
  }

  /** For the waits from a cut on. Undefined if that would cost more than `most`. */
  pastOf(cut: Cut, endWaits: Int32Array, most: number): Past | undefined {
    const { calls, teamSyncs, rankOf, init, start, end } = this.data.communication;
    const costOf = (starts: Int32Array): number => sum(starts.map((call, at) => cut.calls[at] - call));
    const silent = new Set<number>();
    const common = this.lastBarrier(cut);
    if (rankOf.length === init.length && costOf(common) <= most * COST_OF_TIME)
      return { timeFrom: common, waitsFrom: common, common, silent, cost: costOf(common) };

    const waitsFrom = cut.calls.map((call, at) => {
      const meeting = firstSegment(teamSyncs, at, call) - 1;
      if (meeting >= teamSyncs.first[at]) return teamSyncs.call.get(meeting);
      return teamSyncs.end[at] > teamSyncs.first[at] ? calls.first[at] : call;
    });
    // A thread that is no member of that collective shares only the run's start with others.
    const floorsOf = (one: number, other: number): ArrayLike<number> =>
      common[one] > calls.first[one] && common[other] > calls.first[other] ? common : calls.first;
    const pairs = this.pairsOf(cut.waits, endWaits, most);
    if (pairs.cost > most) return undefined;
    // By location: its waits from here on have been looked at.
    const seen = cut.waits.slice();
    const firstBack = 1 + (FIRST_CALLS_BACK * (end - start) * rankOf.length) / calls.length;
    for (let back = firstBack, isOpen = true; isOpen; back *= 4) {
      const searched = new Set<number>();
      pairs.eachOpen((one, other) => {
        for (const at of [one, other]) if (this.reach(seen, at) >= floorsOf(one, other)[at]) searched.add(at);
      });
      for (const location of searched) this.search(location, seen, cut.time - back, pairs, waitsFrom);
      if (pairs.cost + costOf(waitsFrom) > most) return undefined;
      isOpen = searched.size > 0;
    }
    const timeFrom = waitsFrom.slice();
    pairs.eachOpen((one, other) => {
      silent.add(pairKey(one, other));
      for (const at of [one, other]) timeFrom[at] = Math.min(timeFrom[at], floorsOf(one, other)[at]);
    });
    const cost = pairs.cost + (1 - COST_OF_TIME) * costOf(waitsFrom) + COST_OF_TIME * costOf(timeFrom);
    return cost <= most ? { timeFrom, waitsFrom, common, silent, cost } : undefined;
  }

  private lastBarrier(cut: Cut): Int32Array {
    const { barriers } = this;
    const { ends, communication } = this.data;
    const { calls, collectives, instances } = communication;
    const starts = Int32Array.from(calls.first);
    const last = barriers[firstWhere(0, barriers.length, (at) => ends.lastArrival[barriers[at]] >= cut.time) - 1];
    if (last === undefined) return starts;
    for (const row of instances.members.subarray(instances.first[last], instances.first[last + 1])) {
      const location = collectives.locationOf(row);
      starts[location] = Math.min(collectives.call.get(row), cut.calls[location]);
    }
    return starts;
  }

  private pairsOf(firstWaits: Int32Array, endWaits: Int32Array, most: number): Wanted {
    const { waits, communication } = this.data;
    const pairs = new Wanted();
    for (const [location, first] of firstWaits.entries()) {
      for (let row = first, last = -1; row < endWaits[location]; row++) {
        if (IS_THREAD[waits.pattern.get(row)] === 1) continue;
        const other = communication.calls.locationOf(waits.cause.get(row));
        if (other !== last) pairs.addEither(location, other);
        // A call's second wait for the same location cannot count from its first.
        else if (waits.call.get(row) === waits.call.get(row - 1)) pairs.addOneWay(other, location);
        last = other;
      }
      if (pairs.cost > most) break;
    }
    return pairs;
  }

  /** The call of a location's latest wait that has not been looked at, or -1. */
  private reach(seen: Int32Array, location: number): number {
    const { waits } = this.data;
    return seen[location] > waits.first[location] ? waits.call.get(seen[location] - 1) : -1;
  }

  private search(location: number, seen: Int32Array, since: number, pairs: Wanted, starts: Int32Array): void {
    const { waits, communication } = this.data;
    const first = firstNear(
      waits.first[location],
      seen[location],
      seen[location] - 1,
      (row) => waits.start.get(row) + waits.ticks.get(row) >= since,
    );
    for (let row = seen[location] - 1, last = -1; row >= first; row--) {
      const cause = waits.cause.get(row);
      const other = communication.calls.locationOf(cause);
      const pattern = waits.pattern.get(row);
      const kind = 2 * other + IS_MEETING[pattern];
      if (kind === last || IS_THREAD[pattern] === 1 || SYNCHRONISES_NOBODY[pattern] === 1) continue;
      last = kind;
      if (!pairs.take(location, other, IS_MEETING[pattern] === 1)) continue;
      starts[location] = Math.min(starts[location], waits.call.get(row));
      starts[other] = Math.min(starts[other], cause);
    }
    seen[location] = first;
  }
}
