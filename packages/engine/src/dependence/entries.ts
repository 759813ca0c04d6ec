import type { RowWriter } from "@rankscope/core";
import { firstWhere, grown } from "@rankscope/core/internal";
import { type DEPENDENCE_ROWS, Dependence, NO_PATTERN } from "./rows.js";

const FIRST_ROOM = 1024;
const DROPPED = -1;

/** Rows of the dependence table that have yet to be written, in any order of calls. */
export class Entries {
  length = 0;
  call = new Int32Array(FIRST_ROOM);
  on = new Int32Array(FIRST_ROOM);
  until = new Float64Array(FIRST_ROOM);
  kind = new Uint8Array(FIRST_ROOM);
  pattern = new Uint8Array(FIRST_ROOM);

  add(call: number, kind: number, on = 0, pattern: number = NO_PATTERN, until = 0): void {
    const at = this.length++;
    if (at === this.call.length) this.reserve(at + 1);
    this.call[at] = call;
    this.on[at] = on;
    this.until[at] = until;
    this.kind[at] = kind;
    this.pattern[at] = pattern;
  }

  reserve(length: number): void {
    this.call = grown(this.call, length);
    this.on = grown(this.on, length);
    this.until = grown(this.until, length);
    this.kind = grown(this.kind, length);
    this.pattern = grown(this.pattern, length);
  }

  /** Counts each call's entries, one place after the call's own. That it waits for nothing is said only if nothing else is. */
  count(firstCall: number, endCall: number, counts: Int32Array): void {
    const { call, kind, length } = this;
    for (let at = 0; at < length; at++) {
      if (call[at] >= endCall) continue;
      const place = call[at] - firstCall + 1;
      if (kind[at] === Dependence.None && counts[place] > 0) call[at] = DROPPED;
      else counts[place]++;
    }
  }

  /** Moves the entries of some calls to `sorted`, at the next of their call's `places`, and keeps the later ones. */
  moveTo(sorted: Entries, firstCall: number, endCall: number, places: Int32Array): void {
    const { call, on, until, kind, pattern, length } = this;
    const { call: calls, on: ons, until: untils, kind: kinds, pattern: patterns } = sorted;
    let kept = 0;
    for (let at = 0; at < length; at++) {
      const own = call[at];
      if (own === DROPPED) continue;
      if (own < endCall) {
        const place = places[own - firstCall]++;
        calls[place] = own;
        ons[place] = on[at];
        untils[place] = until[at];
        kinds[place] = kind[at];
        patterns[place] = pattern[at];
      } else {
        call[kept] = own;
        on[kept] = on[at];
        until[kept] = until[at];
        kind[kept] = kind[at];
        pattern[kept++] = pattern[at];
      }
    }
    this.length = kept;
  }
}

/** Writes entries by call, a slab of calls at a time. Those of one call keep the order of their lists, and that within each. */
export class EntryWriter {
  private readonly sorted = new Entries();
  private places = new Int32Array(0);
  private written = 0;

  constructor(
    private readonly lists: readonly Entries[],
    private readonly writer: RowWriter<typeof DEPENDENCE_ROWS>,
  ) {}

  /** The entries that are carried over to later slabs. */
  get waiting(): number {
    return this.lists.reduce((sum, { length }) => sum + length, 0);
  }

  /** Begins a slab. No entry may be of a call before `firstCall`. */
  sort(firstCall: number, endCall: number): void {
    const calls = endCall - firstCall;
    this.places = grown(this.places, calls + 1).fill(0, 0, calls + 1);
    const { places, sorted } = this;
    for (const list of this.lists) list.count(firstCall, endCall, places);
    addUp(places, calls);
    sorted.length = places[calls];
    sorted.reserve(sorted.length);
    for (const list of this.lists) list.moveTo(sorted, firstCall, endCall, places);
    this.written = 0;
  }

  /** Writes the slab's next rows, up to some call. */
  write(endCall: number): void {
    const { sorted, written } = this;
    this.written = firstWhere(written, sorted.length, (at) => sorted.call[at] >= endCall);
    this.writer.addAll(sorted, written, this.written);
  }
}

function addUp(counts: Int32Array, last: number): void {
  for (let at = 1, sum = 0; at <= last; at++) counts[at] = sum += counts[at];
}
