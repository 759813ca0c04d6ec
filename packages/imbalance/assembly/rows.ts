// The rows that the host writes, byte for byte as in src/causes/delay/feeds.ts.
import { feed } from "./host";

export enum Table {
  Calls = 0,
  Segments = 1,
  Waits = 2,
  Collectives = 3,
  TeamSyncs = 4,
}

@unmanaged
export class Call {
  enter: f64;
  leave: f64;
  callPath: i32;
  /** The call path that has the rest of the gap before it. */
  caller: i32;
}

@unmanaged
export class Segment {
  ticks: f64;
  call: i32;
  callPath: i32;
}

@unmanaged
export class Wait {
  start: f64;
  ticks: f64;
  /** The ticks that are reported. */
  selected: f64;
  /** Its end, or the entry into its cause if that is later. */
  due: f64;
  call: i32;
  cause: i32;
  /** The cause's location. */
  other: i32;
  pattern: u16;
  flags: u16;
  callPath: i32;
  caller: i32;
}

export enum WaitFlag {
  Message = 1,
  Thread = 2,
  /** It synchronises its two locations, and nothing else says so. */
  Pairs = 4,
}

/** A member's part in a collective, or in a meeting of threads. */
@unmanaged
export class Sync {
  completion: f64;
  lastArrival: f64;
  call: i32;
  /** -1 if it synchronises nobody. */
  instance: i32;
  /** -1 for a collective of all ranks. */
  communicator: i32;
  unused: i32;
}

/** One location's rows of a table, of which the two chunks that were read last are at hand. */
export class Window<Row> {
  private even: i32 = -1;
  private odd: i32 = -1;
  private readonly rows: usize;

  constructor(
    private readonly table: Table,
    private readonly location: i32,
    readonly first: i32,
    readonly end: i32,
    /** The row at which the sweep starts. */
    readonly start: i32,
    /** A chunk has 2 to the power of this many rows. */
    private readonly shift: i32,
  ) {
    this.rows = heap.alloc(min(2 << shift, end - first) * offsetof<Row>());
  }

  /** Valid until a row two chunks away is asked for. */
  @inline at(row: i32): Row {
    const chunk = row >> this.shift;
    if (chunk !== this.even && chunk !== this.odd) this.load(chunk);
    return changetype<Row>(this.placeOf(row));
  }

  @inline private placeOf(row: i32): usize {
    return this.rows + (row & ((2 << this.shift) - 1)) * offsetof<Row>();
  }

  private load(chunk: i32): void {
    if (chunk & 1) this.odd = chunk;
    else this.even = chunk;
    feed(this.table, this.location, chunk << this.shift, this.placeOf(chunk << this.shift));
  }
}
