/** The POP efficiencies of a stretch of a run. Each is null where there is nothing to divide by. */
export interface Efficiency {
  readonly seconds: number;
  readonly idealSeconds: number;
  readonly parallel: number | null;
  readonly loadBalance: number | null;
  readonly communication: number | null;
  readonly serialization: number | null;
  readonly transfer: number | null;
}

/** Takes the ranks of a stretch one by one. All times are in seconds. */
export class RankTimes {
  private usefulSum = 0;
  private mostUseful = 0;
  private longest = 0;
  private longestIdeal = 0;

  add(useful: number, recorded: number, ideal: number): void {
    this.usefulSum += useful;
    this.mostUseful = Math.max(this.mostUseful, useful);
    this.longest = Math.max(this.longest, recorded);
    this.longestIdeal = Math.max(this.longestIdeal, ideal);
  }

  /** A part of a run has no span of its own, so by default it lasts as long as its slowest rank is in it. */
  efficiency(ranks: number, seconds = this.longest, replayed = this.longestIdeal): Efficiency {
    const mostUseful = Math.min(this.mostUseful, seconds);
    const meanUseful = Math.min(this.usefulSum / Math.max(1, ranks), mostUseful);
    // Waiting can move into a part from outside it.
    const idealSeconds = Math.min(seconds, Math.max(replayed, mostUseful));
    const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);
    return {
      seconds,
      idealSeconds,
      parallel: ratio(meanUseful, seconds),
      loadBalance: ratio(meanUseful, mostUseful),
      communication: ratio(mostUseful, seconds),
      serialization: ratio(mostUseful, idealSeconds),
      transfer: ratio(idealSeconds, seconds),
    };
  }
}
