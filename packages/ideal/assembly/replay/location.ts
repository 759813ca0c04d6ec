import { RING_CALLS } from "../../src/replay/sizes";

/** A row of the graph, as src/replay/agenda.ts writes it. */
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
  item: Item;
  endItem: Item;
  /** The call that it last found not to have begun. */
  retried: i32 = -1;
  /** The next location in the queue, or else the next that waits for the same join. */
  next: Location | null = null;
  /** Those that wait for one of its calls form a skew heap, earliest call first. */
  private waiters: Location | null = null;
  private left: Location | null = null;
  private right: Location | null = null;
  private awaited: i32 = 0;

  constructor(
    readonly id: i32,
    firstCall: i32,
    readonly endCall: i32,
    private readonly ring: usize,
    readonly items: Item,
  ) {
    this.reached = firstCall - 1;
    this.oldest = firstCall;
    this.paced = firstCall;
    this.item = items;
    this.endItem = items;
  }

  /** Where the time of one of its latest calls lies. */
  @inline placeOf(call: i32): usize {
    return this.ring + ((call & (RING_CALLS - 1)) << 3);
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
