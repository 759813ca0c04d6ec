// Charges each wait, with what it has inherited, to its shares.
import { Key, Keyed } from "../../../engine/assembly/keyed";
import { arrayOf, integerOf, keepList } from "../../../engine/assembly/tables/arrays";
import { Records, Values } from "../../../engine/assembly/values";
import { MIN_SYMPTOM_SHARE, PAYERS, Payer, Trait } from "../../src/pattern-traits";
import { Log, Logged } from "./log";
import { directRate, Rate } from "./rates";

/** The keys and the sums are those of `Charges` in src/causes/delay/sweep.ts. */
@unmanaged
class Charge extends Key {
  direct: f64;
  indirect: f64;
}

@unmanaged
class Symptom extends Key {
  ticks: f64;
  worstTicks: f64;
  worst: f64;
}

@unmanaged
class BetweenGroups extends Key {
  ticks: f64;
}

@unmanaged
export class Charges {
  private readonly charges: Keyed<Charge> = new Keyed<Charge>();
  private readonly symptoms: Keyed<Symptom> = new Keyed<Symptom>();
  private readonly betweenGroups: Keyed<BetweenGroups> = new Keyed<BetweenGroups>();
  private readonly periods: i32 = integerOf("periodCount");
  /** By location: the program that it belongs to. */
  private readonly groups: Values<i32> = arrayOf<i32>("groups");

  constructor(
    private readonly log: Log,
    private readonly rates: Records<Rate>,
  ) {}

  chargeLocation(location: i32): void {
    const stretch = this.log.stretches[location];
    for (let row = stretch.firstRow, at = stretch.firstWait; row < stretch.endRow; row++, at++) {
      const wait = this.log.waits[at];
      if (wait.total === 0) continue;
      const ofRanks = wait.ticks * this.rates[at].ofRanks;
      const ofThreads = wait.ticks * this.rates[at].ofThreads;
      if (wait.traits & Trait.Thread) this.charge(at, row, Payer.Threads, wait.selected, ofRanks + ofThreads);
      else {
        const isApart = this.groups[location] !== this.groups[wait.other];
        this.charge(at, row, isApart ? Payer.OtherGroup : Payer.Ranks, wait.selected, ofRanks);
        if (isApart && wait.selected + ofRanks > 0)
          this.betweenGroups.at(this.groups[location], this.groups[wait.other]).ticks += wait.selected + ofRanks;
        if (ofThreads > 0) this.charge(at, row, Payer.Bystanders, 0, ofThreads);
      }
    }
  }

  toHost(): void {
    keepList("charges", this.charges.records);
    keepList("symptoms", this.symptoms.records);
    keepList("betweenGroups", this.betweenGroups.records);
  }

  private charge(at: i32, row: i32, payer: Payer, selected: f64, inherited: f64): void {
    if (selected + inherited === 0) return;
    const wait: Logged = this.log.waits[at];
    const shares = this.log.shares.all;
    const direct = directRate(wait, selected);
    const indirect = inherited / wait.total;
    const filings = PAYERS * this.periods;
    const filing = payer * this.periods + wait.period;
    const least = wait.total * MIN_SYMPTOM_SHARE;
    for (let share = at > 0 ? this.log.waits[at - 1].endShare : 0; share < wait.endShare; share++) {
      const callPath = shares[share].callPath;
      const ticks = shares[share].ticks;
      const charge = this.charges.at(callPath, wait.other * filings + filing);
      charge.direct += direct * ticks;
      charge.indirect += indirect * ticks;
      if (ticks < least) continue;
      const symptom = this.symptoms.at(callPath * filings + filing, wait.symptom);
      const cost = (direct + indirect) * ticks;
      symptom.ticks += cost;
      if (cost <= symptom.worstTicks) continue;
      symptom.worstTicks = cost;
      symptom.worst = row;
    }
  }
}
