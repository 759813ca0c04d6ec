import {
  COMMUNICATION,
  type Communication,
  PATTERNS,
  type RowTable,
  type Run,
  SCOPE,
  type Scope,
  SEGMENTS,
  type WaitStates,
} from "@rankscope/core";
import { Prefetcher } from "@rankscope/engine";
import { PairTable } from "../pair-table.js";
import { IS_MESSAGE, IS_THREAD } from "../patterns.js";
import { WAITING } from "../waits/keys.js";
import type { Groups } from "./groups.js";
import { Intervals } from "./interval.js";
import { IntervalCache, PathTicks } from "./path-ticks.js";
import { PERIODS, type Periods, periodsOf } from "./periods.js";
import type { SyncPoints } from "./sync-points.js";

/** Who pays for a delay. */
export enum Payer {
  Ranks = 0,
  /** Ranks that run another program. */
  OtherGroup = 1,
  Threads = 2,
  /** Threads that stand still because their rank waits. That is no problem of its own. */
  Bystanders = 3,
}

/** A charge is filed at payer × PERIODS + period. */
export const FILINGS = 4 * PERIODS;

/** The selected waiting, charged to the work that caused it. All in ticks. */
export interface DelayCosts {
  /** By call path and location × FILINGS + filing: direct, indirect. */
  readonly charges: PairTable;
  /**
   * By causing call path × FILINGS + filing, and waiting call path × number of patterns + pattern: the ticks that
   * it is charged for those waits, the largest charge, and that one's row.
   */
  readonly symptoms: PairTable;
  /** By waiting group and causing group. */
  readonly betweenGroups: PairTable;
  readonly serverTicks: number;
  readonly periods: Periods;
}

/**
 * `pending` counts the unprocessed waits whose causing interval has this as its last wait. A wait inherits its length
 * times the sum of `rate` over itself and all later waits of its location, so passing cost to a range takes two steps.
 */
const PROGRESS = { pending: "int32", rate: "float64" } as const;

/** A call path with less than this share of a wait is not named as a cause of it. */
const MIN_SYMPTOM_SHARE = 0.02;
/** Waits per location in a window of time. */
const WINDOW_WAITS = 256;

/** Falling times. Between two of them all locations' rows fit in the cache, where their partners find them. */
function windowFloors(waits: WaitStates): number[] {
  const counts = waits.end.map((end, location) => end - waits.first[location]);
  const busiest = counts.indexOf(counts.reduce((a, b) => Math.max(a, b), 0));
  const stride = Math.ceil((WINDOW_WAITS * counts.length * counts[busiest]) / waits.length);
  const floors: number[] = [];
  for (let row = waits.end[busiest] - stride; row > waits.first[busiest]; row -= stride)
    floors.push(waits.start.get(row));
  return [...floors, Number.NEGATIVE_INFINITY];
}

/** Takes the waits latest first, as docs/waiting.md describes. */
class DelaySweep implements DelayCosts {
  readonly charges = new PairTable(2);
  readonly symptoms = new PairTable(3);
  readonly betweenGroups = new PairTable(1);
  serverTicks = 0;
  private readonly progress: RowTable<typeof PROGRESS>;
  private readonly nearWaits: Prefetcher;
  private readonly difference: PathTicks;
  /** All members of a collective wait for the same interval. */
  private readonly lateArrivals = new IntervalCache();
  /** By location: its latest unprocessed wait, and the sum of the rates so far. */
  private readonly next: Int32Array;
  private readonly rates: Float64Array;
  private readonly ready: number[] = [];
  /** 1 while the waits of threads are charged, and 0 while those of ranks are. */
  private ofThreads = 0;

  constructor(
    private readonly communication: Communication,
    private readonly waits: WaitStates,
    private readonly points: SyncPoints,
    private readonly intervals: Intervals,
    private readonly scope: Scope,
    private readonly groups: Groups,
    readonly periods: Periods,
  ) {
    this.progress = waits.alongside(PROGRESS);
    this.nearWaits = new Prefetcher([
      ...[waits.call, waits.cause, waits.pattern, waits.ticks, this.progress.pending, this.progress.rate],
      ...[points.waiterFrom, points.causeFrom, points.waiterCompletion, points.causeCompletion],
      ...[points.firstCauseWait, points.endCauseWait],
    ]);
    this.difference = new PathTicks(intervals.callers.length);
    this.next = new Int32Array(waits.end.length);
    this.rates = new Float64Array(this.next.length);
  }

  /** Ranks and threads take turns, so that the cost of a rank's wait never holds that of its idle threads. */
  run(ofThreads: boolean): void {
    const { waits, points, next, ready } = this;
    const { pending } = this.progress;
    this.ofThreads = Number(ofThreads);
    this.rates.fill(0);
    for (const location of next.keys()) {
      next[location] = waits.end[location] - 1;
      for (let row = waits.first[location]; row < waits.end[location]; row++) {
        const last = points.endCauseWait.get(row) - 1;
        if (last >= points.firstCauseWait.get(row)) pending.set(last, pending.get(last) + 1);
      }
    }
    for (const floor of windowFloors(waits)) {
      for (let location = 0; location < next.length; location++) ready.push(location);
      this.drain(floor);
    }
    for (let stuck = 0; stuck < next.length; this.drain(Number.NEGATIVE_INFINITY)) {
      // Only clocks that contradict the messages make waits depend on each other in a circle.
      while (stuck < next.length && next[stuck] < waits.first[stuck]) stuck++;
      if (stuck === next.length) break;
      pending.set(next[stuck], 0);
      ready.push(stuck);
    }
    this.progress.release();
  }

  /** Processes every wait that ends after `floor`, as soon as nothing is left to pass cost on to it. */
  private drain(floor: number): void {
    const { waits, next, ready } = this;
    const { pending } = this.progress;
    for (let location = ready.pop(); location !== undefined; location = ready.pop()) {
      for (let row = next[location]; row >= waits.first[location]; row = next[location]) {
        if (pending.get(row) > 0 || waits.start.get(row) + waits.ticks.get(row) < floor) break;
        this.process(location, next[location]--);
      }
    }
  }

  private process(location: number, row: number): void {
    const { waits, points, progress, scope, next } = this;
    const { calls, rankOf } = this.communication;
    this.nearWaits.around(row);
    const length = waits.ticks.get(row);
    const other = calls.locationOf(waits.cause.get(row));
    this.rates[location] += progress.rate.get(row);
    let selected = IS_THREAD[waits.pattern.get(row)] === this.ofThreads ? length : 0;
    if (!scope.isWhole && selected > 0) {
      const start = waits.start.get(row);
      selected = scope.clip(rankOf[location], calls.callPath.get(waits.call.get(row)), start, start + length);
    }
    if (this.groups.groups[this.groups.groupOfRank[rankOf[location]]].isServer) {
      this.serverTicks += selected;
      selected = 0;
    }
    // Rounding leaves traces of rates that were added and taken away again.
    const inherited = this.rates[location] > 1e-9 ? this.rates[location] * length : 0;
    const rate = selected + inherited > 0 ? this.charge(row, location, other, selected, inherited) : 0;

    const first = points.firstCauseWait.get(row);
    const last = points.endCauseWait.get(row) - 1;
    if (last < first) return;
    const reached = Math.min(last, next[other]);
    if (reached >= first && rate > 0) {
      progress.rate.set(reached, progress.rate.get(reached) + rate);
      if (first > waits.first[other]) progress.rate.set(first - 1, progress.rate.get(first - 1) - rate);
    }
    const pending = progress.pending.get(last) - 1;
    progress.pending.set(last, pending);
    if (pending === 0 && last === next[other]) this.ready.push(other);
  }

  /** Charges a wait's own and inherited cost, and returns what each tick of the causing rank's waits inherits. */
  private charge(row: number, location: number, other: number, selected: number, inherited: number): number {
    const { waits, points, intervals, difference, charges } = this;
    const { calls, rankOf, locationStart } = this.communication;
    const call = waits.call.get(row);
    const cause = waits.cause.get(row);
    const pattern = waits.pattern.get(row);
    const waiterFrom = points.waiterFrom.get(row);
    const causeFrom = points.causeFrom.get(row);
    difference.clear();
    if (!this.lateArrivals.restore(difference, causeFrom, cause)) {
      intervals.add(difference, 1, other, causeFrom, cause, points.endCauseWait.get(row) - 1);
      if (IS_MESSAGE[pattern] === 0) this.lateArrivals.keep(difference, causeFrom, cause);
    }
    if (causeFrom >= 0) difference.add(calls.callPath.get(causeFrom), points.causeCompletion.get(row));
    const { count, paths, ticks } = difference;
    let total = difference.waited;
    intervals.add(difference, -1, location, waiterFrom, call, row);
    if (waiterFrom >= 0) difference.add(calls.callPath.get(waiterFrom), -points.waiterCompletion.get(row));
    for (let k = 0; k < count; k++) if (ticks[paths[k]] > 0) total += ticks[paths[k]];
    // No call path is to blame for the time before a location's first event.
    if (causeFrom < 0 && waiterFrom < 0) total += Math.max(0, locationStart[other] - locationStart[location]);
    if (!(total > 0)) return 0;

    const length = waits.ticks.get(row);
    const direct = selected / (IS_MESSAGE[pattern] === 1 ? Math.max(total, length) : total);
    const indirect = inherited / total;
    const { groupOfRank } = this.groups;
    const waiting = groupOfRank[rankOf[location]];
    const causing = groupOfRank[rankOf[other]];
    const middle = ((causeFrom < 0 ? locationStart[other] : calls.leave.get(causeFrom)) + calls.enter.get(cause)) / 2;
    let payer = waiting === causing ? Payer.Ranks : Payer.OtherGroup;
    if (IS_THREAD[pattern] === 1) payer = Payer.Threads;
    else if (this.ofThreads === 1) payer = Payer.Bystanders;
    const filing = payer * PERIODS + this.periods.of(rankOf[other], middle);
    const symptom = calls.callPath.get(call) * PATTERNS.length + pattern;
    for (let k = 0; k < count; k++) {
      const extra = ticks[paths[k]];
      if (extra <= 0) continue;
      const at = charges.at(paths[k], other * FILINGS + filing);
      charges.sums[at] += direct * extra;
      charges.sums[at + 1] += indirect * extra;
      if (extra >= total * MIN_SYMPTOM_SHARE)
        this.noteSymptom(paths[k] * FILINGS + filing, symptom, row, (direct + indirect) * extra);
    }
    if (payer === Payer.OtherGroup) {
      const at = this.betweenGroups.at(waiting, causing);
      this.betweenGroups.sums[at] += selected + inherited;
    }
    return direct + indirect;
  }

  private noteSymptom(cause: number, symptom: number, row: number, ticks: number): void {
    const at = this.symptoms.at(cause, symptom);
    const { sums } = this.symptoms;
    sums[at] += ticks;
    if (ticks <= sums[at + 1]) return;
    sums[at + 1] = ticks;
    sums[at + 2] = row;
  }
}

export async function findDelayCosts(run: Run, points: SyncPoints, groups: Groups): Promise<DelayCosts> {
  const [communication, segments, { waits }, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(WAITING),
    run.get(SCOPE),
  ]);
  const intervals = new Intervals(communication, segments, waits, run.callTree);
  const sweep = new DelaySweep(communication, waits, points, intervals, scope, groups, await periodsOf(run));
  sweep.run(false);
  if (communication.meetings.length > 0) sweep.run(true);
  const { charges, symptoms, betweenGroups, serverTicks, periods } = sweep;
  return { charges, symptoms, betweenGroups, serverTicks, periods };
}
