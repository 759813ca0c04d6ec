import { key } from "../contracts/key.js";
import type { RowTable } from "../store/row-table.js";

/** `WaitStates.pattern` is an index into this. The first seven are as Scalasca defines them. */
export const PATTERNS = [
  "late-sender",
  "late-receiver",
  "wait-at-barrier",
  "wait-at-nxn",
  "late-broadcast",
  "early-reduce",
  "early-scan",
  "late-sender-probe",
  "late-receiver-sendrecv",
  "wait-at-alltoallv",
  "wait-at-nonblocking-collective",
  "wait-at-communicator-creation",
  "wait-at-file-collective",
  "wait-at-fence",
  "wait-at-lock",
  "wait-at-finalize",
  "wait-at-omp-barrier",
  "idle-threads",
  "wait-at-device-collective",
  "late-receiver-waitall",
  "late-member",
  "wait-in-poll",
  "late-target",
  "wait-at-epoch",
] as const;
export type PatternName = (typeof PATTERNS)[number];

/** `call` waits from `start` for `ticks`, until the call `cause` begins. Both are rows of `Communication.calls`. */
export const WAITS = {
  call: "int32",
  cause: "int32",
  /** That of `call`. */
  callPath: "int32",
  pattern: "uint8",
  start: "float64",
  ticks: "float64",
  /** Its end, or what it waits for if that comes later. Along a location it never falls. */
  due: "float64",
} as const;

/** Sorted by call, with at most two rows for each. No two rows of a location overlap in time. */
export type WaitStates = RowTable<typeof WAITS>;

/** Provided by @rankscope/imbalance. */
export const WAIT_STATES = key<WaitStates>("wait-states");

/** Stretches of time on one location each, in time order and without a gap. Times are in ticks. */
export interface CriticalPath {
  readonly length: number;
  readonly location: Int32Array;
  readonly start: Float64Array;
  readonly end: Float64Array;
}

/** Provided by @rankscope/imbalance. */
export const CRITICAL_PATH = key<CriticalPath>("critical-path");

/** The waiting that the work in one call path of one rank causes. Indirect is the further waiting that it leads to. */
export interface DelayCost {
  readonly callPath: number;
  readonly rank: number;
  readonly directSeconds: number;
  readonly indirectSeconds: number;
}

/** Of the selected waits, costliest first. Provided by @rankscope/imbalance. */
export const DELAY_COSTS = key<readonly DelayCost[]>("delay-costs");
