import { CAPACITY, OPERATIONS_TAIL as TAIL } from "../src/kernels/memory-map";
import { noteOpen } from "./host";

@unmanaged
class Slot {
  id: f64;
  /** Plus one, so that new memory is empty. */
  handle: i32;

  @inline static at(slot: i32): Slot {
    return changetype<Slot>(TAIL + slot * SLOT_BYTES);
  }
}

const SLOT_BYTES: i32 = 16;
const FIRST_SLOTS: i32 = 256;

/** The open requests of one location: a hash table in the tail, from request id to a non-negative handle. */
@unmanaged
export class Requests {
  private size: i32 = 0;
  private mask: i32 = FIRST_SLOTS - 1;

  /** Enough to grow for a batch in which every event starts a request. */
  get bytesWanted(): f64 {
    const slots = 1 << (32 - clz(2 * (this.size + CAPACITY)));
    return 1.5 * f64(slots) * f64(SLOT_BYTES);
  }

  /** Returns the handle that the id had before, or -1. */
  @inline put(id: f64, handle: i32): i32 {
    const slot = Slot.at(this.slotOf(id));
    const before = slot.handle - 1;
    slot.id = id;
    slot.handle = handle + 1;
    if (before < 0 && ++this.size * 2 > this.mask) this.grow();
    return before;
  }

  /** Removes an id and returns its handle, or -1. */
  @inline take(id: f64): i32 {
    const mask = this.mask;
    let hole = this.slotOf(id);
    const handle = Slot.at(hole).handle - 1;
    if (handle < 0) return -1;
    this.size--;
    // Later entries of the same cluster move up, so that no search stops short at the hole.
    for (let next = (hole + 1) & mask; Slot.at(next).handle > 0; next = (next + 1) & mask) {
      if (((next - home(Slot.at(next).id)) & mask) < ((next - hole) & mask)) continue;
      Slot.at(hole).id = Slot.at(next).id;
      Slot.at(hole).handle = Slot.at(next).handle;
      hole = next;
    }
    Slot.at(hole).handle = 0;
    return handle;
  }

  /** Tells the host of all that are left, and forgets them. */
  drain(): void {
    for (let at = 0; this.size > 0; at++) {
      const slot = Slot.at(at);
      if (slot.handle === 0) continue;
      noteOpen(slot.id, slot.handle - 1);
      slot.handle = 0;
      this.size--;
    }
    this.mask = FIRST_SLOTS - 1;
  }

  @inline private slotOf(id: f64): i32 {
    let slot = home(id) & this.mask;
    while (Slot.at(slot).handle > 0 && Slot.at(slot).id !== id) slot = (slot + 1) & this.mask;
    return slot;
  }

  /** The old slots wait behind the new ones. */
  private grow(): void {
    const slots = this.mask + 1;
    memory.copy(TAIL + 2 * slots * SLOT_BYTES, TAIL, slots * SLOT_BYTES);
    memory.fill(TAIL, 0, 2 * slots * SLOT_BYTES);
    this.mask = 2 * slots - 1;
    for (let at = 2 * slots; at < 3 * slots; at++) {
      const old = Slot.at(at);
      if (old.handle === 0) continue;
      const slot = Slot.at(this.slotOf(old.id));
      slot.id = old.id;
      slot.handle = old.handle;
    }
  }
}

/** Ids are counters or addresses; the multiplication spreads both. */
function home(id: f64): i32 {
  return i32((u32(i64(id)) * 0x9e3779b1) >> 8);
}
