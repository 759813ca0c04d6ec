// The kernels import this file too, so it holds only numbers.

/** Flags of a pattern. `TRAITS` in patterns.ts has them for each. */
export enum Trait {
  Message = 1,
  Thread = 2,
  /** It synchronises its two locations, and nothing else says so. */
  Pairs = 4,
  /** Scalasca does not know it. Only what outlasts the call's other wait counts, so no second is counted twice. */
  Further = 8,
  /** It counts from the member's own record of the collective's start. */
  Collective = 16,
  OnDevice = 32,
}

/** Who pays for a delay. */
export enum Payer {
  Ranks = 0,
  /** Ranks that run another program. */
  OtherGroup = 1,
  Threads = 2,
  /** Threads that stand still because their rank waits. That is no problem of its own. */
  Bystanders = 3,
}
export const PAYERS = 4;

/** A call path with less than this share of a wait is not named as a cause of it. */
export const MIN_SYMPTOM_SHARE = 0.02;
