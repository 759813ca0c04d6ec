import type { Communicator } from "@rankscope/core";
import type { Operations } from "@rankscope/core/internal";
import { communicatorSize, type Instances } from "@rankscope/core/internal";
import { stretchesOf } from "./rank-order.js";

/** Calls `visit` with each row that has partners, and how many its rank started on that communicator before it. */
function countOff(
  { calls, collectives }: Operations,
  sizes: Int32Array,
  firstLocation: Int32Array,
  visit: (row: number, communicator: number, index: number, rank: number) => void,
): void {
  const counts = new Int32Array(sizes.length);
  const countedFor = new Int32Array(sizes.length).fill(-1);
  for (let rank = 0; rank + 1 < firstLocation.length; rank++) {
    for (const [start, end] of stretchesOf(collectives, calls, firstLocation[rank], firstLocation[rank + 1])) {
      for (let row = start; row < end; row++) {
        const communicator = collectives.communicator.get(row);
        if (!(sizes[communicator] > 1)) continue;
        if (countedFor[communicator] !== rank) counts[communicator] = 0;
        countedFor[communicator] = rank;
        visit(row, communicator, counts[communicator]++, rank);
      }
    }
  }
}

/** Joins each member's k-th collective on a communicator into one instance, and fills `collectives.instance`. */
export function matchCollectives(
  operations: Operations,
  communicators: readonly Communicator[],
  firstLocation: Int32Array,
  measurementOff: Float64Array,
): { instances: Instances; unmatched: number } {
  const { collectives } = operations;
  const sizes = Int32Array.from(communicators, communicatorSize);
  const most = new Int32Array(sizes.length);
  const rows = new Float64Array(sizes.length);
  countOff(operations, sizes, firstLocation, (_, communicator, index) => {
    most[communicator] = Math.max(most[communicator], index + 1);
    rows[communicator]++;
  });
  const base = new Int32Array(sizes.length + 1);
  for (const [communicator, count] of most.entries()) base[communicator + 1] = base[communicator] + count;

  const length = base[sizes.length];
  const present = new Int32Array(length);
  const operation = new Uint8Array(length);
  countOff(operations, sizes, firstLocation, (row, communicator, index, rank) => {
    const instance = base[communicator] + index;
    collectives.instance.set(row, instance);
    if (present[instance] === 0) operation[instance] = collectives.operation.get(row);
    // After a gap in one member's records, its count no longer tells which instance it is in.
    const isUneven = rows[communicator] !== most[communicator] * sizes[communicator];
    const isDoubtful = isUneven && collectives.begin.get(row) > measurementOff[rank];
    if (!isDoubtful && operation[instance] === collectives.operation.get(row)) present[instance]++;
  });

  const first = new Int32Array(length + 1);
  for (const [communicator, size] of sizes.entries()) {
    for (let instance = base[communicator]; instance < base[communicator + 1]; instance++) {
      first[instance + 1] = first[instance] + (present[instance] === size ? size : 0);
    }
  }
  const members = new Int32Array(first[length]);
  const filled = first.slice(0, length);
  let unmatched = 0;
  for (let location = 0; location < collectives.first.length; location++) {
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const instance = collectives.instance.get(row);
      if (instance >= 0 && filled[instance] < first[instance + 1]) members[filled[instance]++] = row;
      else if (instance >= 0 || collectives.completeCall.get(row) < 0) {
        collectives.instance.set(row, -1);
        unmatched++;
      }
    }
  }
  return { instances: { length, first, members }, unmatched };
}
