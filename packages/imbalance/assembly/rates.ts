import { reportRate } from "./host";

const SHIFT: i32 = 6;
const ROWS: i32 = 1 << SHIFT;

/**
 * What each tick of a wait inherits from later waits. It is kept as the change from the location's next wait, so that
 * passing cost to a range of waits takes two steps. Only chunks that a backward pass has yet to reach take memory.
 */
export class Rates {
  private readonly chunks: StaticArray<StaticArray<f64> | null>;
  private readonly spare: StaticArray<f64>[] = [];
  /** By location: the sum of the changes so far. */
  private readonly sums: StaticArray<f64>;

  constructor(rows: i32, locations: i32) {
    this.chunks = new StaticArray<StaticArray<f64> | null>((rows >> SHIFT) + 1);
    this.sums = new StaticArray<f64>(locations);
  }

  /** Adds to the rate of a wait, and of all earlier ones of its location. */
  @inline add(row: i32, rate: f64): void {
    const known = this.chunks[row >> SHIFT];
    const chunk = known ? known : this.spare.length > 0 ? this.spare.pop() : new StaticArray<f64>(ROWS);
    this.chunks[row >> SHIFT] = chunk;
    chunk[row & (ROWS - 1)] += rate;
  }

  /** The rate of a wait. A location's waits must be taken latest first, down to one that `isLast`. */
  @inline take(location: i32, row: i32, isLast: bool): f64 {
    const chunk = this.chunks[row >> SHIFT];
    let rate = this.sums[location];
    if (chunk) {
      rate += chunk[row & (ROWS - 1)];
      chunk[row & (ROWS - 1)] = 0;
      if (isLast || (row & (ROWS - 1)) === 0) {
        this.spare.push(chunk);
        this.chunks[row >> SHIFT] = null;
      }
    }
    this.sums[location] = isLast ? 0 : rate;
    // Rounding leaves traces of rates that were added and taken away again.
    return rate > 1e-9 ? rate : 0;
  }

  /** Ends a location's waits here. Their rate goes to `row`, which is the one before them. */
  leave(location: i32, row: i32): void {
    this.add(row, this.sums[location]);
    this.sums[location] = 0;
  }

  /** Tells the host of the changes that no wait has taken, and forgets them. */
  report(ofThreads: bool): void {
    for (let index = 0; index < this.chunks.length; index++) {
      const chunk = this.chunks[index];
      if (!chunk) continue;
      for (let at = 0; at < ROWS; at++) if (chunk[at] !== 0) reportRate(ofThreads, (index << SHIFT) + at, chunk[at]);
      this.spare.push(chunk.fill(0));
      this.chunks[index] = null;
    }
  }
}
