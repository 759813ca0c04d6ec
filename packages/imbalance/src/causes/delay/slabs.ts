import type { Communication, WaitStates } from "@rankscope/core";
import { waitsInSlab } from "./slab-size.js";

/** The waits that are due from one time up to another. */
export type Slab = readonly [from: number, to: number];

/** Where calls far outnumber waits, going through them is the work. */
const CALLS_PER_WAIT = 16;
const SAMPLES_IN_SLAB = 16;
/** Its multiples fall evenly, whatever the number of waits on a location. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** When some waits are due, which are drawn evenly from all. */
function sampleDues(waits: WaitStates, count: number): Float64Array {
  const places = Float64Array.from({ length: count }, (_, at) => Math.floor(((at * GOLDEN_RATIO) % 1) * waits.length));
  let [location, before] = [0, 0];
  const dues = places.sort().map((place) => {
    for (; place - before >= waits.end[location] - waits.first[location]; location++)
      before += waits.end[location] - waits.first[location];
    const row = waits.first[location] + place - before;
    return waits.due.get(row);
  });
  return dues.sort();
}

/**
 * Cuts a run by time into slabs of about as many waits, and lists the last first, as cost flows. The cuts do not depend
 * on the number of threads, so neither do the sums.
 */
export function slabsOf({ calls, rankOf }: Communication, waits: WaitStates): Slab[] {
  const work = Math.max(waits.length, calls.length / CALLS_PER_WAIT);
  const count = Math.min(waits.length, Math.ceil(work / waitsInSlab(rankOf.length, calls.length)));
  const dues = count > 1 ? sampleDues(waits, SAMPLES_IN_SLAB * count) : [];
  const cuts = new Set(dues.filter((_, at) => at > 0 && at % SAMPLES_IN_SLAB === 0));
  const edges = [Number.NEGATIVE_INFINITY, ...cuts, Number.POSITIVE_INFINITY];
  return edges
    .slice(1)
    .map((to, at): Slab => [edges[at], to])
    .reverse();
}
