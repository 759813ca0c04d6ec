// The kernels import this file too.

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

/** The pattern of a row whose waiting is no wait state, as in MPI_Init. */
export const NO_PATTERN = 255;
/** That of a row between a rank's host and its streams. The critical path follows it, but it is no wait state. */
export const WITHIN_RANK = 254;
