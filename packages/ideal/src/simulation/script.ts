import type { RowTable } from "@rankscope/core";

/** What a location does in a step. The comments name the columns that each uses. */
export enum Action {
  /** The time at which a run's span may end. */
  Mark = 0,
  /** id: a join */
  Arrive = 1,
  Join = 2,
  /** id: a message. Eager messages need no Post and no AwaitSend. */
  Post = 3,
  /** id: a collective; peer: the member's place in it; bytes: the member's own */
  Start = 4,
  /** peer, bytes: what the next Start sends to one rank */
  Share = 5,
  /** peer: the target; bytes */
  Put = 6,
  Get = 7,
  // The steps from here to AwaitAccesses wait for the network.
  /** id: a message */
  AwaitSend = 8,
  AwaitReceive = 9,
  Probe = 10,
  /** id and peer as Start */
  AwaitCollective = 11,
  /** All the location's puts and gets so far are complete. */
  AwaitAccesses = 12,
  /** id: a message; peer: its receiver; bytes. A `Protocol` is added, and AWAITED if an AwaitSend follows. */
  Send = 16,
}

/** Eager and Rendezvous are what MPI or the size demand. The last two are what the trace shows against the size. */
export enum Protocol {
  BySize = 0,
  Eager = 1,
  Rendezvous = 2,
  SeenEager = 3,
  SeenRendezvous = 4,
}
export const PROTOCOL_MASK = 7;
export const AWAITED = 8;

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
