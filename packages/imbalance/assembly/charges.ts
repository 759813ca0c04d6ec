import { Pairs } from "../../engine/assembly/pairs";
import { reportCharge, reportGroups, reportSymptom } from "./host";
import { Location } from "./location";
import { Log, Logged, Share } from "./log";
import { Rates } from "./rates";
import { WaitFlag } from "./rows";
import { Gains } from "./totals";

/** As in src/causes/delay.ts. */
enum Payer {
  Ranks = 0,
  OtherGroup = 1,
  Threads = 2,
  Bystanders = 3,
}
const PAYERS: i32 = 4;

/** A call path with less than this share of a wait is not named as a cause of it. */
const MIN_SYMPTOM_SHARE: f64 = 0.02;

@unmanaged
class Sum {
  direct: f64 = 0;
  indirect: f64 = 0;
  /** The largest single charge, and its wait. */
  worstTicks: f64 = 0;
  worst: i32 = 0;
}

function sumAt(sums: Pairs<Sum>, first: i32, second: i32): Sum {
  const known = sums.find(first, second);
  return known >= 0 ? sums.values[known] : sums.add(first, second, new Sum());
}

/** Takes the logged waits latest first, charges each to its shares, and passes the rest on to earlier waits. */
export class Charges {
  readonly log: Log = new Log();
  /** The waits in the log. */
  length: i32 = 0;
  private readonly charges: Pairs<Sum> = new Pairs<Sum>();
  private readonly symptoms: Pairs<Sum> = new Pairs<Sum>();
  private readonly betweenGroups: Pairs<Sum> = new Pairs<Sum>();
  /** The waiting of threads is passed on by itself, so that a rank's cost never holds that of its idle threads. */
  private readonly ofRanks: Rates;
  private readonly ofThreads: Rates;
  /** By location: its first wait in the log. */
  readonly firstLogged: StaticArray<i32>;
  private readonly wait: Logged = new Logged();
  private readonly shares: Gains;

  constructor(
    private readonly locations: Location[],
    callPaths: i32,
    private readonly periods: i32,
    /** Whether cost may pass from the log to waits before the slab. */
    public isOpen: bool,
  ) {
    const rows = locations[locations.length - 1].walk.waits.end;
    this.ofRanks = new Rates(rows, locations.length);
    this.ofThreads = new Rates(rows, locations.length);
    this.shares = new Gains(callPaths);
    this.firstLogged = new StaticArray<i32>(locations.length);
    this.beginLog();
  }

  /** Charges all that is logged. No later wait can pass cost on to that. */
  settle(): void {
    for (; this.length > 0; this.length--) this.settleLast();
    if (this.isOpen) {
      this.ofRanks.report(false);
      this.ofThreads.report(true);
    }
    this.isOpen = false;
    this.beginLog();
  }

  inherit(ofThreads: bool, row: i32, rate: f64): void {
    (ofThreads ? this.ofThreads : this.ofRanks).add(row, rate);
  }

  report(): void {
    for (let at = 0, sums = this.charges; at < sums.values.length; at++)
      reportCharge(sums.firsts[at], sums.seconds[at], sums.values[at].direct, sums.values[at].indirect);
    for (let at = 0, sums = this.symptoms; at < sums.values.length; at++) {
      const sum = sums.values[at];
      reportSymptom(sums.firsts[at], sums.seconds[at], sum.direct, sum.worstTicks, sum.worst);
    }
    for (let at = 0, sums = this.betweenGroups; at < sums.values.length; at++)
      reportGroups(sums.firsts[at], sums.seconds[at], sums.values[at].direct);
  }

  private beginLog(): void {
    for (let id = 0; id < this.locations.length; id++)
      this.firstLogged[id] = max(this.locations[id].nextWait, this.locations[id].firstWait);
  }

  private settleLast(): void {
    // Its shares may lie in the piece before, which takes its place.
    const logged = changetype<usize>(this.log.pop<Logged>());
    const wait = this.wait;
    for (let at: usize = 0; at < offsetof<Logged>(); at += 8)
      store<u64>(changetype<usize>(wait) + at, load<u64>(logged + at));
    this.shares.length = 0;
    for (let share = 0; share < wait.shares; share++) {
      const next = this.log.pop<Share>();
      this.shares.offer(next.callPath, next.ticks);
    }
    const isThread = (wait.flags & WaitFlag.Thread) !== 0;
    const isApart = this.locations[wait.location].group !== this.locations[wait.other].group;
    const payer = isApart ? Payer.OtherGroup : Payer.Ranks;
    this.charge(this.ofRanks, isThread ? 0 : wait.selected, isThread ? Payer.Threads : payer);
    this.charge(this.ofThreads, isThread ? wait.selected : 0, isThread ? Payer.Threads : Payer.Bystanders);
  }

  private charge(rates: Rates, selected: f64, payer: Payer): void {
    const wait = this.wait;
    const isLowest = wait.row === this.lowest(wait.location);
    const inherited = wait.ticks * rates.take(wait.location, wait.row, isLowest);
    if (!isLowest && wait.row === this.firstLogged[wait.location]) rates.leave(wait.location, wait.row - 1);
    if (wait.total === 0 || selected + inherited === 0) return;
    const direct = selected / (wait.flags & WaitFlag.Message ? max(wait.total, wait.ticks) : wait.total);
    const indirect = inherited / wait.total;
    const filings = PAYERS * this.periods;
    const filing = payer * this.periods + wait.period;
    for (let share = 0; share < this.shares.length; share++) {
      const callPath = this.shares.callPaths[share];
      const ticks = this.shares.ticks[share];
      const sum = sumAt(this.charges, callPath, wait.other * filings + filing);
      sum.direct += direct * ticks;
      sum.indirect += indirect * ticks;
      if (ticks >= wait.total * MIN_SYMPTOM_SHARE)
        this.noteSymptom(callPath * filings + filing, (direct + indirect) * ticks);
    }
    if (payer === Payer.OtherGroup) {
      const sum = sumAt(this.betweenGroups, this.locations[wait.location].group, this.locations[wait.other].group);
      sum.direct += selected + inherited;
    }
    const rate = direct + indirect;
    this.passOn(rates, wait.firstHeld, wait.endHeld, rate);
    this.passOn(rates, wait.firstHeld - wait.openingWaits, min(wait.firstHeld, wait.endHeld), rate * wait.openingShare);
  }

  /** A location's earliest wait that cost may reach. */
  @inline private lowest(location: i32): i32 {
    return this.isOpen ? this.locations[location].walk.waits.first : this.firstLogged[location];
  }

  /** To some waits of the location that the present wait is for. */
  @inline private passOn(rates: Rates, first: i32, end: i32, rate: f64): void {
    const lowest = this.lowest(this.wait.other);
    if (end <= max(first, lowest)) return;
    rates.add(end - 1, rate);
    if (first > lowest) rates.add(first - 1, -rate);
  }

  private noteSymptom(cause: i32, ticks: f64): void {
    const sum = sumAt(this.symptoms, cause, this.wait.symptom);
    sum.direct += ticks;
    if (ticks <= sum.worstTicks) return;
    sum.worstTicks = ticks;
    sum.worst = this.wait.row;
  }
}
