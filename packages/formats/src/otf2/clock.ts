export interface ClockOffset {
  readonly time: bigint;
  readonly offset: bigint;
}

/** Turns one location's timestamps into ticks since the trace's origin, with its clock offsets interpolated. */
export class LocationClock {
  /** The raw timestamp that is tick 0 before drift. */
  readonly origin: bigint;
  private readonly times: number[] = [];
  private readonly shifts: number[] = [];
  private interval = 0;

  constructor(traceOrigin: bigint, given: readonly ClockOffset[]) {
    // As in the OTF2 library, a single offset corrects nothing.
    const rising = given.filter(({ time }, k) => k === 0 || time > given[k - 1].time);
    const offsets = rising.length > 1 ? rising : [];
    const first = offsets[0]?.offset ?? 0n;
    this.origin = traceOrigin - first;
    if (offsets.every(({ offset }) => offset === first)) return;
    this.times = offsets.map(({ time }) => this.ticksOf(time));
    this.shifts = offsets.map(({ offset }) => Number(offset - first));
  }

  ticksOf(timestamp: bigint): number {
    return Number(timestamp - this.origin);
  }

  /** Adds the drift to consecutive times. The first and last interval are extended outwards. */
  correct(time: Float64Array, length: number): void {
    const { times, shifts } = this;
    for (let at = 0; at < length && times.length > 0; ) {
      const k = this.interval;
      const [begin, shift] = [times[k], shifts[k]];
      const slope = (shifts[k + 1] - shift) / (times[k + 1] - begin) || 0;
      const end = k + 2 < times.length ? times[k + 1] : Number.POSITIVE_INFINITY;
      for (; at < length && !(time[at] > end); at++) time[at] += shift + Math.round(slope * (time[at] - begin));
      if (at < length) this.interval++;
    }
  }
}
