import type { Track } from "./track.js";
import { type Interval, type TrackVisitor, walk } from "./walk.js";

/** The columns of a picture. */
export interface Grid extends Interval {
  readonly columns: number;
  /** Over how many columns spans may be averaged, if none of them is long enough to dominate one. */
  readonly blur: number;
}

/** Shares a track's time out among the columns of a picture. Positions and weights are in columns. */
abstract class ColumnVisitor implements TrackVisitor {
  private readonly from: number;
  private readonly scale: number;
  protected readonly columns: number;

  constructor(
    private readonly track: Track,
    private readonly grid: Grid,
  ) {
    this.from = grid.from;
    this.columns = grid.columns;
    this.scale = grid.columns / (grid.to - grid.from);
  }

  addLocation(location: number): void {
    walk(this.track, location, this.grid, this.grid.blur / this.scale, this);
  }

  spans(time: Float64Array, state: Int32Array, first: number, last: number, end: number): void {
    const { from, scale, columns } = this;
    let left = Math.max(0, (time[first] - from) * scale);
    for (let at = first; at <= last && left < columns; at++) {
      const right = Math.min(columns, ((at < last ? time[at + 1] : end) - from) * scale);
      if (right <= left) continue;
      this.add(state[at], left, right, 1);
      left = right;
    }
  }

  /** Where a node lies across columns, each gets its share of every state. */
  node(start: number, end: number, firstSum: number, endSum: number, longest: number): boolean {
    const { sums } = this.track;
    const left = (start - this.from) * this.scale;
    const right = Math.min(this.columns, (end - this.from) * this.scale);
    if (right - left > 1 && longest * this.scale > 0.5) return false;
    for (let row = firstSum; row < endSum && right > left; row++) {
      this.add(sums.state.get(row), left, right, sums.ticks.get(row) / (end - start));
    }
    return true;
  }

  protected abstract add(state: number, left: number, right: number, density: number): void;
}

/** Adds up how much of each column is spent in some states. */
export class Coverage extends ColumnVisitor {
  private readonly covered: Float64Array;

  constructor(
    track: Track,
    grid: Grid,
    /** 1 for each state that counts. */
    private readonly counts: Uint8Array,
  ) {
    super(track, grid);
    this.covered = new Float64Array(grid.columns);
  }

  /** By column, summed over the locations that were added. */
  get sums(): Float64Array {
    return this.covered;
  }

  /** Each column's mean over the locations that were added, in whole `steps`. Then starts anew. */
  take(locations: number, steps: number): Int32Array {
    const levels = new Int32Array(this.columns);
    for (let column = 0; column < levels.length; column++) {
      levels[column] = Math.min(steps, Math.round((this.covered[column] * steps) / locations));
    }
    this.covered.fill(0);
    return levels;
  }

  protected add(state: number, left: number, right: number, density: number): void {
    if (this.counts[state] === 0) return;
    for (let column = left | 0, at = left; at < right; at = ++column) {
      this.covered[column] += (Math.min(right, column + 1) - at) * density;
    }
  }
}

/** Keys whose weights are held at once. Past it they start anew, and only each column's leader is remembered. */
const MAX_SLOTS = 1024;
/** The rest lets a key win a column that holds hardly anything else. */
const DISCOUNTED = 0.9;

/** Finds the key that has the most time in each column. */
export class Dominance extends ColumnVisitor {
  /** Slot by slot, a weight for each column. */
  private readonly weights: Float32Array;
  private readonly best: Float32Array;
  private winners: Int32Array;
  /** By key, its slot's place in `weights` plus 1, or 0. */
  private readonly places: Int32Array;
  private keys: number[] = [];
  /** By state. */
  keyOf: Int32Array = new Int32Array(0);
  /** Time by column that does not count for some keys, because the picture shows it in another way. */
  discount: { readonly keys: Uint8Array; readonly columns: Float64Array } | null = null;

  constructor(
    track: Track,
    grid: Grid,
    /** By key: how much its time counts. Key 0 is "nothing". */
    private readonly emphasis: Float64Array,
  ) {
    super(track, grid);
    const { columns } = grid;
    this.weights = new Float32Array(Math.min(MAX_SLOTS, emphasis.length) * columns);
    this.best = new Float32Array(columns).fill(Number.NEGATIVE_INFINITY);
    this.winners = new Int32Array(columns);
    this.places = new Int32Array(emphasis.length);
  }

  /** Each column's key over the locations that were added. Then starts anew. */
  take(): Int32Array {
    const { winners } = this;
    this.winners = new Int32Array(this.columns);
    this.best.fill(Number.NEGATIVE_INFINITY);
    this.clearSlots();
    return winners;
  }

  protected add(state: number, left: number, right: number, density: number): void {
    const key = this.keyOf[state];
    const place = (this.places[key] || this.addSlot(key)) - 1;
    const factor = density * this.emphasis[key];
    const { weights, best, winners } = this;
    for (let column = left | 0, at = left; at < right; at = ++column) {
      const weight = weights[place + column] + (Math.min(right, column + 1) - at) * factor;
      weights[place + column] = weight;
      if (weight <= best[column]) continue;
      best[column] = weight;
      winners[column] = key;
    }
  }

  private addSlot(key: number): number {
    if (this.keys.length === MAX_SLOTS) this.clearSlots();
    this.places[key] = this.keys.length * this.columns + 1;
    this.keys.push(key);
    const { discount, weights } = this;
    if (discount?.keys[key]) {
      const place = this.places[key] - 1;
      for (let column = 0; column < this.columns; column++)
        weights[place + column] = -DISCOUNTED * discount.columns[column];
    }
    return this.places[key];
  }

  private clearSlots(): void {
    this.weights.fill(0, 0, this.keys.length * this.columns);
    for (const key of this.keys) this.places[key] = 0;
    this.keys = [];
  }
}
