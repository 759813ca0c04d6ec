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

/** Bytes that come from another process may lie at any address. */
export const viewOf = ({ buffer, byteOffset, length }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, length);

const KEY_BYTES = 16;

/** Adds a kernel's keyed records. The first `summed` columns add up. The others go together, and the largest stays. */
export function addRecords(table: PairTable, records: Uint8Array, summed: number): void {
  const view = viewOf(records);
  for (let values = KEY_BYTES; values < records.length; values += KEY_BYTES + 8 * table.width) {
    const at = table.at(view.getInt32(values - KEY_BYTES, true), view.getInt32(values - KEY_BYTES + 4, true));
    const isLargest = summed < table.width && view.getFloat64(values + 8 * summed, true) > table.sums[at + summed];
    for (let column = 0; column < (isLargest ? table.width : summed); column++)
      table.sums[at + column] =
        view.getFloat64(values + 8 * column, true) + (column < summed ? table.sums[at + column] : 0);
  }
}
