// Runs the kernel in ../../assembly/matching/collectives.ts.
import type { Communication, Communicator } from "@rankscope/core";
import { BLOCK_ROWS, communicatorSize, MATCHED_COLLECTIVES, type Operations, recycle } from "@rankscope/core/internal";
import { kernel } from "../kernel.generated.js";
import { dropSpareMemory } from "../kernels/memory.js";
import { runKernel } from "../kernels/table-kernel.js";

/** The kernel keeps 8 bytes for each. */
const MANY_ROWS = 1 << 22;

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

export function matchCollectives(
  operations: Operations,
  communicators: readonly Communicator[],
  firstLocation: Int32Array,
  measurementOff: Float64Array,
): Pick<Communication, "collectives" | "instances"> & { unmatched: number } {
  const collectives = operations.collectives.widen(MATCHED_COLLECTIVES);
  const stretches = [...measurementOff.keys()].flatMap((rank) => stretchesOf(operations, rank, firstLocation));
  const inputs = {
    collectives,
    measurementOff,
    stretches: new Uint8Array(Int32Array.from(stretches).buffer),
    sizes: Int32Array.from(communicators, communicatorSize),
    communicatorCount: communicators.length,
    rowCount: collectives.length,
    locations: collectives.first.length,
  };
  const layouts = { instances: MATCHED_COLLECTIVES };
  const matched = runKernel(kernel, { inputs, layouts }, (exports: { matchCollectives(): number }, outputs) => {
    const unmatched = exports.matchCollectives();
    collectives.fill(0, outputs.take("instances"));
    const first = outputs.integers("first");
    const members = collectives.store.integers(first[first.length - 1]);
    members.set(outputs.integers("members"));
    recycle(outputs.bytes.members);
    return { collectives, instances: { length: first.length - 1, first, members }, unmatched };
  });
  if (collectives.length > MANY_ROWS) dropSpareMemory();
  return matched;
}
