import { Charges } from "./charges";
import { noteDoubt, noteLink } from "./host";
import { Location } from "./location";
import { Logged, Share } from "./log";
import { Wait, WaitFlag } from "./rows";
import { SyncPoints } from "./sync-points";
import { Gains, Totals } from "./totals";
import { WaitOrder } from "./wait-order";
import { Mark } from "./walk";

/** A shorter log is not worth settling. */
const SETTLED_WAITS: i32 = 1024;

const MAX_CALLS_IN_LINK: i32 = 64;

/** Whether a wait for a message was under way while its cause was held up `before`, in the same place of the program. */
function isLink(wait: Wait, before: Wait): bool {
  if (!(wait.flags & before.flags & WaitFlag.Message)) return false;
  if (wait.caller !== before.caller || wait.cause - before.call > MAX_CALLS_IN_LINK) return false;
  const released = before.start + before.ticks;
  return wait.start < released + max(0, wait.start + wait.ticks - released) / 2;
}

/** Takes the waits in time order, when both locations stand at the wait's calls, and logs what each is shared among. */
export class Sweep {
  serverTicks: f64 = 0;
  readonly charges: Charges;
  private readonly order: WaitOrder;
  private readonly points: SyncPoints;
  /** The interval from `lateMark` to the call `lateCall`. All members of a collective wait for the same one. */
  private readonly late: Gains;
  private lateMark: Mark | null = null;
  private lateCall: i32 = -1;
  private latePeriod: i32 = 0;

  constructor(
    private readonly locations: Location[],
    zero: Totals,
    callPaths: i32,
    periods: i32,
    private readonly patterns: i32,
    /** A difference of running totals below this many ticks is rounding. */
    private readonly rounding: f64,
    /** Whether every location that waits takes part in the collectives of all ranks. */
    private readonly meetsWhole: bool,
    /** The latest `epoch` of a location, or the slab's start. */
    private epoch: f64,
  ) {
    this.charges = new Charges(locations, callPaths, periods, Number.isFinite(epoch));
    this.order = new WaitOrder(locations);
    this.points = new SyncPoints(zero);
    this.late = new Gains(callPaths);
  }

  /** Takes the next wait. False if there is none. */
  step(): bool {
    const waiter = this.order.first();
    if (!waiter) return false;
    const wait = waiter.walk.waits.at(waiter.nextWait);
    const cause = this.locations[wait.other];
    if (waiter.nextWait >= waiter.firstWait) this.take(waiter, wait.call, cause, wait.cause);
    else if (wait.flags & WaitFlag.Pairs && waiter !== cause && wait.cause >= cause.waitsFrom) {
      const causeCall = wait.cause;
      waiter.moveTo(wait.call);
      cause.moveTo(causeCall);
      this.markWait(waiter, cause);
    }
    waiter.nextWait++;
    this.order.schedule(waiter);
    return true;
  }

  private markWait(waiter: Location, cause: Location): void {
    this.points.markWait(waiter, cause);
    this.lateCall = -1;
  }

  private take(waiter: Location, call: i32, cause: Location, causeCall: i32): void {
    waiter.moveTo(call);
    cause.moveTo(causeCall);
    // No cost passes a collective of all ranks.
    const epoch = max(waiter.epoch, cause.epoch);
    if (epoch > this.epoch && this.meetsWhole && this.charges.length >= max(SETTLED_WAITS, this.locations.length)) {
      this.charges.settle();
      this.points.forgetWaits();
    }
    this.epoch = max(this.epoch, epoch);
    this.share(waiter, cause);
  }

  private share(waiter: Location, cause: Location): void {
    const row = waiter.nextWait;
    const wait = waiter.walk.waits.at(row);
    this.points.find(waiter, cause, (wait.flags & WaitFlag.Thread) !== 0);
    const own = this.points.waiterMark;
    const theirs = this.points.causeMark;
    if (own.call < waiter.waitsFrom || theirs.call < cause.waitsFrom)
      noteDoubt(waiter.id, cause.id, (own.call < 0 && waiter.startsLate) || (theirs.call < 0 && cause.startsLate));
    if (this.lateCall !== cause.walk.call || this.lateMark !== theirs) this.measureLate(cause, theirs);

    let total = cause.walk.waited - theirs.waited;
    // No call path is to blame for the time before a location's first event.
    if (own.call < 0 && theirs.call < 0) total += max(0, cause.walk.start - waiter.walk.start);
    let shares = 0;
    for (let at = 0; at < this.late.length; at++) {
      const callPath = this.late.callPaths[at];
      const correction = callPath === own.callPath ? own.correction : 0;
      const extra = this.late.ticks[at] - (waiter.walk.totals.of(callPath) - own.totals.of(callPath) + correction);
      if (extra <= this.rounding) continue;
      const share = this.charges.log.push<Share>();
      share.callPath = callPath;
      share.ticks = extra;
      total += extra;
      shares++;
    }

    const logged = this.charges.log.push<Logged>();
    this.charges.length++;
    logged.ticks = wait.ticks;
    logged.selected = waiter.isServer ? 0 : wait.selected;
    logged.total = total > this.rounding ? total : 0;
    logged.row = row;
    logged.location = waiter.id;
    logged.other = cause.id;
    logged.firstHeld = max(cause.walk.waits.first, theirs.wait);
    logged.endHeld = min(cause.walk.wait, cause.nextWait);
    logged.shares = shares;
    logged.symptom = wait.callPath * this.patterns + wait.pattern;
    logged.period = u16(this.latePeriod);
    logged.flags = u8(wait.flags);
    logged.openingWaits = u8(theirs.openingWaits);
    logged.openingShare = theirs.openingShare;
    if (waiter.isServer) this.serverTicks += wait.selected;
    const before = logged.endHeld - 1;
    if (before >= logged.firstHeld && waiter !== cause && isLink(wait, cause.walk.waits.at(before)))
      noteLink(row, before);
    if (wait.flags & WaitFlag.Pairs && waiter !== cause) this.markWait(waiter, cause);
  }

  private measureLate(cause: Location, mark: Mark): void {
    const walk = cause.walk;
    this.lateMark = mark;
    this.lateCall = walk.call;
    this.late.length = 0;
    walk.totals.listGains(mark.totals, this.late, Totals.height, 0);
    this.late.add(mark.callPath, mark.correction);
    const begin = mark.call < 0 ? walk.start : mark.leave;
    this.latePeriod = cause.periodAt((begin + walk.calls.at(walk.call).enter) / 2);
  }
}
