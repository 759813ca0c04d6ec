// What this package's kernels have in common on the side of their host.
import { Scope } from "@rankscope/core/internal";
import type { PairTable } from "@rankscope/engine";

/** Answers `clip` of assembly/host.ts. The scope may have come from another thread. */
export function clipHost(sent: Scope, rankOf: Int32Array): () => WebAssembly.ModuleImports {
  const scope = Scope.revived(sent);
  return () => ({
    clip: (location: number, callPath: number, start: number, end: number) =>
      scope.clip(rankOf[location], callPath, start, end),
  });
}

/** A kernel's `Key` is as long as this many floats. */
const KEY_FLOATS = 2;

/** Adds a kernel's keyed records. The first `summed` columns add up. The others go together, and the largest stays. */
export function addRecords(table: PairTable, records: Uint8Array, summed: number): void {
  const [ints, floats] = [new Int32Array(records.buffer), new Float64Array(records.buffer)];
  for (let record = 0; record < floats.length; record += KEY_FLOATS + table.width) {
    const at = table.at(ints[2 * record], ints[2 * record + 1]);
    const values = record + KEY_FLOATS;
    for (let column = 0; column < summed; column++) table.sums[at + column] += floats[values + column];
    if (summed < table.width && floats[values + summed] > table.sums[at + summed])
      table.sums.set(floats.subarray(values + summed, values + table.width), at + summed);
  }
}
