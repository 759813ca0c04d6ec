import type { RowTable } from "@rankscope/core";

/** What a row of the dependence graph says about its call. A join is a point that several calls arrive at. */
export enum Dependence {
  /** It waits for nothing, and we know that. */
  None = 0,
  /** Its partner is not in the trace, so it keeps its length. */
  Unknown = 1,
  /** It arrives at the join `on`. */
  Arrive = 2,
  /** It ends no sooner than the last arrival at the join `on`. */
  Join = 3,
  /** Arrive, and then Join. */
  Meet = 4,
  /** It ends no sooner than the call `on` begins. */
  Call = 5,
  /** As Call, but only for the recorded library: MPI does not ask for it. */
  RecordedCall = 6,
}

/** Added to a kind that was read off the times. Equal times can make a cycle of those, and then one may be dropped. */
export const INFERRED = 8;

export const DEPENDENCES = { call: "int32", on: "int32", kind: "uint8" } as const;

/** What is left of a call on the ideal network, apart from its waiting. */
export enum Keeps {
  Nothing = 0,
  AllIfNoRows = 1,
  OwnTime = 2,
}

/** A replay takes a location's calls in chunks, which divide the blocks of their table. */
export const CHUNK_SHIFT = 9;
export const CHUNK_CALLS = 1 << CHUNK_SHIFT;

export interface Graph {
  /** Sorted by call. */
  readonly rows: RowTable<typeof DEPENDENCES>;
  /** How many calls arrive at each join. */
  readonly joinSizes: Int32Array;
  /** When the last of them did, as recorded. */
  readonly joinTimes: Float64Array;
  /** By chunk of calls: how many rows wait for one of them. */
  readonly readers: Int32Array;
  /** A `Keeps` for each call path. */
  readonly keeps: Uint8Array;
  /** False if every call that communicates is known to have its partners in the trace. */
  readonly hasBlindCalls: boolean;
}
