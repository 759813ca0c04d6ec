import type { FeedData } from "./feeds.js";
import { callsInSlice } from "./slice-size.js";

/** Instances of collectives, or -1 for the run's start and end. Waiting in the first belongs to the slice before. */
export interface Slice {
  readonly from: number;
  readonly to: number;
}

/**
 * No cost passes a collective that holds all ranks together, so the stretches between such collectives can be swept
 * apart. Where they are cut does not depend on the number of threads, so neither do the sums.
 */
export function slicesOf({ communication, held, ends }: FeedData): Slice[] {
  const { calls, collectives, instances, rankOf, init } = communication;
  const cuts = [-1];
  const wanted = (callsInSlice(calls.length, rankOf.length) * (calls.end[0] - calls.first[0])) / calls.length;
  let last = Int32Array.from(calls.first);
  // Other threads do not stop at a collective.
  for (let row = collectives.first[0]; rankOf.length === init.length && row < collectives.end[0]; row++) {
    const instance = collectives.instance.get(row);
    if (collectives.call.get(row) < last[0] + wanted || held[instance] !== init.length) continue;
    if (!(ends.firstFinish[instance] > ends.lastArrival[instance])) continue;
    const members = instances.members.subarray(instances.first[instance], instances.first[instance + 1]);
    const own = members.map((member) => collectives.call.get(member));
    const isCut = (call: number, at: number): boolean =>
      call > last[at] && call === collectives.completeCall.get(members[at]);
    if (!own.every(isCut)) continue;
    cuts.push(instance);
    last = own;
  }
  return cuts.map((from, at) => ({ from, to: cuts[at + 1] ?? -1 }));
}
