import { List, Records, Values } from "../../../engine/assembly/values";

@unmanaged
export class PathTicks {
  ticks: f64;
  callPath: i32;
}

@unmanaged
class Slot {
  ticks: f64;
  /** They count only if this is the tally's. */
  generation: i64;
}

/** Ticks by call path. Clearing and listing them cost only as much as the call paths that have any. */
@unmanaged
export class Tally {
  length: i32 = 0;
  readonly callPaths: Values<i32>;
  private readonly slots: Records<Slot>;
  private generation: i64 = 1;

  constructor(callPaths: i32) {
    this.callPaths = Values.of<i32>(callPaths + 1);
    this.slots = Records.zeros<Slot>(callPaths);
  }

  @inline clear(): void {
    this.length = 0;
    this.generation++;
  }

  @inline of(callPath: i32): f64 {
    return this.slots[callPath].ticks;
  }

  @inline add(callPath: i32, ticks: f64): void {
    const slot = this.slots[callPath];
    if (slot.generation === this.generation) slot.ticks += ticks;
    else {
      slot.generation = this.generation;
      slot.ticks = ticks;
      this.callPaths[this.length++] = callPath;
    }
  }

  /** As `add`, but it does not list a call path that is not listed yet. */
  @inline change(callPath: i32, ticks: f64): void {
    this.slots[callPath].ticks += ticks;
  }

  @inline appendTo(list: List<PathTicks>): void {
    const length = this.length;
    list.reserve(length);
    const all = list.all;
    let end = list.length;
    for (let at = 0; at < length; at++) {
      const callPath = this.callPaths[at];
      const ticks = this.of(callPath);
      all[end].callPath = callPath;
      all[end].ticks = ticks;
      end += i32(ticks !== 0);
    }
    list.length = end;
  }
}
