import { List, Values } from "../../../engine/assembly/values";

/** The kinds of the item that ends a location's last leg, and any other. */
export const DONE: i32 = 8;
export const PACED: i32 = 9;
const CALLS_AHEAD: i32 = 128;

/** A row of the dependence table, as it applies to one replay. */
@unmanaged
export class Item {
  call: i32;
  kind: i32;
  on: i32;

  @inline plus(items: i32): Item {
    return changetype<Item>(changetype<usize>(this) + items * offsetof<Item>());
  }
}

@unmanaged
export class Location {
  /** All its waiting so far, and the time at which the present call's waiting ends. */
  waited: f64 = 0;
  time: f64 = 0;
  /** The last call that has begun, and the ring's first call and the end of its calls. */
  reached: i32;
  oldest: i32;
  paced: i32;
  /** A ring with the times of its present leg of calls and of the one before. A call is at `call & ringMask`. */
  readonly times: Values<f64>;
  readonly ringMask: i32;
  item: Item;
  /** The call up to which its times and items have been read ahead, and what that gave. */
  fetched: i32 = -1;
  touched: i32 = 0;
  /** The call that it last found not to have begun. */
  retried: i32 = -1;
  /** The next location in the queue, or else the next that waits for the same join. */
  next: Location | null = null;
  /** Those that wait for one of its calls form a skew heap, earliest call first. */
  private waiters: Location | null = null;
  private left: Location | null = null;
  private right: Location | null = null;
  private awaited: i32 = 0;

  // Where the pacer is.
  readonly items: List<Item>;
  row: i32 = 0;
  endRow: i32 = 0;
  gap: i32 = 0;
  endGap: i32 = 0;
  /** The own time of an exchange's deferred calls, which its last call spends once it has waited. */
  owed: f64 = 0;
  /** When the first and the last poll of its present spin began, or NaN. */
  spinStart: f64 = Number.NaN;
  lastPoll: f64 = 0;

  constructor(
    readonly id: i32,
    firstCall: i32,
    readonly endCall: i32,
    /** From a recorded time to the one without waiting. */
    public offset: f64,
    leg: i32,
  ) {
    const calls = endCall - firstCall;
    const items = new List<Item>();
    const first = items.push();
    first.call = firstCall;
    first.kind = PACED;
    this.reached = firstCall - 1;
    this.oldest = firstCall;
    this.paced = firstCall;
    this.times = calls > leg ? Values.of<f64>(2 * leg) : Values.of<f64>(calls).from(-(firstCall & leg));
    this.ringMask = 2 * leg - 1;
    this.items = items;
    this.item = first;
  }

  /** They were written long ago. Touched together, many reads wait for the memory at once. */
  fetchAhead(): void {
    let touched = 0;
    const last = this.items[this.items.length - 1];
    for (let ahead = 0; ahead < CALLS_AHEAD; ahead += 8) {
      touched += load<i32>(
        changetype<usize>(this.times.from(min(this.reached + 1 + ahead, this.paced - 1) & this.ringMask)),
      );
      touched += load<i32>(min(changetype<usize>(this.item) + 8 * ahead, changetype<usize>(last)));
    }
    this.touched = touched;
    this.fetched = min(this.reached + CALLS_AHEAD - 8, this.paced - 1);
  }

  /** Drops the items that are done, and returns how many are left. */
  keepOpenItems(): i32 {
    const items = this.items;
    const bytes = changetype<usize>(items[items.length - 1]) - changetype<usize>(this.item);
    memory.copy(changetype<usize>(items.all), changetype<usize>(this.item), bytes);
    items.length = i32(bytes / offsetof<Item>());
    return items.length;
  }

  addWaiter(waiter: Location, call: i32): void {
    waiter.awaited = call;
    waiter.left = null;
    waiter.right = null;
    this.waiters = Location.merge(this.waiters, waiter);
  }

  /** Removes one that waits for a call that has begun. */
  @inline takeWaiter(): Location | null {
    const first = this.waiters;
    if (!first || first.awaited > this.reached) return null;
    this.waiters = Location.merge(first.left, first.right);
    return first;
  }

  forgetWaiters(): void {
    this.waiters = null;
  }

  private static merge(one: Location | null, other: Location | null): Location | null {
    if (!one) return other;
    if (!other) return one;
    const root: Location = one.awaited <= other.awaited ? one : other;
    let node = root;
    for (let rest: Location | null = root === one ? other : one; rest; ) {
      const next = node.right;
      node.right = node.left;
      if (next && next.awaited <= rest.awaited) {
        node.left = next;
        node = next;
      } else {
        node.left = rest;
        node = rest;
        rest = next;
      }
    }
    return root;
  }
}
