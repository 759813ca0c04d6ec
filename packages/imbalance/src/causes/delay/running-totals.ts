import { grown } from "@rankscope/core";
import type { PathTicks } from "./path-ticks.js";

const BITS = 4;
const WIDTH = 1 << BITS;
const MASK = WIDTH - 1;
/** The version in which every total is 0. It is node 0 on each level, and is never written to or freed. */
export const ZERO = 0;

/** Nodes of WIDTH values each, with a count of what refers to them. */
class Pool<Values extends Float64Array | Int32Array> {
  references = new Int32Array(64);
  private readonly free: number[] = [];
  private length = 1;

  constructor(public values: Values) {}

  copy(node: number): number {
    const copy = this.free.pop() ?? this.append();
    const { values } = this;
    for (let from = node << BITS, to = copy << BITS, end = to + WIDTH; to < end; ) values[to++] = values[from++];
    this.references[copy] = 1;
    this.references[node]--;
    return copy;
  }

  /** Drops a reference, and says whether that was the last. */
  drop(node: number): boolean {
    if (node === ZERO || --this.references[node] > 0) return false;
    this.free.push(node);
    return true;
  }

  private append(): number {
    this.references = grown(this.references, this.length + 1);
    this.values = grown(this.values, (this.length + 1) << BITS);
    return this.length++;
  }
}

/**
 * Each location's ticks by call path so far, of which any number of earlier versions can be kept. A version is a tree
 * that shares what did not change, so keeping or comparing one costs only as much as the call paths that ran meanwhile.
 */
export class RunningTotals {
  /** By location: its present version. */
  readonly versions: Int32Array;
  private readonly leaves = new Pool(new Float64Array(64 * WIDTH));
  private readonly branches = new Pool(new Int32Array(64 * WIDTH));
  /** The levels of branches above the leaves. */
  private readonly height: number;
  /** The selected location, the leaf of it that was written to last, and where that lies. */
  private location = 0;
  private block = -1;
  private place = 0;

  constructor(
    locations: number,
    private readonly callPaths: number,
  ) {
    this.versions = new Int32Array(locations);
    let height = 0;
    while (WIDTH ** (height + 1) < callPaths) height++;
    this.height = height;
  }

  /** Says whose totals `add` changes. It must be called again after `keep`. */
  select(location: number): void {
    this.location = location;
    this.block = -1;
  }

  add(path: number, ticks: number): void {
    if (path >> BITS !== this.block) this.enter(path);
    this.leaves.values[this.place + (path & MASK)] += ticks;
  }

  /** The location's present version, which stays as it is until it is released. */
  keep(location: number): number {
    const version = this.versions[location];
    if (this.height === 0) this.leaves.references[version]++;
    else this.branches.references[version]++;
    return version;
  }

  release(version: number, level = this.height): void {
    if (level === 0) this.leaves.drop(version);
    else if (this.branches.drop(version)) {
      for (let at = 0; at < WIDTH; at++) this.release(this.branches.values[(version << BITS) + at], level - 1);
    }
  }

  /** What a call path gained from one version to another. */
  gain(path: number, from: number, to: number): number {
    let early = from;
    let late = to;
    for (let level = this.height; level > 0; level--) {
      const at = (path >> (level * BITS)) & MASK;
      early = this.branches.values[(early << BITS) + at];
      late = this.branches.values[(late << BITS) + at];
    }
    const { values } = this.leaves;
    return values[(late << BITS) + (path & MASK)] - values[(early << BITS) + (path & MASK)];
  }

  /** Adds the gains of all call paths. */
  addGains(into: PathTicks, from: number, to: number, level = this.height, block = 0): void {
    if (from === to) return;
    const first = block << BITS;
    if (level > 0) {
      const { values } = this.branches;
      for (let at = 0; at < WIDTH; at++)
        this.addGains(into, values[(from << BITS) + at], values[(to << BITS) + at], level - 1, first + at);
      return;
    }
    const { values } = this.leaves;
    for (let at = 0, end = Math.min(WIDTH, this.callPaths - first); at < end; at++) {
      const gain = values[(to << BITS) + at] - values[(from << BITS) + at];
      if (gain !== 0) into.add(first + at, gain);
    }
  }

  /** Goes to the leaf of a call path, and copies each node on the way that another version shares. */
  private enter(path: number): void {
    const { location } = this;
    let node = this.own(this.versions[location], this.height);
    this.versions[location] = node;
    for (let level = this.height; level > 0; level--) {
      const place = (node << BITS) + ((path >> (level * BITS)) & MASK);
      node = this.own(this.branches.values[place], level - 1);
      this.branches.values[place] = node;
    }
    this.block = path >> BITS;
    this.place = node << BITS;
  }

  private own(node: number, level: number): number {
    if (level === 0) return node !== ZERO && this.leaves.references[node] === 1 ? node : this.leaves.copy(node);
    if (node !== ZERO && this.branches.references[node] === 1) return node;
    const copy = this.branches.copy(node);
    const { references } = level === 1 ? this.leaves : this.branches;
    for (let at = 0; at < WIDTH; at++) references[this.branches.values[(copy << BITS) + at]]++;
    return copy;
  }
}
