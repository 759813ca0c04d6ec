import type { RowTable } from "@rankscope/core";

/** Ticks in the gap before a call. Sorted by call, with at most one row for each. */
export const GAPS = { call: "int32", ticks: "float64" } as const;
export type Gaps = RowTable<typeof GAPS>;

export const DEFERRED = { isDeferred: "uint8" } as const;
export type Deferred = RowTable<typeof DEFERRED>;

/** How a replayed program differs from the recorded one. */
export interface Changes {
  /** Computation that is added, or taken away. */
  readonly gaps?: Gaps;
  /** Alongside the calls: 1 for a call that starts its messages and leaves the waiting to the next call. */
  readonly deferred?: Deferred;
  /** 1 for each call path whose MPI call is left out. It does not go together with `deferred`. */
  readonly removed?: Uint8Array;
}

/** The call that waits for what `call` starts. */
export function lastOfExchange(deferred: Changes["deferred"], call: number): number {
  let last = call;
  while (deferred?.isDeferred.get(last)) last++;
  return last;
}

export function releaseChanges({ gaps, deferred }: Changes): void {
  gaps?.release();
  deferred?.release();
}
