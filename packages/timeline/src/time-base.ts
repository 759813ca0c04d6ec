import { COMMUNICATION, type Communication, type Run, STEPS } from "@rankscope/core";
import { firstLocations } from "@rankscope/core/internal";
import type { Interval } from "./walk.js";

/** Seconds from the run's first event. */
export interface TimeRange {
  readonly from: number;
  readonly to: number;
}

/** When things happen in a trace. It needs no index. */
export class TimeBase {
  readonly seconds: number;
  /** By rank. */
  readonly firstLocation: Int32Array;

  protected constructor(
    /** With nothing narrowed. */
    readonly run: Run,
    readonly communication: Communication,
  ) {
    this.seconds = this.toSeconds(communication.end);
    this.firstLocation = firstLocations(run.definitions);
  }

  static async of({ whole }: Run): Promise<TimeBase> {
    return new TimeBase(whole, await whole.get(COMMUNICATION));
  }

  /** From the first rank leaving MPI_Init to the last entering MPI_Finalize, or the whole run if it has neither. */
  workingRange(): TimeRange {
    const { calls, init, finalize, start, end } = this.communication;
    const times = (rows: Int32Array, column: typeof calls.enter): Float64Array =>
      Float64Array.from(
        rows.filter((row) => row >= 0),
        (row) => column.get(row),
      ).sort();
    const from = times(init, calls.leave).at(0) ?? start;
    const to = times(finalize, calls.enter).at(-1) ?? end;
    return to > from ? { from: this.toSeconds(from), to: this.toSeconds(to) } : { from: 0, to: this.seconds || 1 };
  }

  /** The ticks at which a rank's steps begin, and at which its last ends. A rank that has none goes by another's. */
  async stepsOf(rank: number): Promise<Float64Array | null> {
    const { boundaries = [] } = (this.run.has(STEPS) && (await this.run.get(STEPS))) || {};
    return boundaries[rank] ?? boundaries.find((times) => times !== null) ?? null;
  }

  toSeconds(ticks: number): number {
    return (ticks - this.communication.start) / this.run.ticksPerSecond;
  }

  toTicks(seconds: number): number {
    return this.communication.start + seconds * this.run.ticksPerSecond;
  }

  interval({ from, to }: TimeRange): Interval {
    return { from: this.toTicks(from), to: this.toTicks(to) };
  }

  /** A rank's thread or stream, or -1 if there is none such. */
  location(rank: number, thread: number): number {
    const location = this.firstLocation[rank] + thread;
    return location < this.firstLocation[rank + 1] ? location : -1;
  }
}
