import { CallKind, type Communication } from "@rankscope/core";
import { Pattern } from "../patterns.js";
import { type Candidates, EXPLAINED } from "./candidates.js";
import { type InstanceTimes, NO_PATTERN } from "./instances.js";

/** A member waits from its own arrival to the one it depends on, and no longer than it is in the call. */
export function findCollectiveWaits(
  { calls, collectives, rankOf }: Communication,
  times: InstanceTimes,
  location: number,
  candidates: Candidates,
): void {
  for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
    const instance = collectives.instance.get(row);
    const call = collectives.completeCall.get(row);
    if (instance < 0) continue;
    candidates.state[call - candidates.base] |= EXPLAINED;
    const pattern = times.resolve(row, instance, rankOf[location]);
    if (pattern === NO_PATTERN) continue;
    const end = Math.min(times.time, collectives.finish.get(row));
    if (call === collectives.call.get(row))
      candidates.offer(call, pattern, collectives.begin.get(row), end, times.cause);
    else if (calls.kind.get(call) !== CallKind.Test) {
      candidates.offerFurther(call, Pattern["wait-at-nonblocking-collective"], calls.enter.get(call), end, times.cause);
    }
  }
}

/** Of the calls that are not -1, the first to be entered last; or -1. */
export function lastToEnter(calls: Communication["calls"], rows: Int32Array): number {
  return rows.reduce(
    (last, call) => (call >= 0 && (last < 0 || calls.enter.get(call) > calls.enter.get(last)) ? call : last),
    -1,
  );
}

/** `call` waits until `cause` is entered, or until it ends itself. */
export function offerUntil(
  calls: Communication["calls"],
  candidates: Candidates,
  call: number,
  pattern: number,
  cause: number,
): void {
  candidates.offer(
    call,
    pattern,
    calls.enter.get(call),
    Math.min(calls.enter.get(cause), calls.leave.get(call)),
    cause,
  );
}
