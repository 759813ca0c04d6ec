// The raw recording, as docs/formats.md describes it. The C header takes its numbers from here.

/** Raise it when a reader of the present version would misread a recording, and keep reading the older ones. */
export const FORMAT_VERSION = 2;

export const LEVELS = ["profile", "trace", "callpath"] as const;
export type Level = (typeof LEVELS)[number];

export const TRACE_SIGNATURE = '{"format":"rankscope-raw"';
export const TOTALS_SIGNATURE = '{"format":"rankscope-totals"';
/** How the file jobs/N begins, which opens as that job. */
export const JOB_SIGNATURE = "rankscope-job:";

/** The content of trace.json and totals.json, which the launcher writes before the run. */
export interface Manifest {
  readonly format: string;
  readonly version: number;
  readonly level: Level;
  readonly sample: boolean;
  /** The MPI functions, by the numbers that events and totals give them. */
  readonly calls: readonly string[];
}

/** A record is its kind in one byte, then its fields as unsigned LEB128. A `step` is the time since the last one. */
export const RECORD_FIELDS = {
  ON: ["step"],
  OFF: ["step"],
  TIME: ["step"],
  CALL: ["step", "call"],
  RETURN: ["step"],
  REGION_ENTER: ["step", "site"],
  REGION_LEAVE: ["step", "site"],
  SAMPLE: ["step", "site", "cpu"],
  FORK: ["step", "requested"],
  JOIN: ["step", "site"],
  TEAM_BEGIN: ["step", "size"],
  TEAM_END: ["step", "site"],
  LEAVE: [],
  STACK: ["site"],
  SLEPT: [],
  STALL: ["nanoseconds"],
  /** Followed by that many increments. */
  COUNTERS: ["count"],
  SEND: ["communicator", "peer", "tag", "bytes"],
  RECEIVE: ["communicator", "peer", "tag", "bytes"],
  SEND_START: ["communicator", "peer", "tag", "bytes", "request"],
  RECEIVE_COMPLETE: ["communicator", "peer", "tag", "bytes", "request"],
  RECEIVE_POST: ["request"],
  SEND_COMPLETE: ["request"],
  CANCELLED: ["request"],
  COLLECTIVE_START: ["request", "communicator"],
  COLLECTIVE_END: ["communicator", "operation", "root", "sent", "received"],
  COLLECTIVE_COMPLETE: ["communicator", "operation", "root", "sent", "received", "request"],
  SHARE: ["communicator", "peer", "bytes"],
  FILE: ["isWrite", "bytes"],
  RMA: ["window", "target", "kind", "bytes"],
  /** A target is one more than its rank, and 0 stands for all. */
  LOCK: ["window", "target", "isExclusive"],
  UNLOCK: ["window", "target"],
  // From version 2 on. These two tell of the time before the next record with a step.
  COST: ["nanoseconds"],
  FILE_ACCESS: ["stack", "path", "operation", "nanoseconds", "bytes"],
  /** The next RMA record stands for this many. */
  WEIGHT: ["count"],
  /** In a file with holes: which message, collective, team or barrier of its channel the next record is. */
  NUMBER: ["number"],
} as const;

/** Kinds count from 1 in the order above, so a new one goes last. Zeros, as a crashed disk leaves them, are none. */
export const RecordKind = Object.fromEntries(Object.keys(RECORD_FIELDS).map((name, at) => [name, at + 1])) as Readonly<
  Record<keyof typeof RECORD_FIELDS, number>
>;

export const FILE_OPERATIONS = ["read", "write", "open", "close"] as const;

/** The `operation` of a FILE_ACCESS that is a sleep, and has no file. */
export const SLEEP_ACCESS = FILE_OPERATIONS.length;

/** Of calls that are thinned out, one in this many is traced. */
export const THINNED_SHARE = 32;

export const MAX_COUNTERS = 8;
export const MAX_RECORD_BYTES = 128;

/** A `root` field is the root's rank plus `First`, or one of the other two. */
export const RootField = { Own: 0, None: 1, First: 2 } as const;

/** The tag of the messages that a neighbourhood collective stands for. */
export const NEIGHBOR_TAG = 2 ** 31 - 1;
