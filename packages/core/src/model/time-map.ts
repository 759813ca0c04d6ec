/** A changed timeline for one location: `original[k]` moves to `mapped[k]`, and times between move in proportion. */
export interface TimeMap {
  readonly original: Float64Array;
  readonly mapped: Float64Array;
  /**
   * Set when the knots are the enter and leave of each of the location's calls, as a replay gives them. A call of no
   * length can then gain one. Inside a call, records that start an operation move to its enter, others to its leave.
   */
  readonly byCall: boolean;
}

export type TimeMaps = (location: number) => TimeMap | undefined;
