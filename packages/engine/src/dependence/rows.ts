import { PATTERNS, type PatternName } from "@rankscope/core";

export { Dependence, INFERRED } from "./kinds.js";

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

export const IS_MESSAGE = patternFlags([
  "late-sender",
  "late-receiver",
  "late-sender-probe",
  "late-receiver-sendrecv",
  "late-receiver-waitall",
  "wait-in-poll",
]);
