import type { RowTable } from "../store/row-table.js";

/** Every outermost MPI call, and the other kinds of `CallKind`, in time order. The time between two is computation. */
export const CALLS = { enter: "float64", leave: "float64", callPath: "callPath", kind: "uint8" } as const;

/** In the order in which they were started. `completeCall` is -1 if no call completed it. */
export const SENDS = {
  call: "row:calls",
  completeCall: "row:calls",
  peer: "int32",
  communicator: "int32",
  tag: "int32",
  bytes: "float64",
  /** Of the send record. */
  time: "float64",
} as const;

/** In the order in which `call` posted them. One that never completed has a `completeCall` and a `peer` of -1. */
export const RECEIVES = {
  call: "row:calls",
  completeCall: "row:calls",
  peer: "int32",
  communicator: "int32",
  tag: "int32",
  /** Of the receive record. */
  time: "float64",
} as const;

/** The call that started the other end of a message, and when it was entered. */
const PARTNER = { partnerCall: "int32", partnerEnter: "float64" } as const;
/** What matching adds. Without a partner, `receive`, `send` and `partnerCall` are -1. */
export const MATCHED_SENDS = { receive: "int32", ...PARTNER } as const;
export const MATCHED_RECEIVES = { send: "int32", ...PARTNER } as const;

/** One member's part in a collective, in the order of their starts. It is blocking if `completeCall` is `call`. */
export const COLLECTIVES = {
  call: "row:calls",
  completeCall: "row:calls",
  communicator: "int32",
  /** A `CollectiveOp`. */
  operation: "uint8",
  /** A world rank, or -1. */
  root: "int32",
  /** As Score-P counts them: the bytes to and from every member, itself included. */
  sent: "float64",
  received: "float64",
  /** When `call` was entered, and the times of the collective's own records. */
  enter: "float64",
  begin: "float64",
  finish: "float64",
} as const;

/** An index into `Communication.instances`, or -1 if it has no partners or some never got there. */
export const MATCHED_COLLECTIVES = { instance: "int32" } as const;

/** What a collective such as MPI_Alltoallv sends to one member, where the recorder kept that. Sorted by call. */
export const SHARES = { call: "row:calls", peer: "int32", bytes: "float64" } as const;

/**
 * Calls at which the threads of a rank meet: forks, the Idle calls that forks end, and OpenMP barriers. The k-th row
 * of a team on each of the rank's locations is one meeting.
 */
export const TEAM_SYNCS = { call: "row:calls", team: "int32" } as const;

export enum Access {
  /** An atomic operation counts as one. */
  Put = 0,
  Get = 1,
  Lock = 2,
  ExclusiveLock = 3,
  Unlock = 4,
}

/** What one-sided calls do to windows. `peer` is the target, or -1 for a lock on all ranks. Sorted by call. */
export const ACCESSES = {
  call: "row:calls",
  access: "uint8",
  communicator: "int32",
  peer: "int32",
  bytes: "float64",
} as const;

/**
 * The `Launch` records, sorted by call. On a host `call` is the launch. On a stream it is the communication kernel, or
 * the pause before other work.
 */
export const LAUNCHES = { call: "row:calls", id: "float64", collective: "int32" } as const;

export interface Operations {
  readonly calls: RowTable<typeof CALLS>;
  readonly sends: RowTable<typeof SENDS>;
  readonly receives: RowTable<typeof RECEIVES>;
  readonly collectives: RowTable<typeof COLLECTIVES>;
  readonly shares: RowTable<typeof SHARES>;
  readonly teamSyncs: RowTable<typeof TEAM_SYNCS>;
  readonly accesses: RowTable<typeof ACCESSES>;
  readonly launches: RowTable<typeof LAUNCHES>;
}

/** Instance i is made of the rows `members[first[i]]` up to `members[first[i + 1]]`, in the order of their locations. */
export interface Instances {
  readonly length: number;
  readonly first: Int32Array;
  readonly members: Int32Array;
}

/** A run's communication, matched and with clocks corrected. Times are in ticks, and ranks are world ranks. */
export interface Communication extends Operations {
  readonly sends: RowTable<typeof SENDS & typeof MATCHED_SENDS>;
  readonly receives: RowTable<typeof RECEIVES & typeof MATCHED_RECEIVES>;
  readonly collectives: RowTable<typeof COLLECTIVES & typeof MATCHED_COLLECTIVES>;
  /** Of rows of `collectives`. An instance that some member never reached is empty. */
  readonly instances: Instances;
  /** Of rows of `calls`: a fork with the Idle calls that it ends, or an OpenMP barrier's calls. */
  readonly meetings: Instances;
  /** Each rank's row in `calls` for MPI_Init and MPI_Finalize, or -1. */
  readonly init: Int32Array;
  readonly finalize: Int32Array;
  /** By location. */
  readonly rankOf: Int32Array;
  /** The times of the run's first and last event. */
  readonly start: number;
  readonly end: number;
  /** By location: the time of its first event. */
  readonly locationStart: Float64Array;
  /** Operations whose partner or completion is not in the trace. */
  readonly unmatched: { readonly sends: number; readonly receives: number; readonly collectives: number };
}
