import type { Communication } from "@rankscope/core";
import type { TimeMap } from "@rankscope/core/internal";

/** An offset and a drift for each clock. A clock is one rank's, or is shared by the ranks of a node. */
export class LinearClocks {
  readonly length: number;
  readonly ofRank: Int32Array;
  /** For each clock, in ticks: its shift in the middle of its events, then how much more that is at their end. */
  readonly shifts: Float64Array;
  private readonly middle: Float64Array;
  readonly halfSpan: Float64Array;

  /** `nodeOfRank` is -1 for a rank that has a clock of its own. */
  constructor({ calls, rankOf, locationStart }: Communication, nodeOfRank: Int32Array) {
    const numbers = new Map<number, number>();
    this.ofRank = nodeOfRank.map((node, rank) => {
      const owner = node < 0 ? -1 - rank : node;
      if (!numbers.has(owner)) numbers.set(owner, numbers.size);
      return numbers.get(owner) as number;
    });
    this.length = numbers.size;
    this.shifts = new Float64Array(2 * this.length);
    const start = new Float64Array(this.length).fill(Number.POSITIVE_INFINITY);
    const end = new Float64Array(this.length).fill(Number.NEGATIVE_INFINITY);
    for (const [location, rank] of rankOf.entries()) {
      if (calls.end[location] === calls.first[location]) continue;
      const clock = this.ofRank[rank];
      start[clock] = Math.min(start[clock], locationStart[location]);
      end[clock] = Math.max(end[clock], calls.leave.get(calls.end[location] - 1));
    }
    this.middle = start.map((time, clock) => (time + end[clock]) / 2 || 0);
    this.halfSpan = start.map((time, clock) => Math.max(1, (end[clock] - time) / 2));
  }

  /** From -1 at a clock's first event to 1 at its last. */
  position(clock: number, recorded: number): number {
    return (recorded - this.middle[clock]) / this.halfSpan[clock];
  }

  /** Which of `windows` equal parts of a clock's events a time lies in. */
  window(clock: number, recorded: number, windows: number): number {
    return Math.min(windows - 1, Math.floor(((this.position(clock, recorded) + 1) / 2) * windows));
  }

  shift(clock: number, recorded: number): number {
    return this.shifts[2 * clock] + this.shifts[2 * clock + 1] * this.position(clock, recorded);
  }

  mapOf(clock: number): TimeMap {
    const original = Float64Array.of(-1, 1).map((side) => this.middle[clock] + side * this.halfSpan[clock]);
    return { original, mapped: original.map((time) => time + this.shift(clock, time)), byCall: false };
  }
}
