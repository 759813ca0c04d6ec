import { nextPeriodAt, periodAt } from "./host";
import { Sync, Window } from "./rows";
import { Totals } from "./totals";
import { Mark, Walk } from "./walk";

/** Communicators whose last collective is remembered; one on all ranks makes the older ones needless. */
const RECENT: i32 = 32;

/** A thread on its way through the run, with marks where it synchronised with whoever may wait for it. */
export class Location {
  /** Its next wait to take, and its waits of the slab. Earlier ones only say where it synchronised. */
  nextWait: i32 = 0;
  firstWait: i32 = 0;
  endWait: i32 = 0;
  /** The call from which its waits count, or -1 if all do. */
  waitsFrom: i32 = -1;
  /** When the last member came to the last collective of all ranks that it has passed. */
  epoch: f64 = -Infinity;
  readonly init: Mark;
  /** Its last meeting with the other threads of its rank. */
  readonly meeting: Mark;
  /** Its last collectives, newest first. Those from `recentCount` on are spare. */
  readonly recent: Mark[] = [];
  recentCount: i32 = 0;
  private collective: i32;
  private teamSync: i32;
  /** The next call to mark, or -1 if that is not known yet. */
  private stop: i32 = -1;
  /** The period that was last asked for, and times that are known to lie in it. */
  private period: i32 = 0;
  private periodFrom: f64 = Infinity;
  private periodTo: f64 = 0;

  constructor(
    readonly id: i32,
    /** The program that it belongs to, and whether that waits by design. */
    readonly group: i32,
    readonly isServer: bool,
    readonly walk: Walk,
    private readonly collectives: Window<Sync>,
    private readonly teamSyncs: Window<Sync>,
    /** Its MPI_Init, or -1. */
    private initCall: i32,
    private readonly initCompletion: f64,
    private readonly zero: Totals,
  ) {
    this.collective = collectives.start;
    this.teamSync = teamSyncs.start;
    this.init = new Mark(zero);
    this.meeting = new Mark(zero);
  }

  @inline get startsLate(): bool {
    return this.walk.calls.start > this.walk.calls.first;
  }

  moveTo(call: i32): void {
    for (; this.stop < call; this.stop = this.nextStop()) if (this.stop >= 0) this.mark(this.stop);
    this.walk.moveTo(call);
  }

  periodAt(time: f64): i32 {
    if (time >= this.periodFrom && time < this.periodTo) return this.period;
    const end = nextPeriodAt(this.id, time);
    this.periodFrom = end === this.periodTo ? min(time, this.periodFrom) : time;
    this.periodTo = end;
    this.period = periodAt(this.id, time);
    return this.period;
  }

  private nextStop(): i32 {
    let stop = this.initCall >= 0 ? this.initCall : i32.MAX_VALUE;
    if (this.teamSync < this.teamSyncs.end) stop = min(stop, this.teamSyncs.at(this.teamSync).call);
    for (; this.collective < this.collectives.end; this.collective++) {
      const sync = this.collectives.at(this.collective);
      if (sync.instance >= 0) return min(stop, sync.call);
    }
    return stop;
  }

  private mark(call: i32): void {
    this.walk.moveTo(call);
    if (call === this.initCall) {
      this.initCall = -1;
      this.init.set(this.walk, this.initCompletion);
    } else if (this.collective < this.collectives.end && this.collectives.at(this.collective).call === call) {
      this.markCollective(this.collectives.at(this.collective++));
    } else {
      this.teamSync++;
      this.meeting.set(this.walk, 0);
    }
  }

  private markCollective(sync: Sync): void {
    const recent = this.recent;
    let at = 0;
    if (sync.communicator < 0) {
      this.epoch = sync.lastArrival;
      while (this.recentCount > 1) recent[--this.recentCount].clear(this.zero);
    } else while (at < this.recentCount && recent[at].communicator !== sync.communicator) at++;
    if (at === RECENT) at--;
    if (at === recent.length) recent.push(new Mark(this.zero));
    this.recentCount = max(this.recentCount, at + 1);
    const mark = recent[at];
    for (; at > 0; at--) recent[at] = recent[at - 1];
    recent[0] = mark;
    mark.set(this.walk, sync.completion);
    mark.instance = sync.instance;
    mark.communicator = sync.communicator;
  }
}
