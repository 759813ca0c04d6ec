// Runs the kernel in ../../assembly/matching/collectives.ts.
import type { Communication, Communicator } from "@rankscope/core";
import { BLOCK_ROWS, communicatorSize, MATCHED_COLLECTIVES, type Operations } from "@rankscope/core/internal";
import { kernel } from "../kernel.generated.js";
import { runKernel } from "../kernels/table-kernel.js";

/**
 * As the kernel's `Stretch`: a rank's rows in the order in which their calls began. Only a rank that calls MPI on several
 * threads needs sorting.
 */
function stretchesOf({ collectives }: Operations, rank: number, firstLocation: Int32Array): number[] {
  const stretches: [rank: number, location: number, first: number, end: number][] = [];
  for (let location = firstLocation[rank]; location < firstLocation[rank + 1]; location++) {
    for (const block of collectives.blocksOf(location))
      stretches.push([rank, location, block, Math.min(block + BLOCK_ROWS, collectives.end[location])]);
  }
  if (stretches[0]?.[1] === stretches.at(-1)?.[1]) return stretches.flat();
  return stretches
    .flatMap(([, , first, end]) => Array.from({ length: end - first }, (_, at) => first + at))
    .sort((a, b) => collectives.enter.get(a) - collectives.enter.get(b) || a - b)
    .flatMap((row) => [rank, collectives.locationOf(row), row, row + 1]);
}

/** The rows of each instance, by location. `first` says where those of an instance begin. */
function membersOf(collectives: Communication["collectives"], first: Int32Array): Int32Array {
  const members = collectives.store.integers(first[first.length - 1]);
  const next = first.slice();
  const add = (block: number): void => {
    const instances = collectives.instance.page(block);
    for (let at = 0; at < instances.length; at++) if (instances[at] >= 0) members[next[instances[at]]++] = block + at;
  };
  for (const location of collectives.first.keys()) collectives.blocksOf(location).forEach(add);
  return members;
}

export function matchCollectives(
  operations: Operations,
  communicators: readonly Communicator[],
  firstLocation: Int32Array,
  measurementOff: Float64Array,
): Pick<Communication, "collectives" | "instances"> & { unmatched: number } {
  const collectives = operations.collectives.widen(MATCHED_COLLECTIVES);
  const stretches = [...measurementOff.keys()].flatMap((rank) => stretchesOf(operations, rank, firstLocation));
  const rowsOf = (rank: number): number =>
    collectives.end
      .slice(firstLocation[rank], firstLocation[rank + 1])
      .reduce((rows, end, at) => rows + end - collectives.first[firstLocation[rank] + at], 0);
  const inputs = {
    collectives,
    measurementOff,
    stretches: new Uint8Array(Int32Array.from(stretches).buffer),
    sizes: Int32Array.from(communicators, communicatorSize),
    communicatorCount: communicators.length,
    firstLocation,
    ranks: measurementOff.length,
    mostRows: measurementOff.reduce((most, _, rank) => Math.max(most, rowsOf(rank)), 0),
    locations: collectives.first.length,
  };
  const layouts = { instances: MATCHED_COLLECTIVES };
  return runKernel(kernel, { inputs, layouts }, (exports: { matchCollectives(): number }, outputs) => {
    const unmatched = exports.matchCollectives();
    collectives.fill(0, outputs.take("instances"));
    const first = outputs.integers("first");
    const members = membersOf(collectives, first);
    return { collectives, instances: { length: first.length - 1, first, members }, unmatched };
  });
}
