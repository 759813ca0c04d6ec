import type { CallTree, Communication } from "@rankscope/core";
import { callerOf, firstSegment, firstWhere, type Segments } from "@rankscope/core/internal";

/** Tells in which call paths the computation between two calls was spent. It is quickest when asked in time order. */
export class Gaps {
  private hint = -1;

  constructor(
    private readonly tree: CallTree,
    private readonly calls: Communication["calls"],
    private readonly segments: Segments,
  ) {}

  /** Visits each call path that has time in the gap before `call`, a row of `location`. */
  before(location: number, call: number, visit: (callPath: number, ticks: number) => void): void {
    const { calls, segments } = this;
    const index = call - calls.first[location];
    let rest = index > 0 ? calls.enter.get(call) - calls.leave.get(call - 1) : 0;
    let row = firstSegment(segments, location, index, this.hint);
    for (; row < segments.end[location] && segments.call.get(row) === index; row++) {
      const ticks = segments.ticks.get(row);
      visit(segments.callPath.get(row), ticks);
      rest -= ticks;
    }
    this.hint = row;
    if (rest > 0) visit(callerOf(this.tree, calls.callPath.get(call)), rest);
  }
}

/** A location's first row that ends after `time`, or its end. Rows are in time order and do not overlap. */
export function firstEndingAfter(
  table: Pick<Communication["calls"], "first" | "end" | "leave">,
  location: number,
  time: number,
): number {
  return firstWhere(table.first[location], table.end[location], (row) => table.leave.get(row) > time);
}
