import { BLOCK_SHIFT } from "../../../core/src/store/page-format";
import { Records } from "../../../engine/assembly/values";
import { Trait } from "../../src/pattern-traits";
import { Part, Slab } from "./slab";
import { End, Tie, Wait } from "./wait";

/** How far a location's waits have been looked at. */
@unmanaged
class Past {
  /** The others are due by this time, and lie before this row. It is NaN if there are none. */
  known: f64;
  row: i32;
  isDone: bool;
}

/** The present location's ends whose other end is on one partner, latest first. */
@unmanaged
class Stacks {
  asWaiter: End | null;
  asCause: End | null;
  /** The look that they are of. */
  look: i32;
}

/** A wait synchronises its two locations. This finds, for each wait, the last one of either location for the other. */
@unmanaged
export class Pairs {
  private readonly pasts: Records<Past>;
  private readonly stacks: Records<Stacks>;
  private look: i32 = 0;

  constructor(private readonly slab: Slab) {
    this.pasts = Records.zeros<Past>(slab.locations);
    this.stacks = Records.zeros<Stacks>(slab.locations);
    for (let location = 0; location < slab.locations; location++) {
      this.pasts[location].row = slab.parts[location].endRow;
      this.pasts[location].known = Infinity;
    }
  }

  /** Whether both are known, or cannot matter. If not, `lookBack` goes on where it has to. */
  @inline isSettled(wait: Wait): bool {
    const own = this.pasts[wait.waiter.location];
    const theirs = this.pasts[wait.cause.location];
    if (!(own.known >= wait.since)) wait.isWaiterAnswered = true;
    if (!(theirs.known >= wait.since)) wait.isCauseAnswered = true;
    if (!wait.isWaiterAnswered) own.isDone = false;
    if (!wait.isCauseAnswered) theirs.isDone = false;
    return wait.isWaiterAnswered && wait.isCauseAnswered;
  }

  /** Goes backward through a location's waits: first those at hand, and then twice as many blocks in each round. */
  lookBack(location: i32, round: i32): void {
    const past = this.pasts[location];
    if (past.isDone) return;
    past.isDone = true;
    const part = this.slab.parts[location];
    const first = this.slab.reader.first(location);
    let start = part.end > part.first ? part.first : part.firstRow;
    if (round > 0)
      start = max(first >> BLOCK_SHIFT, ((past.row - 1) >> BLOCK_SHIFT) + 1 - (1 << min(round - 1, 20))) << BLOCK_SHIFT;
    if (past.row > start && this.stack(location) > 0) this.answer(part, past, start);
    if (past.row === first) past.known = Number.NaN;
  }

  /** Returns how many ends are open. */
  private stack(location: i32): i32 {
    const part = this.slab.parts[location];
    const look = ++this.look;
    let open = 0;
    for (let at = part.firstEnd; at < part.endEnd; at++) {
      const end = this.slab.ends[at];
      const wait = Wait.of(end);
      const isWaiter = end === wait.waiter;
      const partner = (isWaiter ? wait.cause : wait.waiter).location;
      if (partner === location || wait.traits & Trait.Thread) wait.isWaiterAnswered = wait.isCauseAnswered = true;
      if (isWaiter ? wait.isWaiterAnswered : wait.isCauseAnswered) continue;
      const stacks = this.stacks[partner];
      if (stacks.look !== look) stacks.asWaiter = stacks.asCause = null;
      stacks.look = look;
      end.next = isWaiter ? stacks.asWaiter : stacks.asCause;
      if (isWaiter) stacks.asWaiter = end;
      else stacks.asCause = end;
      open++;
    }
    return open;
  }

  /** Takes the waits from the row `start` on. */
  private answer(part: Part, past: Past, start: i32): void {
    const slab = this.slab;
    const reader = slab.reader;
    for (let row = past.row - 1; row >= start; row--) {
      const at = reader.placeOf(part, row);
      if (!(slab.traits[reader.pattern[at]] & Trait.Pairs)) continue;
      const call = reader.call[at];
      const cause = reader.cause[at];
      const stacks = this.stacks[slab.locationOf(cause)];
      if (stacks.look !== this.look) continue;
      const later = row + 1;
      for (let end = stacks.asWaiter; end; end = stacks.asWaiter) {
        const wait = Wait.of(end);
        if (wait.waiter.call <= call || wait.cause.call <= cause) break;
        wait.offer(Tie.WaiterWaited, reader.keyAt(at), call, later, cause, 0);
        wait.isWaiterAnswered = true;
        stacks.asWaiter = end.next;
      }
      for (let end = stacks.asCause; end; end = stacks.asCause) {
        const wait = Wait.of(end);
        if (wait.cause.call <= call || wait.waiter.call <= cause) break;
        wait.offer(Tie.CauseWaited, reader.keyAt(at), cause, 0, call, later);
        wait.isCauseAnswered = true;
        stacks.asCause = end.next;
      }
    }
    past.row = start;
    past.known = reader.keyAt(reader.placeOf(part, start));
  }
}
