import { CallKind, type Communication } from "@rankscope/core";
import { firstWhere, isMpiCall } from "@rankscope/core/internal";
import { Handovers } from "./handovers.js";
import type { Joins } from "./joins.js";
import { SHORTEST_WAIT_SECONDS } from "./late-members.js";
import { Pattern } from "./rows.js";

/** A call that went on for more than this share of its wait once the target was back had more to do than to wait. */
const AFTERWARDS = 0.25;

/** The MPI call that ends the computation in which a location is at `from`, if it begins before `to`. Otherwise -1. */
function returnToMpi({ calls }: Communication, location: number, from: number, to: number): number {
  const end = calls.end[location];
  let call = firstWhere(calls.first[location], end, (row) => calls.leave.get(row) > from);
  for (; call < end && calls.enter.get(call) < to; call++) {
    const kind = calls.kind.get(call);
    if (isMpiCall(kind) && kind !== CallKind.Local) return calls.enter.get(call) > from ? call : -1;
  }
  return -1;
}

/**
 * Many libraries serve a one-sided call only while its target is inside MPI. A flush has no record, so its target is
 * taken to be that of the access before it.
 *
 *   origin  ..OOOOOOO.
 *   target  ........B.
 *             ^^^^^^
 */
export function findLateTargets(
  communication: Communication,
  firstLocation: Int32Array,
  joins: Joins,
  ticksPerSecond: number,
): Handovers {
  const { calls, accesses, rankOf } = communication;
  const found = new Handovers(communication, joins, Pattern["late-target"], true);
  const shortest = SHORTEST_WAIT_SECONDS * ticksPerSecond;
  for (const [location, rank] of rankOf.entries()) {
    for (let row = accesses.first[location]; row < accesses.end[location]; row++) {
      const target = accesses.peer.get(row);
      if (target < 0 || target === rank || !(firstLocation[target] < firstLocation[target + 1])) continue;
      const end = row + 1 < accesses.end[location] ? accesses.call.get(row + 1) : calls.end[location];
      for (let call = accesses.call.get(row); call >= 0 && call < end; call++) {
        const enter = calls.enter.get(call);
        const leave = calls.leave.get(call);
        if (leave - enter <= shortest || calls.kind.get(call) !== CallKind.OneSided) continue;
        const cause = returnToMpi(communication, firstLocation[target], enter, leave);
        const back = cause < 0 ? enter : calls.enter.get(cause);
        if (back - enter > Math.max(shortest, (leave - back) / AFTERWARDS)) found.add(cause, call);
      }
    }
  }
  return found;
}
