import { firstWhere, sum } from "@rankscope/core/internal";
import type { FeedData } from "./feeds.js";
import { type Cut, LookBack, type Past } from "./look-back.js";
import { callsInSlab, LOOK_BACK } from "./slab-size.js";

/** The waits that end in some stretch of time. The arrays are by location. */
export interface Slab {
  readonly from: number;
  readonly isLast: boolean;
  readonly firstWaits: Int32Array;
  readonly endWaits: Int32Array;
  readonly past: Past;
}

/** The log of a longer slab is too large to hand from one thread to another. */
const MAX_HANDED_CALLS = 1 << 23;

function cutAt({ communication: { calls }, waits }: FeedData, time: number): Cut {
  const endsAfter = (row: number): boolean => waits.start.get(row) + waits.ticks.get(row) >= time;
  const lastsUntil = (row: number): boolean => calls.leave.get(row) >= time;
  return {
    time,
    waits: Int32Array.from(waits.first, (first, at) => firstWhere(first, waits.end[at], endsAfter)),
    calls: Int32Array.from(calls.first, (first, at) => firstWhere(first, calls.end[at] - 1, lastsUntil)),
  };
}

/**
 * Cuts a run by time, and lists its last slab first, as cost flows. A slab that would have to look far back is made
 * longer. The cuts do not depend on the number of threads, so neither do the sums.
 */
export function slabsOf(data: FeedData): Slab[] {
  const { calls, rankOf } = data.communication;
  const lengths = calls.end.map((end, at) => end - calls.first[at]);
  const most = lengths.reduce((a, b) => Math.max(a, b));
  const firstCall = calls.first[lengths.indexOf(most)];
  const size = callsInSlab(calls.length, rankOf.length);
  const step = Math.ceil(most / Math.max(1, Math.round(calls.length / size)));
  const lookBack = new LookBack(data);
  const slabs: Slab[] = [];
  let end: Omit<Cut, "time"> = { waits: Int32Array.from(data.waits.end), calls: Int32Array.from(calls.end) };
  const all = end.waits;
  const firstCalls = Int32Array.from(calls.first);
  const callsFrom = (firsts: ArrayLike<number>): number => sum(end.calls.map((call, at) => call - firsts[at]));
  const fromStart = (endWaits: Int32Array): Slab => ({
    from: Number.NEGATIVE_INFINITY,
    isLast: endWaits === all,
    firstWaits: Int32Array.from(data.waits.first),
    endWaits,
    past: { timeFrom: firstCalls, waitsFrom: firstCalls, common: firstCalls, silent: new Set(), cost: 0 },
  });
  // The waiting in MPI_Finalize alone may look back over the whole run.
  let spare = LOOK_BACK * calls.length;
  for (let left = most, length = step; length < left; ) {
    const cut = cutAt(data, calls.enter.get(firstCall + left - length));
    const own = LOOK_BACK * callsFrom(cut.calls);
    const past = lookBack.pastOf(cut, end.waits, own + spare);
    if (!past) {
      length *= 2;
      continue;
    }
    if (slabs.length > 0 && callsFrom(cut.calls) > MAX_HANDED_CALLS) return [fromStart(all)];
    slabs.push({ from: cut.time, isLast: slabs.length === 0, firstWaits: cut.waits, endWaits: end.waits, past });
    spare -= Math.max(0, past.cost - own);
    [end, left, length] = [cut, left - length, step];
  }
  return callsFrom(calls.first) > MAX_HANDED_CALLS ? [fromStart(all)] : [...slabs, fromStart(end.waits)];
}
