import {
  COMMUNICATION,
  type Communication,
  PATTERNS,
  ROW_MASK,
  type RowTable,
  type Run,
  SCOPE,
  type Scope,
  SEGMENTS,
  type Segments,
  type WaitStates,
} from "@rankscope/core";
import { IS_MESSAGE, patternFlags } from "@rankscope/engine";
import { IS_THREAD } from "../patterns.js";
import { WAITING, type Waiting } from "../waits/keys.js";
import { Charges } from "./delay/charges.js";
import { Marks, START } from "./delay/marks.js";
import { PathTicks } from "./delay/path-ticks.js";
import { SyncPoints } from "./delay/sync-points.js";
import { WaitOrder } from "./delay/wait-order.js";
import { Walk } from "./delay/walk.js";
import type { Groups } from "./groups.js";
import { type Periods, periodsOf } from "./periods.js";

export { FILINGS, Payer } from "./delay/charges.js";

const HELD_UP = { by: "row:waits" } as const;
/** For each wait for a message: the last wait of its cause since the two synchronised, or -1. */
export type HeldUp = RowTable<typeof HELD_UP>;

/** The selected waiting, charged to the work that caused it. All in ticks. */
export interface DelayCosts extends Pick<Charges, "charges" | "symptoms" | "betweenGroups"> {
  readonly serverTicks: number;
  readonly periods: Periods;
  readonly heldUp: HeldUp;
}

/** These synchronise nobody, or all members of their collective anyway. */
const LEAVES_NO_MARK = patternFlags([
  "wait-at-barrier",
  "wait-at-nxn",
  "early-scan",
  "wait-at-omp-barrier",
  "idle-threads",
]);
/** A shorter log is not worth settling. */
const SETTLED_WAITS = 2048;
/** Of the run's last tick: a difference of running totals below this is rounding. */
const ROUNDING = 2 ** -46;

/** Takes the waits in time order, when both locations stand at the wait's calls, and logs what each is shared among. */
class DelaySweep {
  readonly log: Charges;
  readonly heldUp: HeldUp;
  serverTicks = 0;
  private readonly waits: WaitStates;
  private readonly walk: Walk;
  private readonly marks: Marks;
  private readonly points: SyncPoints;
  private readonly order: WaitOrder;
  private readonly isServer: Uint8Array;
  private readonly rounding: number;
  /** The interval from `lateFrom` to the call `lateTo`. All members of a collective wait for the same one. */
  private readonly late: PathTicks;
  private lateFrom = -1;
  private lateTo = -1;
  private lateCorrection = 0.5;
  private latePeriod = 0;

  constructor(
    run: Run,
    private readonly communication: Communication,
    segments: Segments,
    { waits, times }: Waiting,
    private readonly scope: Scope,
    { groups, groupOfRank }: Groups,
    private readonly periods: Periods,
  ) {
    const { calls, rankOf, meetings, end } = communication;
    const groupOf = rankOf.map((rank) => groupOfRank[rank]);
    this.waits = waits;
    this.walk = new Walk(communication, segments, waits, run.callTree);
    this.marks = new Marks(calls, waits, this.walk);
    this.points = new SyncPoints(communication, times, this.walk, this.marks);
    this.order = new WaitOrder(calls, waits);
    this.log = new Charges(run.host.store, waits, groupOf, meetings.length > 0);
    this.heldUp = waits.alongside(HELD_UP);
    this.isServer = Uint8Array.from(groupOf, (group) => Number(groups[group].isServer));
    this.rounding = Math.abs(end) * ROUNDING;
    this.late = new PathTicks(run.callTree.length);
  }

  run(): void {
    const { order, points, waits, log } = this;
    const { calls, rankOf } = this.communication;
    // No cost passes a collective of all ranks, but a rank's other threads take no part in that.
    const maySettle = waits.end.every((end, at) => end === waits.first[at] || rankOf[at - 1] !== rankOf[at]);
    for (let location = order.first(); location >= 0; location = order.first()) {
      const row = order.next[location];
      const cause = waits.cause.get(row);
      const other = calls.locationOf(cause);
      const { lastOfAll } = points;
      points.moveTo(location, waits.call.get(row));
      points.moveTo(other, cause);
      if (points.lastOfAll !== lastOfAll && maySettle && log.length >= Math.max(SETTLED_WAITS, rankOf.length)) {
        log.settle();
        points.forgetWaits();
      } else if (log.waitWriter.length === ROW_MASK) log.endPiece();
      this.share(row, location, other);
      order.pass(location);
    }
    log.settle();
    log.release();
  }

  private share(row: number, location: number, other: number): void {
    const { waits, points, marks, walk, log } = this;
    const { calls, locationStart } = this.communication;
    const pattern = waits.pattern.get(row);
    if (IS_THREAD[pattern] === 1) points.findMeeting(location, other);
    else points.find(location, other);
    const { waiterMark, causeMark } = points;
    const firstShare = log.shareWriter.length;
    let total =
      this.addExtraWork(location, waiterMark, other, causeMark) + walk.waited[other] - marks.waited[causeMark];
    // No call path is to blame for the time before a location's first event.
    if (waiterMark === START && causeMark === START)
      total += Math.max(0, locationStart[other] - locationStart[location]);
    const firstHeld = Math.max(waits.first[other], marks.wait[causeMark]);
    const endHeld = Math.min(walk.wait[other], this.order.next[other]);
    if (IS_MESSAGE[pattern] === 1 && endHeld > firstHeld) this.heldUp.by.set(row, endHeld - 1);
    if (LEAVES_NO_MARK[pattern] === 0 && other !== location) points.markWait(location, other);

    const callPath = calls.callPath.get(walk.call[location]);
    const at = log.waitWriter.add();
    const { last } = log.waitWriter;
    last.row[at] = row;
    last.location[at] = location;
    last.other[at] = other;
    last.firstHeld[at] = firstHeld;
    last.endHeld[at] = endHeld;
    last.shares[at] = log.shareWriter.length - firstShare;
    last.symptom[at] = callPath * PATTERNS.length + pattern;
    last.period[at] = this.latePeriod;
    last.ticks[at] = waits.ticks.get(row);
    last.selected[at] = this.selectedTicks(row, location, callPath);
    last.total[at] = total > this.rounding ? total : 0;
  }

  /** Logs the call paths in which `other` spent more time than `location` since their marks, and returns the sum. */
  private addExtraWork(location: number, waiterMark: number, other: number, causeMark: number): number {
    const { marks, late, rounding } = this;
    const { totals } = this.walk;
    const { shareWriter } = this.log;
    if (
      this.lateTo !== this.walk.call[other] ||
      this.lateFrom !== marks.call[causeMark] ||
      this.lateCorrection !== marks.correction[causeMark]
    )
      this.measureLate(other, causeMark);
    const from = marks.version[waiterMark];
    const to = totals.versions[location];
    let sum = 0;
    for (let k = 0; k < late.count; k++) {
      const path = late.paths[k];
      const own = totals.gain(path, from, to) + (path === marks.path[waiterMark] ? marks.correction[waiterMark] : 0);
      const extra = late.ticks[path] - own;
      if (extra <= rounding) continue;
      const at = shareWriter.add();
      shareWriter.last.callPath[at] = path;
      shareWriter.last.ticks[at] = extra;
      sum += extra;
    }
    return sum;
  }

  private measureLate(other: number, mark: number): void {
    const { marks, late, walk } = this;
    const { calls, rankOf, locationStart } = this.communication;
    this.lateFrom = marks.call[mark];
    this.lateTo = walk.call[other];
    this.lateCorrection = marks.correction[mark];
    late.clear();
    walk.totals.addGains(late, marks.version[mark], walk.totals.versions[other]);
    late.add(marks.path[mark], marks.correction[mark]);
    const begin = mark === START ? locationStart[other] : marks.leave[mark];
    this.latePeriod = this.periods.of(rankOf[other], (begin + calls.enter.get(this.lateTo)) / 2);
  }

  private selectedTicks(row: number, location: number, callPath: number): number {
    const { waits, scope } = this;
    let ticks = waits.ticks.get(row);
    if (!scope.isWhole) {
      const start = waits.start.get(row);
      ticks = scope.clip(this.communication.rankOf[location], callPath, start, start + ticks);
    }
    if (this.isServer[location] === 0) return ticks;
    this.serverTicks += ticks;
    return 0;
  }
}

export async function findDelayCosts(run: Run, groups: Groups): Promise<DelayCosts> {
  const [communication, segments, waiting, scope, periods] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(WAITING),
    run.get(SCOPE),
    periodsOf(run),
  ]);
  const sweep = new DelaySweep(run, communication, segments, waiting, scope, groups, periods);
  sweep.run();
  const { charges, symptoms, betweenGroups } = sweep.log;
  return { charges, symptoms, betweenGroups, serverTicks: sweep.serverTicks, heldUp: sweep.heldUp, periods };
}
