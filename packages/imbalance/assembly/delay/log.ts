import { keepList, listOf } from "../../../engine/assembly/tables/arrays";
import { List } from "../../../engine/assembly/values";
import { PathTicks } from "./tally";

/**
 * A wait, whose `total` is made of its shares, of its cause's waits from `firstHeld` up to `endHeld`, and of a share of
 * the `openingWaits` before those.
 */
@unmanaged
export class Logged {
  due: f64;
  ticks: f64;
  /** The ticks that are reported. */
  selected: f64;
  total: f64;
  openingShare: f64;
  /** The cause's location. */
  other: i32;
  firstHeld: i32;
  endHeld: i32;
  /** Its shares begin where those of the wait before it end. */
  endShare: i32;
  /** Its call path × number of patterns + its pattern. */
  symptom: i32;
  period: u16;
  traits: u8;
  openingWaits: u8;
}

/** A location's rows of the wait states that a log has, and the place of the first in that. */
@unmanaged
export class Stretch {
  firstRow: i32;
  endRow: i32;
  firstWait: i32;
}

/** Some waits by location, each with what it is shared among. */
@unmanaged
export class Log {
  constructor(
    readonly stretches: List<Stretch> = new List<Stretch>(),
    readonly waits: List<Logged> = new List<Logged>(),
    /** The call paths in which a cause spent more time than its waiter. */
    readonly shares: List<PathTicks> = new List<PathTicks>(),
  ) {}

  static fromHost(): Log {
    return new Log(listOf<Stretch>("stretches"), listOf<Logged>("logged"), listOf<PathTicks>("shares"));
  }

  toHost(): void {
    keepList("stretches", this.stretches);
    keepList("logged", this.waits);
    keepList("shares", this.shares);
  }

  beginStretch(row: i32): Stretch {
    const stretch = this.stretches.push();
    stretch.firstRow = stretch.endRow = row;
    stretch.firstWait = this.waits.length;
    return stretch;
  }
}
