import { CallKind, type Region, type Run } from "@rankscope/core";
import { callKindOf } from "@rankscope/core/internal";

/** A value for each call path, from its region. Time in no region has `outside`. */
export function byCallPath(
  { callTree, definitions }: Run,
  outside: number,
  of: (region: Region) => number,
): Uint8Array {
  const byRegion = definitions.regions.map(of);
  return Uint8Array.from(callTree.region.subarray(0, callTree.length), (region) => byRegion[region] ?? outside);
}

export function hasCallsOf(run: Run, kind: CallKind): boolean {
  return byCallPath(run, CallKind.None, callKindOf).includes(kind);
}
