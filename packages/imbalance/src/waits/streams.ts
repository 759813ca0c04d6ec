import { CallKind, type Communication } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";

/** What the calls of a run's streams tell about their devices. A stream's work lies between its pauses. */
export class Streams {
  /** By rank. */
  readonly ofRank: readonly number[][];

  private constructor(
    private readonly communication: Communication,
    ofRank: number[][],
  ) {
    this.ofRank = ofRank;
  }

  /** Undefined for a run without work on any stream. */
  static of(communication: Communication): Streams | undefined {
    const { calls, rankOf, init } = communication;
    const streams = [...rankOf.keys()].filter(
      (at) => calls.end[at] > calls.first[at] && calls.kind.get(calls.first[at]) === CallKind.StreamPause,
    );
    if (streams.length === 0) return undefined;
    const ofRank = Array.from(init, (): number[] => []);
    for (const stream of streams) ofRank[rankOf[stream]].push(stream);
    return new Streams(communication, ofRank);
  }

  /** A location's first call that ends after a time. */
  callAfter(location: number, time: number): number {
    const { first, end, leave } = this.communication.calls;
    return firstWhere(first[location], end[location], (call) => leave.get(call) > time);
  }

  /** The last moment up to `to` at which a rank's device ran anything but communication, and at least `from`. */
  lastComputing(rank: number, from: number, to: number): number {
    const { first, end, enter, leave } = this.communication.calls;
    let last = from;
    for (const stream of this.ofRank[rank]) {
      for (let call = Math.min(this.callAfter(stream, to), end[stream] - 1); call > first[stream]; call--) {
        const [start, stop] = [leave.get(call - 1), Math.min(to, enter.get(call))];
        if (stop <= last) break;
        if (stop > start) last = stop;
      }
    }
    return last;
  }

  /** Visits the stretches between two times in which none of a rank's streams has work. */
  eachIdle(rank: number, from: number, to: number, visit: (start: number, end: number) => void): void {
    const { end, enter, leave, kind } = this.communication.calls;
    const [starts, stops]: number[][] = [[], []];
    for (const stream of this.ofRank[rank]) {
      let busySince = from;
      for (let call = this.callAfter(stream, from); call < end[stream] && busySince < to; call++) {
        if (kind.get(call) !== CallKind.StreamPause) continue;
        if (enter.get(call) > busySince) {
          starts.push(busySince);
          stops.push(enter.get(call));
        }
        busySince = leave.get(call);
      }
    }
    const sortedStops = Float64Array.from(stops).sort();
    let reached = from;
    for (const [at, start] of Float64Array.from(starts).sort().entries()) {
      if (start > reached) visit(reached, start);
      reached = sortedStops[at];
    }
    if (reached < to) visit(reached, to);
  }
}
