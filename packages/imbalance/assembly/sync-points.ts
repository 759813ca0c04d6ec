import { Pairs } from "../../engine/assembly/pairs";
import { Location } from "./location";
import { Totals } from "./totals";
import { Mark } from "./walk";

/** The last wait of one location for another. */
@unmanaged
class LastWait {
  constructor(
    readonly waiter: Mark,
    readonly cause: Mark,
  ) {}
}

/** Knows where any two locations last synchronised. */
export class SyncPoints {
  /** Set by `find`. */
  waiterMark: Mark;
  causeMark: Mark;
  private readonly start: Mark;
  private readonly lastWaits: Pairs<LastWait> = new Pairs<LastWait>();
  /** Those of them that mark something. */
  private readonly marked: LastWait[] = [];

  constructor(private readonly zero: Totals) {
    const start = new Mark(zero);
    this.start = start;
    this.waiterMark = start;
    this.causeMark = start;
  }

  /**
   * For threads that is their last meeting. For ranks it is the later of their last collective, or else MPI_Init, and
   * the last wait of either for the other.
   */
  find(waiter: Location, cause: Location, areThreads: bool): void {
    this.waiterMark = areThreads ? waiter.meeting : this.start;
    this.causeMark = areThreads ? cause.meeting : this.start;
    if (areThreads) return;
    for (let own = 0; own < waiter.recentCount && this.waiterMark.call < 0; own++) {
      for (let theirs = 0; theirs < cause.recentCount; theirs++) {
        if (cause.recent[theirs].instance === waiter.recent[own].instance)
          this.consider(waiter, waiter.recent[own], cause, cause.recent[theirs]);
      }
    }
    if (this.waiterMark.call < 0) this.consider(waiter, waiter.init, cause, cause.init);
    if (this.marked.length === 0) return;
    const forth = this.lastWaits.find(waiter.id, cause.id);
    const back = this.lastWaits.find(cause.id, waiter.id);
    const waits = this.lastWaits.values;
    if (forth >= 0) this.consider(waiter, waits[forth].waiter, cause, waits[forth].cause);
    if (back >= 0) this.consider(waiter, waits[back].cause, cause, waits[back].waiter);
  }

  /** A wait synchronises its two locations, which stand at its two calls. */
  markWait(waiter: Location, cause: Location): void {
    const known = this.lastWaits.find(waiter.id, cause.id);
    const wait =
      known >= 0
        ? this.lastWaits.values[known]
        : this.lastWaits.add(waiter.id, cause.id, new LastWait(new Mark(this.zero), new Mark(this.zero)));
    if (wait.waiter.call < 0) this.marked.push(wait);
    const longer = waiter.walk.calls.at(waiter.walk.call).leave - cause.walk.calls.at(cause.walk.call).leave;
    wait.waiter.set(waiter.walk, longer, waiter.nextWait + 1);
    wait.cause.set(cause.walk, -longer, cause.walk.wait);
  }

  /** For when all locations have synchronised since. */
  forgetWaits(): void {
    while (this.marked.length > 0) {
      const wait = this.marked.pop();
      wait.waiter.clear(this.zero);
      wait.cause.clear(this.zero);
    }
  }

  @inline private consider(waiter: Location, own: Mark, cause: Location, theirs: Mark): void {
    if (own.call <= this.waiterMark.call || theirs.call < 0) return;
    if (own.call >= waiter.walk.call || theirs.call >= cause.walk.call) return;
    this.waiterMark = own;
    this.causeMark = theirs;
  }
}
