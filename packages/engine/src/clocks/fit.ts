import { Evidence, type Passage, type Release } from "./evidence.js";
import type { Exchanges } from "./exchanges.js";
import type { LinearClocks } from "./linear-clocks.js";
import { SparseSystem } from "./sparse-system.js";

/** How often the evidence is chosen, and how often it is then weighed again by how well it fits. */
const SELECTIONS = 3;
const REWEIGHTINGS = 4;
const USUAL_DRIFT = 1e-4;
const MAX_DRIFT = 1e-2;
/** MPI does not promise that ranks leave MPI_Init together, but they do within about this time. */
const INIT_SPREAD_SECONDS = 1e-3;
const MAX_LATENCY_SECONDS = 1e-6;

/** One step of a robust least-squares fit: it solves for the change in the clocks' shifts. */
class Step {
  private readonly system: SparseSystem;

  /** `outliers` is 0 while the clocks are still far off, and 1 once evidence that disagrees may be discounted. */
  constructor(
    private readonly clocks: LinearClocks,
    releases: number,
    private readonly precision: number,
    private readonly outliers: number,
  ) {
    this.system = new SparseSystem(clocks.shifts.length + releases);
  }

  /** Where the evidence is weak, a clock moves about as far as the largest violation and no further. */
  expectShifts(largest: number): void {
    const { shifts, halfSpan } = this.clocks;
    for (const [at, shift] of shifts.entries()) {
      this.system.term(at, 1);
      this.system.equals(-shift, at % 2 === 0 ? largest : Math.min(largest, USUAL_DRIFT * halfSpan[at >> 1]));
    }
  }

  /** The quickest ways there and back take equally long, give or take their sum. */
  expectSymmetry(there: Passage, back: Passage): void {
    const [first, second] = [this.addDelay(there, 1), this.addDelay(back, -1)];
    this.expect(second - first, first + second);
  }

  expectOrder(passage: Passage, latency: number): void {
    const early = latency - delayOf(this.clocks, passage);
    if (early <= 0) return;
    this.addDelay(passage, 1);
    this.system.equals(early, Math.hypot(this.precision, early / 4));
  }

  /** The time of the release is one more unknown, which starts at the median. */
  expectRelease({ clocks, times, spread }: Release, index: number): void {
    const corrected = times.map((time, at) => time + this.clocks.shift(clocks[at], time));
    const middle = lowerMedian(corrected);
    for (const [at, clock] of clocks.entries()) {
      this.addShift(clock, times[at], 1);
      this.system.term(this.clocks.shifts.length + index, -1);
      this.expect(middle - corrected[at], spread);
    }
  }

  apply(): void {
    const { shifts, halfSpan } = this.clocks;
    const change = this.system.solve();
    for (let at = 0; at < shifts.length; at++) {
      const limit = at % 2 === 0 ? Number.POSITIVE_INFINITY : MAX_DRIFT * halfSpan[at >> 1];
      shifts[at] = Math.max(-limit, Math.min(limit, shifts[at] + (change[at] || 0)));
    }
  }

  private expect(miss: number, uncertainty: number): void {
    this.system.equals(miss, Math.hypot(this.precision, uncertainty, miss * this.outliers));
  }

  private addDelay(passage: Passage, sign: number): number {
    this.addShift(passage.to, passage.arrival, sign);
    this.addShift(passage.from, passage.departure, -sign);
    return delayOf(this.clocks, passage);
  }

  private addShift(clock: number, recorded: number, sign: number): void {
    this.system.term(2 * clock, sign);
    this.system.term(2 * clock + 1, sign * this.clocks.position(clock, recorded));
  }
}

function lowerMedian(values: Float64Array): number {
  return values.toSorted()[(values.length - 1) >> 1];
}

function delayOf(clocks: LinearClocks, { from, to, departure, arrival }: Passage): number {
  return arrival - departure + clocks.shift(to, arrival) - clocks.shift(from, departure);
}

function roundTrips({ passages }: Evidence): [Passage, Passage][] {
  return passages.flatMap((there, at) => {
    const back = passages[at + 1];
    return at % 2 === 0 && there && back ? [[there, back]] : [];
  });
}

function initRelease({ communication: { calls, init } }: Exchanges, clocks: LinearClocks, spread: number): Release {
  const ranks = Int32Array.from(init.keys()).filter((rank) => init[rank] >= 0);
  const times = Float64Array.from(ranks, (rank) => calls.leave.get(init[rank]));
  return { clocks: ranks.map((rank) => clocks.ofRank[rank]), times, spread };
}

/**
 * Sets the clocks' offsets and drifts to what the exchanges tell, given the `largest` violation in ticks.
 * Returns the least time, in ticks, that a message can be taken to need.
 */
export function fitClocks(exchanges: Exchanges, clocks: LinearClocks, largest: number, ticksPerSecond: number): number {
  const init = initRelease(exchanges, clocks, INIT_SPREAD_SECONDS * ticksPerSecond);
  const maxLatency = MAX_LATENCY_SECONDS * ticksPerSecond;
  const precision = Math.min(maxLatency, largest / 10);
  let latency = maxLatency;
  for (let selection = 0; selection < SELECTIONS; selection++) {
    const evidence = new Evidence(exchanges, clocks);
    const trips = roundTrips(evidence);
    const releases = [...evidence.releases, init];
    for (let weighting = 0; weighting < REWEIGHTINGS; weighting++) {
      const isFirst = selection + weighting === 0;
      const step = new Step(clocks, releases.length, precision, Number(!isFirst));
      step.expectShifts(largest);
      for (const [there, back] of trips) step.expectSymmetry(there, back);
      for (const [index, release] of releases.entries()) step.expectRelease(release, index);
      for (const passage of isFirst ? [] : evidence.passages) if (passage) step.expectOrder(passage, latency);
      step.apply();
      const quickest = trips.reduce(
        (least, [there, back]) => Math.min(least, delayOf(clocks, there) + delayOf(clocks, back)),
        Number.POSITIVE_INFINITY,
      );
      latency = Math.max(Math.min(maxLatency, quickest / 4), Math.min(1, maxLatency));
    }
  }
  // Only differences between clocks are known, so the middle one stays.
  const middle = lowerMedian(clocks.shifts.filter((_, at) => at % 2 === 0));
  for (let clock = 0; clock < clocks.length; clock++) clocks.shifts[2 * clock] -= middle;
  return latency;
}
