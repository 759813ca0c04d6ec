import type { RowTable } from "@rankscope/core";

export const STEPS = { action: "uint8", id: "int32", peer: "int32", bytes: "float64", call: "int32" } as const;

/** By instance. */
export interface CollectiveTable {
  readonly communicator: Int32Array;
  readonly operation: Uint8Array;
  /** A place in the communicator. */
  readonly root: Int32Array;
  /** One member's share, as `collectiveSeconds` takes it; the mean where members differ. */
  readonly bytes: Float64Array;
  /** By communicator. */
  readonly ranksOf: readonly Int32Array[];
}

/** What a simulation needs besides the steps. It is plain data. */
export interface Cast {
  readonly ticksPerSecond: number;
  readonly rankOf: Int32Array;
  /** Messages are numbered by their sends, from `firstMessage[location]`; the last entry is their count. */
  readonly firstMessage: Int32Array;
  readonly joinSizes: Int32Array;
  readonly collectives: CollectiveTable;
}

/** A run as what each location does to the network, in order. Calls that do nothing to it have no steps. */
export interface Script extends Cast {
  readonly steps: RowTable<typeof STEPS>;
}
