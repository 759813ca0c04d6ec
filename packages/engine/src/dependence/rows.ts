import { PATTERNS, type PatternName } from "@rankscope/core";

import { NO_PATTERN } from "./kinds.js";

export { Dependence, INFERRED, NO_PATTERN, WITHIN_RANK } from "./kinds.js";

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
