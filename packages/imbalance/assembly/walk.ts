import { Call, Segment, Wait, Window } from "./rows";
import { Totals } from "./totals";

/** Follows a location from call to call, with its exclusive time by call path so far, less its waits. */
export class Walk {
  /** The call at whose entry it stands, its first wait from there on, and the ticks of those before. */
  call: i32;
  wait: i32;
  waited: f64 = 0;
  private segment: i32;

  constructor(
    readonly calls: Window<Call>,
    private readonly segments: Window<Segment>,
    readonly waits: Window<Wait>,
    /** The time of the location's first event. */
    readonly start: f64,
    public totals: Totals,
  ) {
    this.call = calls.start;
    this.wait = waits.start;
    this.segment = segments.start;
  }

  /** Adds the time before the first call. */
  begin(): void {
    if (this.call === this.calls.end || this.call > this.calls.first) return;
    const first = this.calls.at(this.call);
    this.totals = this.totals.own(Totals.height);
    this.totals.add(first.caller, first.enter - this.start);
    this.addSegments(this.call, first.caller, 1);
  }

  @inline moveTo(call: i32): void {
    if (call > this.call) this.add(this.call, call, 1);
    else if (call < this.call) this.goBack(call);
    this.call = call;
  }

  /** Only a wait that ends before its cause begins is taken out of turn. */
  private goBack(call: i32): void {
    while (this.segment > this.segments.first && this.segments.at(this.segment - 1).call > call) this.segment--;
    while (this.wait > this.waits.first && this.waits.at(this.wait - 1).call >= call) this.wait--;
    const segment = this.segment;
    const wait = this.wait;
    this.add(call, this.call, -1);
    this.segment = segment;
    this.wait = wait;
  }

  private add(from: i32, to: i32, sign: f64): void {
    const totals = this.totals.own(Totals.height);
    this.totals = totals;
    let own = this.calls.at(from);
    for (let call = from; call < to; call++) {
      let ticks = own.leave - own.enter;
      for (; this.wait < this.waits.end; this.wait++) {
        const wait = this.waits.at(this.wait);
        if (wait.call > call) break;
        ticks -= wait.ticks;
        this.waited += sign * wait.ticks;
      }
      totals.add(own.callPath, sign * ticks);
      const leave = own.leave;
      own = this.calls.at(call + 1);
      totals.add(own.caller, sign * (own.enter - leave));
      this.addSegments(call + 1, own.caller, sign);
    }
  }

  /** Moves the parts of the gap before a call from its caller to the call paths that had them. */
  @inline private addSegments(call: i32, caller: i32, sign: f64): void {
    for (; this.segment < this.segments.end; this.segment++) {
      const segment = this.segments.at(this.segment);
      if (segment.call > call) break;
      this.totals.add(segment.callPath, sign * segment.ticks);
      this.totals.add(caller, -sign * segment.ticks);
    }
  }
}

/** Where a location stood when it synchronised. An interval runs from a mark to the entry into a later call. */
export class Mark {
  /** -1 while it marks nothing but the location's start. */
  call: i32 = -1;
  callPath: i32 = 0;
  leave: f64 = 0;
  /** What to add to the call's path, so that only the call's completion counts for an interval. */
  correction: f64 = 0;
  /** The location's first wait after the call, and the ticks of those before. */
  wait: i32 = -1;
  waited: f64 = 0;
  /** How many of the call's own waits reach into the interval, and which share of them does. */
  openingWaits: i32 = 0;
  openingShare: f64 = 0;
  /** For a collective. */
  instance: i32 = -1;
  communicator: i32 = -1;

  /** `totals` are those at the call's entry. */
  constructor(public totals: Totals) {
    totals.keep();
  }

  /**
   * `completion` is how much of the call counts for the interval. An MPI_Sendrecv may go on to wait for a third rank, so
   * the call's waits from the row `later` on are taken out of that, and are waits of the interval.
   */
  set(walk: Walk, completion: f64, later: i32 = i32.MAX_VALUE): void {
    let wait = walk.wait;
    let waited: f64 = 0;
    let waitedLater: f64 = 0;
    for (; wait < walk.waits.end && walk.waits.at(wait).call === walk.call; wait++) {
      const ticks = walk.waits.at(wait).ticks;
      waited += ticks;
      if (wait >= later) waitedLater += ticks;
    }
    const opening = min(max(0, completion), waitedLater);
    const call = walk.calls.at(walk.call);
    this.call = walk.call;
    this.callPath = call.callPath;
    this.leave = call.leave;
    this.correction = max(0, completion) - opening - (call.leave - call.enter - waited);
    this.wait = wait;
    this.waited = walk.waited + waited - opening;
    this.openingWaits = opening > 0 ? wait - later : 0;
    this.openingShare = opening > 0 ? opening / waitedLater : 0;
    this.replace(walk.totals);
  }

  clear(zero: Totals): void {
    this.call = this.instance = -1;
    this.replace(zero);
  }

  @inline private replace(totals: Totals): void {
    totals.keep();
    this.totals.release(Totals.height);
    this.totals = totals;
  }
}
