// Passes cost backward, from each wait to the waits that held up its cause.
import { Reader } from "../../../engine/assembly/tables/reader";
import { List, Records, Values } from "../../../engine/assembly/values";
import { Trait } from "../../src/pattern-traits";
import { Log, Logged } from "./log";

/**
 * What each tick of a wait inherits from later waits. Until the wait is taken, it is the change from the location's next
 * wait, so that passing cost to a range of waits takes two steps. The waiting of threads is passed on by itself, so
 * that a rank's cost never holds that of its idle threads.
 */
@unmanaged
export class Rate {
  ofRanks: f64;
  ofThreads: f64;
  /** The later waits whose range ends here, and which have yet to be taken. */
  missing: i64;
}

/** A change of rate for a wait before the log. */
@unmanaged
export class Carried {
  ofRanks: f64;
  ofThreads: f64;
  location: i32;
  row: i32;
}

/** A location on its way backward. */
@unmanaged
class Front {
  /** The sums of the changes so far. */
  ofRanks: f64;
  ofThreads: f64;
  /** Its waits from this row on have been taken. */
  row: i32;
  /** Its first row in the log, and in the run. */
  firstRow: i32;
  lowestRow: i32;
  /** From a row to its place in the log. */
  shift: i32;
}

/** What a tick of a wait's total costs directly. A message's cause cannot be charged more than its delay. */
export function directRate(wait: Logged, selected: f64): f64 {
  return selected / (wait.traits & Trait.Message && wait.ticks > wait.total ? wait.ticks : wait.total);
}

/** Rounding leaves traces of rates that were added and taken away again. */
function withoutTraces(rate: f64): f64 {
  return rate > 1e-9 ? rate : 0;
}

@unmanaged
export class Rates {
  /** By place in the log. */
  readonly rates: Records<Rate>;
  readonly carried: List<Carried> = new List<Carried>();
  private readonly fronts: Records<Front>;
  /** A stack of locations that may be able to go on. */
  private readonly ready: Values<i32>;
  private readyCount: i32 = 0;

  constructor(private readonly log: Log) {
    const table = new Reader("waits");
    const locations = log.stretches.length;
    this.rates = Records.zeros<Rate>(log.waits.length);
    this.fronts = Records.zeros<Front>(locations);
    this.ready = Values.of<i32>(2 * locations + 1);
    for (let location = 0; location < locations; location++) {
      const stretch = log.stretches[location];
      const front = this.fronts[location];
      front.row = stretch.endRow;
      front.firstRow = stretch.firstRow;
      front.lowestRow = table.first(location);
      front.shift = stretch.firstWait - stretch.firstRow;
      this.ready[this.readyCount++] = location;
    }
  }

  /** Adds to the rate of a wait, and of all earlier ones of its location. */
  @inline add(location: i32, row: i32, ofRanks: f64, ofThreads: f64): void {
    const front = this.fronts[location];
    if (row >= front.firstRow) {
      this.rates[row + front.shift].ofRanks += ofRanks;
      this.rates[row + front.shift].ofThreads += ofThreads;
    } else if (row >= front.lowestRow) this.carry(location, row, ofRanks, ofThreads);
  }

  /** Takes each wait after all that pass cost on to it. */
  passOn(): void {
    const locations = this.log.stretches.length;
    for (let location = 0; location < locations; location++) this.countMissing(location);
    do while (this.readyCount > 0) this.advance(this.ready[--this.readyCount]);
    while (this.breakCircle());
    for (let location = 0; location < locations; location++) {
      const front = this.fronts[location];
      this.add(location, front.firstRow - 1, front.ofRanks, front.ofThreads);
    }
  }

  private carry(location: i32, row: i32, ofRanks: f64, ofThreads: f64): void {
    if (ofRanks === 0 && ofThreads === 0) return;
    const carried = this.carried.push();
    carried.ofRanks = ofRanks;
    carried.ofThreads = ofThreads;
    carried.location = location;
    carried.row = row;
  }

  /** The last row in the log that a wait passes cost on to, or -1. */
  @inline private targetOf(wait: Logged): i32 {
    const stretch = this.log.stretches[wait.other];
    const end = min(wait.endHeld, stretch.endRow);
    return end > max(stretch.firstRow, wait.firstHeld - wait.openingWaits) ? end - 1 : -1;
  }

  private countMissing(location: i32): void {
    const front = this.fronts[location];
    for (let row = front.firstRow; row < front.row; row++) {
      const wait = this.log.waits[row + front.shift];
      const target = this.targetOf(wait);
      if (target >= 0) this.rates[target + this.fronts[wait.other].shift].missing++;
    }
  }

  private advance(location: i32): void {
    const front = this.fronts[location];
    while (front.row > front.firstRow && this.rates[front.row - 1 + front.shift].missing <= 0) {
      const at = --front.row + front.shift;
      const wait = this.log.waits[at];
      const rate = this.rates[at];
      front.ofRanks += rate.ofRanks;
      front.ofThreads += rate.ofThreads;
      rate.ofRanks = withoutTraces(front.ofRanks);
      rate.ofThreads = withoutTraces(front.ofThreads);
      if (wait.total > 0 && wait.endHeld > wait.firstHeld - wait.openingWaits) this.passOnFrom(wait, rate);
      const target = this.targetOf(wait);
      const other = this.fronts[wait.other];
      if (
        target >= 0 &&
        --this.rates[target + other.shift].missing === 0 &&
        target === other.row - 1 &&
        other !== front
      )
        this.ready[this.readyCount++] = wait.other;
    }
  }

  @inline private passOnFrom(wait: Logged, rate: Rate): void {
    const direct = directRate(wait, wait.selected);
    const perTick = wait.ticks / wait.total;
    const isThread = (wait.traits & Trait.Thread) !== 0;
    const ofRanks = rate.ofRanks * perTick + (isThread ? 0 : direct);
    const ofThreads = rate.ofThreads * perTick + (isThread ? direct : 0);
    // Only where clocks are off have some of them been taken already.
    const end = min(wait.endHeld, this.fronts[wait.other].row);
    this.addToRange(wait.other, wait.firstHeld, end, ofRanks, ofThreads);
    if (wait.openingWaits === 0) return;
    const share = wait.openingShare;
    const first = wait.firstHeld - wait.openingWaits;
    this.addToRange(wait.other, first, min(wait.firstHeld, end), share * ofRanks, share * ofThreads);
  }

  @inline private addToRange(location: i32, first: i32, end: i32, ofRanks: f64, ofThreads: f64): void {
    if (end <= first) return;
    this.add(location, end - 1, ofRanks, ofThreads);
    this.add(location, first - 1, -ofRanks, -ofThreads);
  }

  /** Where clocks are off, waits can seem to hold each other up. The one that is due last goes first. */
  private breakCircle(): bool {
    let last = -1;
    for (let location = 0; location < this.log.stretches.length; location++) {
      const front = this.fronts[location];
      const at = front.row - 1 + front.shift;
      if (front.row === front.firstRow || (last >= 0 && this.log.waits[at].due <= this.log.waits[last].due)) continue;
      last = at;
      this.ready[0] = location;
    }
    if (last < 0) return false;
    this.rates[last].missing = 0;
    this.readyCount = 1;
    return true;
  }
}
