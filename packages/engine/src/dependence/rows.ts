import { PATTERNS, type PatternName } from "@rankscope/core";

/** What a row of the dependence table says about its call. A join is a point that several calls arrive at. */
export enum Dependence {
  /** It waits for nothing, and we know that. */
  None = 0,
  /** It was still under way when the call `on` began, but nothing obliges it to be. A replay ignores this. */
  Observed = 1,
  /** Its partner is not in the trace. */
  Unknown = 2,
  /** It arrives at the join `on`. */
  Arrive = 3,
  /** It ends no sooner than the last arrival at the join `on`. */
  Join = 4,
  /** Arrive, and then Join. */
  Meet = 5,
  /** It ends no sooner than the call `on` begins. */
  Call = 6,
  /** As Call, but only for the recorded library: MPI does not ask for it. */
  RecordedCall = 7,
}

/** Added to a kind that was read off the times. Equal times can make a cycle of those, and then one may be dropped. */
export const INFERRED = 16;

/**
 * `until` is when the awaited event happened in the recording, and `pattern` what waiting for it is called. For a
 * message that event is the entry into `on`; for a collective it is a member's own record of its start.
 */
export const DEPENDENCE_ROWS = {
  call: "int32",
  on: "int32",
  until: "float64",
  kind: "uint8",
  pattern: "uint8",
} as const;

/** Indices into `PATTERNS`. */
export const Pattern = Object.fromEntries(PATTERNS.map((name, index) => [name, index])) as Record<PatternName, number>;
/** For a row whose waiting is no wait state, as in MPI_Init. */
export const NO_PATTERN = 255;
/** For a row between a rank's host and its streams. The critical path follows it, but it is no wait state. */
export const WITHIN_RANK = 254;

/** By pattern: 1 for those named. */
export function patternFlags(names: readonly PatternName[]): Uint8Array {
  return Uint8Array.from({ length: NO_PATTERN + 1 }, (_, pattern) => Number(names.includes(PATTERNS[pattern])));
}

export const IS_MESSAGE = patternFlags(["late-sender", "late-receiver", "late-sender-probe", "late-receiver-sendrecv"]);
