import type { Communication } from "@rankscope/core";
import { Dependence, INFERRED } from "@rankscope/engine";
import type { Course } from "./dependence.js";

/** How long a call waited for its partners in the recording. `hint` is a row of the graph near the call's. */
export function recordedWaiting({ calls }: Communication, { rows, joins }: Course, call: number, hint = -1): number {
  const location = calls.locationOf(call);
  const end = rows.end[location];
  let until = Number.NEGATIVE_INFINITY;
  for (let row = rows.call.search(rows.first[location], end, call, hint); row < end; row++) {
    if (rows.call.get(row) !== call) break;
    const [kind, on] = [rows.kind.get(row) & ~INFERRED, rows.on.get(row)];
    if (kind >= Dependence.Join)
      until = Math.max(until, kind >= Dependence.Call ? calls.enter.get(on) : joins.times[on]);
  }
  return Math.max(0, Math.min(until, calls.leave.get(call)) - calls.enter.get(call));
}
