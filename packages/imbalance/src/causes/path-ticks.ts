/** Ticks by call path, with a list of the call paths that have any. */
export class PathTicks {
  readonly ticks: Float64Array;
  readonly paths: Int32Array;
  count = 0;
  /** The ticks of waits, which are left out of `ticks`. */
  waited = 0;
  private readonly isListed: Uint8Array;

  constructor(size: number) {
    this.ticks = new Float64Array(size);
    this.paths = new Int32Array(size);
    this.isListed = new Uint8Array(size);
  }

  add(callPath: number, ticks: number): void {
    this.ticks[callPath] += ticks;
    if (this.isListed[callPath] === 1) return;
    this.isListed[callPath] = 1;
    this.paths[this.count++] = callPath;
  }

  clear(): void {
    for (let k = 0; k < this.count; k++) {
      this.ticks[this.paths[k]] = 0;
      this.isListed[this.paths[k]] = 0;
    }
    this.count = this.waited = 0;
  }
}

const SLOT_BITS = 10;
const MAX_PATHS = 32;

/** Remembers the ticks of recent intervals, each named by the calls at its two ends. */
export class IntervalCache {
  /** By slot. */
  private readonly from = new Int32Array(1 << SLOT_BITS);
  private readonly to = new Int32Array(1 << SLOT_BITS).fill(-1);
  private readonly count = new Int32Array(1 << SLOT_BITS);
  private readonly waited = new Float64Array(1 << SLOT_BITS);
  /** At slot × MAX_PATHS. */
  private readonly paths = new Int32Array(MAX_PATHS << SLOT_BITS);
  private readonly ticks = new Float64Array(MAX_PATHS << SLOT_BITS);

  keep({ count, paths, ticks, waited }: PathTicks, from: number, to: number): void {
    if (count > MAX_PATHS) return;
    const slot = slotOf(to);
    this.from[slot] = from;
    this.to[slot] = to;
    this.count[slot] = count;
    this.waited[slot] = waited;
    for (let k = 0, at = slot * MAX_PATHS; k < count; k++, at++) {
      this.paths[at] = paths[k];
      this.ticks[at] = ticks[paths[k]];
    }
  }

  /** Adds the interval to `into`, if it is known. */
  restore(into: PathTicks, from: number, to: number): boolean {
    const slot = slotOf(to);
    if (this.to[slot] !== to || this.from[slot] !== from) return false;
    const { paths, ticks } = this;
    for (let at = slot * MAX_PATHS, end = at + this.count[slot]; at < end; at++) into.add(paths[at], ticks[at]);
    into.waited += this.waited[slot];
    return true;
  }
}

const slotOf = (call: number): number => Math.imul(call, 0x9e3779b1) >>> (32 - SLOT_BITS);
