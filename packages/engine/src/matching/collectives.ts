import type { Communicator } from "@rankscope/core";
import type { Operations } from "@rankscope/core/internal";
import { BLOCK_ROWS, communicatorSize, type Instances, ROW_MASK } from "@rankscope/core/internal";
import { stretchesOf } from "./rank-order.js";

/** Counts each rank's collectives on each communicator, in the order in which it started them. */
class Counter {
  /** By communicator: the most that a rank started, and how many all did. */
  readonly most: Int32Array;
  readonly rows: Float64Array;
  private readonly counts: Int32Array;
  private readonly countedFor: Int32Array;

  constructor(private readonly sizes: Int32Array) {
    this.most = new Int32Array(sizes.length);
    this.rows = new Float64Array(sizes.length);
    this.counts = new Int32Array(sizes.length);
    this.countedFor = new Int32Array(sizes.length).fill(-1);
  }

  /** How many the rank started there before this one, or -1 if it has no partners. */
  next(rank: number, communicator: number): number {
    if (communicator < 0 || !(this.sizes[communicator] > 1)) return -1;
    if (this.countedFor[communicator] !== rank) this.counts[communicator] = 0;
    this.countedFor[communicator] = rank;
    const index = this.counts[communicator]++;
    if (index === this.most[communicator]) this.most[communicator]++;
    this.rows[communicator]++;
    return index;
  }
}

/** Joins each member's k-th collective on a communicator into one instance, and fills `collectives.instance`. */
export function matchCollectives(
  { calls, collectives }: Operations,
  communicators: readonly Communicator[],
  firstLocation: Int32Array,
  measurementOff: Float64Array,
): { instances: Instances; unmatched: number } {
  const sizes = Int32Array.from(communicators, communicatorSize);
  const eachStretch = (visit: (rank: number, start: number, end: number) => void): void => {
    for (let rank = 0; rank + 1 < firstLocation.length; rank++)
      for (const [start, end] of stretchesOf(collectives, calls, firstLocation[rank], firstLocation[rank + 1]))
        visit(rank, start, end);
  };
  const all = new Counter(sizes);
  eachStretch((rank, start, end) => {
    const communicator = collectives.communicator.page(start);
    for (let row = start; row < end; row++) all.next(rank, communicator[row & ROW_MASK]);
  });
  const base = new Int32Array(sizes.length + 1);
  for (const [communicator, count] of all.most.entries()) base[communicator + 1] = base[communicator] + count;

  const length = base[sizes.length];
  const present = new Int32Array(length);
  const operationOf = new Uint8Array(length);
  const counter = new Counter(sizes);
  eachStretch((rank, start, end) => {
    const communicators = collectives.communicator.page(start);
    const operation = collectives.operation.page(start);
    const hasGap = Number.isFinite(measurementOff[rank]);
    for (let row = start, at = start & ROW_MASK; row < end; row++, at++) {
      const communicator = communicators[at];
      const index = counter.next(rank, communicator);
      if (index < 0) continue;
      const instance = base[communicator] + index;
      collectives.instance.set(row, instance);
      if (present[instance] === 0) operationOf[instance] = operation[at];
      // After a gap in one member's records, its count no longer tells which instance it is in.
      const isDoubtful =
        hasGap &&
        all.rows[communicator] !== all.most[communicator] * sizes[communicator] &&
        collectives.begin.get(row) > measurementOff[rank];
      if (!isDoubtful && operationOf[instance] === operation[at]) present[instance]++;
    }
  });

  const first = new Int32Array(length + 1);
  for (const [communicator, size] of sizes.entries()) {
    for (let instance = base[communicator]; instance < base[communicator + 1]; instance++) {
      first[instance + 1] = first[instance] + (present[instance] === size ? size : 0);
    }
  }
  const members = collectives.store.integers(first[length]);
  const filled = first.slice(0, length);
  let unmatched = 0;
  const addMembers = (block: number): void => {
    const instances = collectives.instance.page(block);
    for (let at = 0, row = block; at < instances.length; at++, row++) {
      const instance = instances[at];
      if (instance >= 0 && filled[instance] < first[instance + 1]) members[filled[instance]++] = row;
      else if (instance >= 0 || collectives.completeCall.get(row) < 0) {
        collectives.instance.set(row, -1);
        unmatched++;
      }
    }
  };
  for (let block = 0; block < collectives.nextRow; block += BLOCK_ROWS) addMembers(block);
  return { instances: { length, first, members }, unmatched };
}
