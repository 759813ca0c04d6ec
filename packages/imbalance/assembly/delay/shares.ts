// Shares each wait among the call paths and the waits in which its cause spent more time than its waiter.
import { arrayOf, integerOf } from "../../../engine/assembly/tables/arrays";
import { numberOf } from "../../../engine/assembly/tables/host";
import { List, Values } from "../../../engine/assembly/values";
import { Trait } from "../../src/pattern-traits";
import { clip } from "../host";
import { History, Point } from "./history";
import { Log, Logged } from "./log";
import { Slab } from "./slab";
import { Tally } from "./tally";
import { End, Tie, Wait } from "./wait";

const WAITS_AHEAD: i32 = 32;

/** A wait for a location that was itself held up, in the same place of the program, in the wait `by`. */
@unmanaged
export class Link {
  wait: i32;
  by: i32;
  /** What that location computed between the two. */
  computed: f64;
}

/** The ticks of a mark's call that count for an interval. */
function completionOf(tie: i32, end: End, mark: Point, other: Point): f64 {
  if (tie === Tie.None || tie === Tie.Meeting) return 0;
  const ticks = tie === Tie.Collective ? end.sync.completion : mark.leave - other.leave;
  return max(0, ticks);
}

/** An MPI_Sendrecv may go on to wait for a third rank. That comes out of the completion, and is a wait of the interval. */
function waitedLater(end: End, mark: Point): f64 {
  if (end.later >= mark.endWait) return 0;
  return end.later <= mark.wait ? mark.ownWaited : mark.secondWaited;
}

@unmanaged
export class Sharer {
  serverTicks: f64 = 0;
  /** It keeps the reads of `fetchAhead` from being optimised away. */
  touched: i32 = 0;
  readonly links: List<Link> = new List<Link>();
  private readonly tally: Tally = new Tally(integerOf("callPaths"));
  /** A difference of totals below this many ticks is rounding. */
  private readonly rounding: f64 = numberOf("rounding");
  private readonly isNarrowed: bool = integerOf("isNarrowed") === 1;
  private readonly patterns: i32 = integerOf("patterns");
  /** By location: whether it waits by design, and the times at which periods begin. */
  private readonly isServer: Values<u8> = arrayOf<u8>("isServer");
  private readonly edges: Values<f64> = arrayOf<f64>("edges");
  private readonly edgeCount: i32 = integerOf("edgeCount");
  /** By how many edges have passed. */
  private readonly periods: Values<u8> = arrayOf<u8>("periods");

  constructor(
    private readonly slab: Slab,
    private readonly history: History,
  ) {}

  /** Logs a location's waits from a row on, for as long as they are due by some time. Returns the next row. */
  share(location: i32, firstRow: i32, until: f64, log: Log): i32 {
    const slab = this.slab;
    const reader = slab.reader;
    const part = slab.parts[location];
    const stretch = log.beginStretch(firstRow);
    for (let row = firstRow; row < part.endRow; stretch.endRow = ++row) {
      const at = reader.placeOf(part, row);
      if (reader.keyAt(at) > until) break;
      const number = part.firstWait + row - part.firstRow;
      if (number % WAITS_AHEAD === 0) this.fetchAhead(number);
      this.logWait(slab.at(number), row, at, log);
    }
    return stretch.endRow;
  }

  /** What the causes did lies all over the memory. Touched in a loop of their own, many of the reads wait together. */
  private fetchAhead(first: i32): void {
    const history = this.history;
    let touched = 0;
    for (let number = first, end = min(this.slab.length, first + WAITS_AHEAD); number < end; number++) {
      const cause = this.slab.at(number).cause;
      touched += history.touch(cause.mark) + history.touch(cause.call);
    }
    this.touched = touched;
  }

  private logWait(wait: Wait, row: i32, at: i32, log: Log): void {
    const reader = this.slab.reader;
    const start = reader.start[at];
    const callPath = reader.callPath[at];
    const location = wait.waiter.location;
    const logged = log.waits.push();
    logged.ticks = reader.ticks[at];
    logged.due = reader.due[at];
    const end = start + logged.ticks;
    logged.other = wait.cause.location;
    logged.symptom = callPath * this.patterns + reader.pattern[at];
    logged.traits = wait.traits;
    logged.selected = this.isNarrowed ? clip(location, callPath, start, end) : logged.ticks;
    // Waits between devices are charged in src/causes/delay/devices.ts.
    if (wait.traits & Trait.OnDevice) logged.selected = 0;
    if (this.isServer[location]) {
      this.serverTicks += logged.selected;
      logged.selected = 0;
    }
    this.compare(wait, logged, log);

    // A wait for a message is a link if it was under way while its cause was held up.
    const late = this.history.points[wait.cause.call];
    if (late.heldIn !== this.slab.callers[callPath] || !(wait.traits & Trait.Message)) return;
    if (logged.endHeld <= logged.firstHeld || logged.other === location) return;
    if (start >= late.released + max(0, end - late.released) / 2) return;
    const link = this.links.push();
    link.wait = row;
    link.by = logged.endHeld - 1;
    link.computed = late.computed;
  }

  @inline private compare(wait: Wait, logged: Logged, log: Log): void {
    const history = this.history;
    const tally = this.tally;
    const own = history.points[wait.waiter.mark];
    const theirs = history.points[wait.cause.mark];
    const late = history.points[wait.cause.call];

    // An interval begins at the entry into its mark's call, so all of that but its completion is taken out again.
    tally.clear();
    history.addInterval(tally, theirs, late, false);
    const completion = completionOf(wait.tie, wait.cause, theirs, own);
    const later = waitedLater(wait.cause, theirs);
    const opening = min(completion, later);
    tally.add(theirs.callPath, completion - opening - (theirs.leave - theirs.enter - theirs.ownWaited));
    history.addInterval(tally, own, history.points[wait.waiter.call], true);
    const ownCompletion = completionOf(wait.tie, wait.waiter, own, theirs) - waitedLater(wait.waiter, own);
    tally.change(own.callPath, own.leave - own.enter - own.ownWaited - max(0, ownCompletion));

    let total = late.waited - (theirs.waited + theirs.ownWaited - opening);
    // No call path is to blame for the time before a location's first event.
    if (own.isStart && theirs.isStart) total += max(0, theirs.enter - own.enter);
    const shares = log.shares;
    const rounding = this.rounding;
    shares.reserve(tally.length);
    let end = shares.length;
    for (let at = 0, length = tally.length, all = shares.all; at < length; at++) {
      const callPath = tally.callPaths[at];
      const extra = tally.of(callPath);
      // Without a branch, which would be mispredicted half of the time.
      const counts = i32(extra > rounding);
      all[end].callPath = callPath;
      all[end].ticks = extra;
      total += extra * f64(counts);
      end += counts;
    }
    logged.endShare = shares.length = end;
    logged.total = total > rounding ? total : 0;
    logged.firstHeld = theirs.endWait;
    logged.endHeld = late.wait;
    logged.openingWaits = u8(opening > 0 ? theirs.endWait - max(wait.cause.later, theirs.wait) : 0);
    logged.openingShare = opening > 0 ? opening / later : 0;
    logged.period = this.periodAt(logged.other, (theirs.leave + late.enter) / 2);
  }

  @inline private periodAt(location: i32, time: f64): u8 {
    const edges = this.edges.from(location * this.edgeCount);
    let passed = 0;
    while (passed < this.edgeCount && time >= edges[passed]) passed++;
    return this.periods[passed];
  }
}
