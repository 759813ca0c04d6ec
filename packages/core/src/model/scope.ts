/** Which part of a run is reported. Matching and replay always see all of it. */
export interface Selection {
  /** Seconds from the first event. */
  readonly from?: number;
  readonly to?: number;
  readonly ranks?: readonly number[];
  /** A region's name: only time with it on the stack. */
  readonly within?: string;
  /** The first and last iteration, counted from 1. */
  readonly steps?: readonly [first: number, last: number];
}

/** A selection, worked out for one run. */
export class Scope {
  /** How many ranks are selected. */
  readonly rankCount: number;
  readonly isWhole: boolean;

  constructor(
    /** 1 for each selected rank. */
    readonly ranks: Uint8Array,
    /** Each rank's window, in ticks. Null if time is not narrowed. */
    readonly window: { readonly from: Float64Array; readonly to: Float64Array } | null,
    /** 1 for each selected call path. Null if all are. */
    readonly callPaths: Uint8Array | null,
  ) {
    this.rankCount = ranks.reduce((count, selected) => count + selected, 0);
    this.isWhole = !window && !callPaths && this.rankCount === ranks.length;
  }

  /** One that has come from another thread has lost its methods. */
  static revived({ ranks, window, callPaths }: Scope): Scope {
    return new Scope(ranks, window, callPaths);
  }

  /** How much of an interval is selected, in ticks. */
  clip(rank: number, callPath: number, start: number, end: number): number {
    if (this.ranks[rank] === 0 || this.callPaths?.[callPath] === 0) return 0;
    if (!this.window) return end - start;
    return Math.max(0, Math.min(end, this.window.to[rank]) - Math.max(start, this.window.from[rank]));
  }

  /** Whether an instant is selected. */
  holds(rank: number, callPath: number, time: number): boolean {
    if (this.ranks[rank] === 0 || this.callPaths?.[callPath] === 0) return false;
    return !this.window || (time >= this.window.from[rank] && time < this.window.to[rank]);
  }
}
