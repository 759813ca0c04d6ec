import { BLOCK_ROWS, BLOCK_SHIFT, ROW_MASK } from "../../../core/src/store/page-format";
import { List, Records } from "../values";

/** Where an entry comes from. Within a call, rows come in this order. */
export enum Source {
  Meetings = 0,
  Collectives = 1,
  Receives = 2,
  Sends = 3,
  Probes = 4,
}
const SOURCES: i32 = 5;
const ENTRIES_AT_ONCE: i32 = 1024;

/** An entry as src/dependence/entries.ts writes it. */
@unmanaged
export class HostEntry {
  call: f64;
  kind: f64;
  on: f64;
  pattern: f64;
  until: f64;
}

/** A row of the dependence table that has yet to be written. */
@unmanaged
export class Entry {
  until: f64;
  call: i32;
  on: i32;
  next: Entry | null;
  kind: u8;
  pattern: u8;
  /** Whether it is of a send, which is judged once the call that completes it is at hand. */
  isSend: u16;
}

@unmanaged
class Queue {
  first: Entry | null;
  last: Entry;

  @inline append(entry: Entry): void {
    entry.next = null;
    if (this.first) this.last.next = entry;
    else this.first = entry;
    this.last = entry;
  }
}

/** Sorts entries by call, a block of calls at a time. Those of other blocks wait for theirs. */
@unmanaged
export class Entries {
  /** The block that is being sorted, or -1. */
  block: i32 = -1;
  private readonly byCall: Records<Queue> = Records.zeros<Queue>(BLOCK_ROWS);
  private readonly byBlock: Records<Queue>;
  private spare: Entry | null = null;

  constructor(
    private readonly firstBlock: i32,
    blocks: i32,
  ) {
    this.byBlock = Records.zeros<Queue>(SOURCES * blocks);
  }

  @inline add(source: Source, call: i32, kind: i32, on: i32, pattern: i32, until: f64): Entry {
    const entry = this.spare ? changetype<Entry>(this.spare) : this.makeSpares();
    this.spare = entry.next;
    entry.until = until;
    entry.call = call;
    entry.on = on;
    entry.kind = u8(kind);
    entry.pattern = u8(pattern);
    entry.isSend = 0;
    const block = call >> BLOCK_SHIFT;
    (block === this.block ? this.byCall[call & ROW_MASK] : this.waiting(source, block)).append(entry);
    return entry;
  }

  addAll(source: Source, entries: List<HostEntry>): void {
    for (let at = 0; at < entries.length; at++) {
      const entry = entries[at];
      this.add(source, i32(entry.call), i32(entry.kind), i32(entry.on), i32(entry.pattern), entry.until);
    }
  }

  /** Takes in a source's entries that have waited for the present block. */
  resume(source: Source): void {
    if (this.block < 0) return;
    for (let entry = this.waiting(source, this.block).first; entry; ) {
      const next = entry.next;
      this.byCall[entry.call & ROW_MASK].append(entry);
      entry = next;
    }
  }

  /** The first entry of the call at some place in the block. They are valid until more are added. */
  @inline take(at: i32): Entry | null {
    const queue = this.byCall[at];
    const first = queue.first;
    queue.first = null;
    return first;
  }

  @inline release(entry: Entry): void {
    entry.next = this.spare;
    this.spare = entry;
  }

  @inline private waiting(source: Source, block: i32): Queue {
    return this.byBlock[SOURCES * (block - this.firstBlock) + source];
  }

  private makeSpares(): Entry {
    const entries = Records.of<Entry>(ENTRIES_AT_ONCE);
    for (let at = ENTRIES_AT_ONCE - 1; at >= 0; at--) this.release(entries[at]);
    return entries[0];
  }
}
