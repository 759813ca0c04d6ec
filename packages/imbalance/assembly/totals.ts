// Ticks by call path, of which any number of earlier versions can be kept. A version is a tree that shares what did
// not change, so keeping or comparing one costs only as much as the call paths that ran meanwhile.

const BITS: i32 = 4;
const WIDTH: i32 = 1 << BITS;
const MASK: i32 = WIDTH - 1;
const HEADER_BYTES: i32 = 8;
const NODE_BYTES: i32 = HEADER_BYTES + 8 * WIDTH;

/** WIDTH values follow it: ticks in a leaf, and children in a branch. */
@unmanaged
export class Totals {
  references: i32;
  private nextFree: Totals | null;

  /** The levels of branches above the leaves. */
  static height: i32 = 0;
  private static firstFree: Totals | null = null;

  /** The version in which all is 0. The caller's reference to it keeps it so. */
  static zero(callPaths: i32): Totals {
    let node = Totals.allocate();
    memory.fill(node.slot(0), 0, 8 * WIDTH);
    for (; i64(WIDTH) << (BITS * Totals.height) < callPaths; Totals.height++) {
      const child = node;
      node = Totals.allocate();
      for (let at = 0; at < WIDTH; at++) store<Totals>(node.slot(at), child);
      child.references = WIDTH;
    }
    return node;
  }

  @inline keep(): Totals {
    this.references++;
    return this;
  }

  @inline release(level: i32): void {
    if (--this.references === 0) this.free(level);
  }

  private free(level: i32): void {
    if (level > 0) for (let at = 0; at < WIDTH; at++) this.child(at).release(level - 1);
    this.nextFree = Totals.firstFree;
    Totals.firstFree = this;
  }

  /** This node, or a copy of it if another version shares it. */
  @inline own(level: i32): Totals {
    return this.references === 1 ? this : this.copy(level);
  }

  /** For a version that nothing shares. */
  @inline add(callPath: i32, ticks: f64): void {
    let node: Totals = this;
    for (let level = Totals.height; level > 0; level--) {
      const slot = node.slot((callPath >> (level * BITS)) & MASK);
      node = load<Totals>(slot).own(level - 1);
      store<Totals>(slot, node);
    }
    const slot = node.slot(callPath & MASK);
    store<f64>(slot, load<f64>(slot) + ticks);
  }

  @inline of(callPath: i32): f64 {
    let node: Totals = this;
    for (let level = Totals.height; level > 0; level--) node = node.child((callPath >> (level * BITS)) & MASK);
    return load<f64>(node.slot(callPath & MASK));
  }

  /** Lists each call path that has gained since an earlier version. */
  listGains(earlier: Totals, into: Gains, level: i32, block: i32): void {
    for (let at = 0; at < WIDTH; at++) {
      if (level === 0) into.offer((block << BITS) + at, load<f64>(this.slot(at)) - load<f64>(earlier.slot(at)));
      else if (this.child(at) !== earlier.child(at))
        this.child(at).listGains(earlier.child(at), into, level - 1, (block << BITS) + at);
    }
  }

  @inline private slot(at: i32): usize {
    return changetype<usize>(this) + HEADER_BYTES + (at << 3);
  }

  @inline private child(at: i32): Totals {
    return load<Totals>(this.slot(at));
  }

  private copy(level: i32): Totals {
    const copy = Totals.allocate();
    for (let at = 0; at < WIDTH; at++) store<u64>(copy.slot(at), load<u64>(this.slot(at)));
    if (level > 0) for (let at = 0; at < WIDTH; at++) this.child(at).references++;
    this.references--;
    return copy;
  }

  private static allocate(): Totals {
    const free = Totals.firstFree;
    if (free) Totals.firstFree = free.nextFree;
    const node = free ? free : changetype<Totals>(heap.alloc(NODE_BYTES));
    node.references = 1;
    return node;
  }
}

/** Some call paths, each with its ticks. */
export class Gains {
  length: i32 = 0;
  readonly callPaths: StaticArray<i32>;
  readonly ticks: StaticArray<f64>;

  constructor(callPaths: i32) {
    this.callPaths = new StaticArray<i32>(callPaths + 1);
    this.ticks = new StaticArray<f64>(callPaths + 1);
  }

  /** Adds a call path that is not listed yet, unless it has no ticks. */
  @inline offer(callPath: i32, ticks: f64): void {
    this.callPaths[this.length] = callPath;
    this.ticks[this.length] = ticks;
    this.length += i32(ticks !== 0);
  }

  add(callPath: i32, ticks: f64): void {
    let at = 0;
    while (at < this.length && this.callPaths[at] !== callPath) at++;
    if (at < this.length) this.ticks[at] += ticks;
    else this.offer(callPath, ticks);
  }
}
