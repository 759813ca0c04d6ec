import { grown } from "../store/grown.js";
import { type CallTree, ROOT } from "./call-tree.js";

/** One measured quantity, with a value for each row of its `ProfileTable`. */
export interface ProfileValues {
  readonly inclusive: Float64Array;
  readonly exclusive: Float64Array;
}

/** Sparse rows, sorted by location: those of location l run from `first[l]` up to `first[l + 1]`. */
export interface ProfileTable {
  readonly first: Int32Array;
  /** A call path or a region. */
  readonly id: Int32Array;
  readonly calls: Float64Array;
  /** Null when the run measured no time. */
  readonly seconds: ProfileValues | null;
  /** One for each of the run's counters. */
  readonly counters: readonly ProfileValues[];
}

export interface Profile {
  /** A location's row for ROOT holds its whole time, and as exclusive time what it spent in no region. */
  readonly callPaths: ProfileTable;
  /** A recursive region's inclusive values count its outermost instances only. */
  readonly regions: ProfileTable;
}

/** Appends the rows of a `ProfileTable`, one location after the other. Quantity 0 is time, and the counters follow. */
export class ProfileTableBuilder {
  private readonly first = [0];
  private length = 0;
  private id = new Int32Array(256);
  private calls = new Float64Array(256);
  private inclusive: Float64Array[];
  private exclusive: Float64Array[];

  constructor(counters: number) {
    this.inclusive = Array.from({ length: 1 + counters }, () => new Float64Array(256));
    this.exclusive = Array.from({ length: 1 + counters }, () => new Float64Array(256));
  }

  /** Adds a row of zeros and returns its index. */
  addRow(id: number): number {
    const row = this.length++;
    if (row === this.id.length) {
      this.id = grown(this.id, row + 1);
      this.calls = grown(this.calls, row + 1);
      this.inclusive = this.inclusive.map((column) => grown(column, row + 1));
      this.exclusive = this.exclusive.map((column) => grown(column, row + 1));
    }
    this.id[row] = id;
    return row;
  }

  addCalls(row: number, calls: number): void {
    this.calls[row] += calls;
  }

  addValue(row: number, quantity: number, inclusive: number, exclusive: number): void {
    this.inclusive[quantity][row] += inclusive;
    this.exclusive[quantity][row] += exclusive;
  }

  endLocation(): void {
    this.first.push(this.length);
  }

  finish(hasTime = true): ProfileTable {
    const { length } = this;
    const [seconds, ...counters] = this.inclusive.map((inclusive, quantity) => ({
      inclusive: inclusive.subarray(0, length),
      exclusive: this.exclusive[quantity].subarray(0, length),
    }));
    return {
      first: Int32Array.from(this.first),
      id: this.id.subarray(0, length),
      calls: this.calls.subarray(0, length),
      seconds: hasTime ? seconds : null,
      counters,
    };
  }
}

/** 1 for each call path whose region is already on its stack. */
function recursiveCallPaths(tree: CallTree): Uint8Array {
  const recursive = new Uint8Array(tree.length);
  const seen = new Set<number>();
  for (let node = 1; node < tree.length; node++) {
    const region = tree.region[node];
    let above = seen.has(region) ? tree.parent[node] : ROOT;
    while (above !== ROOT && tree.region[above] !== region) above = tree.parent[above];
    recursive[node] = Number(above !== ROOT);
    seen.add(region);
  }
  return recursive;
}

/**
 * Builds a profile from exclusive values on a finished call tree, one location after the other.
 * An ancestor that a location was not given, as above a worker thread's parallel region, gets a call path row
 * but adds nothing to its region.
 */
export class ProfileBuilder {
  private readonly callPaths: ProfileTableBuilder;
  private readonly regions: ProfileTableBuilder;
  private readonly recursive: Uint8Array;
  /** By call path: 0 unseen on this location, 1 an ancestor only, 2 given. */
  private readonly state: Uint8Array;
  private readonly calls: Float64Array;
  private readonly exclusive: Float64Array[];
  private readonly below: Float64Array[];
  private present: number[] = [];

  constructor(
    private readonly tree: CallTree,
    counters: number,
  ) {
    this.callPaths = new ProfileTableBuilder(counters);
    this.regions = new ProfileTableBuilder(counters);
    this.recursive = recursiveCallPaths(tree);
    this.state = new Uint8Array(tree.length);
    this.calls = new Float64Array(tree.length);
    this.exclusive = Array.from({ length: 1 + counters }, () => new Float64Array(tree.length));
    this.below = Array.from({ length: 1 + counters }, () => new Float64Array(tree.length));
  }

  /** `exclusive` holds seconds, then each counter's value. */
  add(callPath: number, calls: number, exclusive: ArrayLike<number>): void {
    for (let node = callPath; node >= 0 && this.state[node] === 0; node = this.tree.parent[node]) {
      this.state[node] = 1;
      this.present.push(node);
    }
    this.state[callPath] = 2;
    this.calls[callPath] += calls;
    for (let quantity = 0; quantity < exclusive.length; quantity++) {
      this.exclusive[quantity][callPath] += exclusive[quantity];
    }
  }

  endLocation(): void {
    const { tree, callPaths, regions, state, calls } = this;
    const regionRows = new Map<number, number>();
    // Children first, so that what lies below a call path is complete when it is written.
    for (const node of this.present.sort((a, b) => b - a)) {
      const row = callPaths.addRow(node);
      callPaths.addCalls(row, calls[node]);
      let regionRow = -1;
      if (node !== ROOT && state[node] === 2) {
        regionRow = regionRows.get(tree.region[node]) ?? regions.addRow(tree.region[node]);
        regionRows.set(tree.region[node], regionRow);
        regions.addCalls(regionRow, calls[node]);
      }
      const isNested = this.recursive[node] === 1 && this.isGivenAbove(node);
      for (let quantity = 0; quantity < this.exclusive.length; quantity++) {
        const exclusive = this.exclusive[quantity][node];
        const inclusive = exclusive + this.below[quantity][node];
        callPaths.addValue(row, quantity, inclusive, exclusive);
        if (regionRow >= 0) regions.addValue(regionRow, quantity, isNested ? 0 : inclusive, exclusive);
        if (node !== ROOT) this.below[quantity][tree.parent[node]] += inclusive;
        this.exclusive[quantity][node] = this.below[quantity][node] = 0;
      }
      state[node] = calls[node] = 0;
    }
    this.present = [];
    callPaths.endLocation();
    regions.endLocation();
  }

  finish(hasTime = true): Profile {
    return { callPaths: this.callPaths.finish(hasTime), regions: this.regions.finish(hasTime) };
  }

  private isGivenAbove(node: number): boolean {
    const { parent, region } = this.tree;
    for (let above = parent[node]; above !== ROOT; above = parent[above]) {
      if (region[above] === region[node] && this.state[above] === 2) return true;
    }
    return false;
  }
}
