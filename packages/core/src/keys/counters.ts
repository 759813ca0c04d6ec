import { key } from "../contracts/key.js";

/** What a hardware event counts. */
export type CounterQuantity =
  | "cycles"
  | "instructions"
  | "integerInstructions"
  | "floatInstructions"
  | "loadInstructions"
  | "storeInstructions"
  | "branchInstructions"
  | "branchMisses"
  | "flops"
  | "loads"
  | "l1LoadMisses"
  | "prefetchBufferMisses"
  | "l2LoadMisses"
  | "memoryLoads"
  | "l1Misses"
  | "l2Misses"
  | "lastLevelMisses"
  | "memoryBytes"
  | "stallCycles"
  | "cpuSeconds";

/** One way to get a quantity: the sum of some events, each times its weight. */
export interface CounterRule {
  readonly quantity: CounterQuantity;
  /** Weights by event name. A run must have all of them. */
  readonly events: Readonly<Record<string, number>>;
  /** Events that are added where a run has them. */
  readonly optional?: Readonly<Record<string, number>>;
  /** Set if every rank of a node reads the same hardware counter, which must then be counted once. */
  readonly perNode?: boolean;
}

/** A plugin provides this to teach `counters` more events. The rules of all plugins are tried before the built-in ones. */
export const COUNTER_RULES = key<readonly CounterRule[]>("counter-rules");

/**
 * By event name, the share of the time for which an event was counted: below 1 if it was multiplexed, and 0 if it was
 * asked for but never counted. A reader provides it where its format tells.
 */
export const COUNTER_COVERAGE = key<ReadonlyMap<string, number>>("counter-coverage");
