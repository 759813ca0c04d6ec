import { key } from "../contracts/key.js";

// What only some profiles hold, so ask `run.has(key)` first. All of it covers the whole run: narrow it by SCOPE.
// The columns of a table have one length, and NaN stands for unknown.

/**
 * How far the call tree can be trusted. A run without this key has complete call paths.
 * - `flat`: callers are unknown. Every region hangs from ROOT with its true inclusive values, so siblings overlap.
 * - `truncated`: only the last few callers are known. A path that cannot be traced further up hangs from a region
 *   named UNKNOWN_CALLERS; the ancestors that this gives it have no rows, as their time is counted elsewhere.
 * - `phases`: as `truncated`, but a region's parent is the phase that it ran in, and siblings overlap.
 *
 * In every case regions are exact, and the exclusive values of the call paths add up to the whole run.
 */
export const CALL_PATH_DETAIL = key<"flat" | "truncated" | "phases">("call-path-detail");
export const UNKNOWN_CALLERS = "…";

/** Messages as a profile sums them up. The rows of one direction do not overlap. */
export interface MessageTotals {
  readonly rank: readonly number[];
  /** The MPI function, or -1 if the profile does not say. */
  readonly region: readonly number[];
  /** -1 if the profile does not say. */
  readonly callPath: readonly number[];
  /** 1 for bytes received; 0 for bytes sent, and for a collective's message size. */
  readonly received: readonly number[];
  /** Messages, or calls of a collective. */
  readonly messages: readonly number[];
  readonly bytes: readonly number[];
  readonly minBytes: readonly number[];
  readonly maxBytes: readonly number[];
  /** The time in these calls. IBM's reports have a row for each range of sizes. */
  readonly seconds: readonly number[];
}
export const MESSAGE_TOTALS = key<MessageTotals>("message-totals");

/** A profile's communication matrix: point-to-point messages, counted at the send. A pair has one row. */
export interface MessagePairs {
  readonly sender: readonly number[];
  readonly receiver: readonly number[];
  readonly messages: readonly number[];
  readonly bytes: readonly number[];
}
export const MESSAGE_PAIRS = key<MessagePairs>("message-pairs");

/** A place in the program that calls MPI, summed over the ranks. */
export interface CallSite {
  /** The MPI function. */
  readonly region: number;
  readonly callPath: number;
  /** As in "solver.c:27", or an address if the program had no debugging information. */
  readonly source: string;
  readonly calls: number;
  readonly seconds: number;
  /** The longest single call. */
  readonly maxSeconds: number;
  /** Sent. */
  readonly bytes: number;
  /** The ranks that called it; empty if the profile does not say. */
  readonly ranks: readonly number[];
}
/** Longest time first. */
export const CALL_SITES = key<readonly CallSite[]>("call-sites");

/** Statistics of values that the program or the tool noted, such as heap sizes. A row is one event on one location. */
export interface UserEvents {
  readonly names: readonly string[];
  /** An index into `names`. */
  readonly event: readonly number[];
  readonly location: readonly number[];
  readonly count: readonly number[];
  readonly min: readonly number[];
  readonly max: readonly number[];
  readonly mean: readonly number[];
  readonly sumOfSquares: readonly number[];
}
export const USER_EVENTS = key<UserEvents>("user-events");
