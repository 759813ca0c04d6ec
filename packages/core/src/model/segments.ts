import type { RowTable } from "../store/row-table.js";
import { type CallTree, ROOT } from "./call-tree.js";

/**
 * Exclusive time by call path in the gap before a call. `call` counts from the location's first row of
 * `Communication.calls`. Most gaps lie wholly in the next call's caller, so that call path has no row: it has whatever
 * the rows leave of the gap.
 */
export const SEGMENT_ROWS = { call: "int32", callPath: "callPath", ticks: "float64" } as const;
export type Segments = RowTable<typeof SEGMENT_ROWS>;

/** The call path that has the rest of the gap before a call at `callPath`. */
export function callerOf(tree: CallTree, callPath: number): number {
  return callPath === ROOT ? ROOT : tree.parent[callPath];
}

/** The first of a location's rows whose `call` is at least `call`. It is quick when the answer lies near `hint`. */
export function firstSegment(
  segments: RowTable<{ call: "int32" }> | RowTable<{ call: "row:calls" }>,
  location: number,
  call: number,
  hint = -1,
): number {
  return segments.call.search(segments.first[location], segments.end[location], call, hint);
}
