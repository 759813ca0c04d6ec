import { ROW_MASK } from "../../../core/src/store/page-format";
import { arrayOf, integerOf, Lookup } from "../../../engine/assembly/tables/arrays";
import { Reader, search } from "../../../engine/assembly/tables/reader";
import { Records, Values } from "../../../engine/assembly/values";
import { ByCall } from "./by-call";
import { Slab } from "./slab";
import { NO_WAIT, Sync, Tie, Wait } from "./wait";

/** Communicators whose last collective is looked at. */
const RECENT: i32 = 32;
/** In place of a communicator: all ranks, and the start of the list that looking back fills. */
const ALL: i32 = -1;
const EARLIER: i32 = -2;
const ROWS_IN_A_LOOK: i32 = 16;
const SYNCS_AT_ONCE: i32 = 1024;

@unmanaged
class Rows extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly completeCall: Values<i32> = this.column<i32>("completeCall");
  readonly instance: Values<i32> = this.column<i32>("instance");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly finish: Values<f64> = this.column<f64>("finish");

  @inline keyAt(at: i32): f64 {
    return this.call[at];
  }
}

/** A location's collectives before those of the slab. */
@unmanaged
class Past {
  /** Those that have not been looked at end by this time, and lie before this row. It is NaN if none matters. */
  known: f64;
  row: i32;
  earlier: Sync;
  oldest: Sync;
  length: i32;
  isWanted: bool;
}

/** Finds the last collective that the two locations of a wait share. */
@unmanaged
export class Collectives {
  /** When the slab's last collective of all ranks was complete. */
  lastOfAll: f64 = -Infinity;
  private readonly rows: Rows = new Rows("collectives");
  /** By instance: how many ranks it holds together. */
  private readonly held: Lookup<i32> = new Lookup<i32>("held");
  private readonly firstFinish: Lookup<f64> = new Lookup<f64>("firstFinish");
  private readonly lastArrival: Lookup<f64> = new Lookup<f64>("lastArrival");
  private readonly ranks: i32 = integerOf("ranks");
  /** By location. */
  private readonly initCalls: Values<i32> = arrayOf<i32>("initCalls");
  private readonly initCompletions: Values<f64> = arrayOf<f64>("initCompletions");
  private readonly pasts: Records<Past>;
  private spare: Records<Sync> = changetype<Records<Sync>>(0);
  private spares: i32 = 0;

  constructor(
    private readonly slab: Slab,
    private readonly byCall: ByCall,
  ) {
    this.pasts = Records.zeros<Past>(slab.locations);
  }

  /** Gives each end of a location the list of its last collectives. `share` says where about the slab begins. */
  follow(location: i32, share: f64): void {
    const rows = this.rows;
    const part = this.slab.parts[location];
    const past = this.pasts[location];
    const latest = changetype<Values<Sync>>(this.byCall.between(part.firstCall, part.lastCall));
    let recent = this.create(-1, -1, EARLIER);
    past.earlier = past.oldest = recent;
    const firstRow = search(rows, location, part.firstCall, share);
    past.row = firstRow;
    past.known = past.row > rows.first(location) ? Infinity : Number.NaN;
    past.isWanted = true;
    this.lookBack(location, 0);
    let call = part.firstCall;
    for (let row = firstRow, end = rows.end(location); row < end; ) {
      const first = rows.seek(row);
      let last = first;
      while (last < rows.rows && rows.call[last] < part.lastCall) last++;
      row = last < rows.rows ? end : row + last - first;
      this.describe(first, last);
      for (let at = first; at < last; at++) {
        if (!this.synchronises(at)) continue;
        for (; call <= rows.call[at]; call++) latest[call] = recent;
        recent = this.putFirst(this.syncAt(at), recent);
      }
    }
    for (; call <= part.lastCall; call++) latest[call] = recent;
    for (let at = part.firstEnd; at < part.endEnd; at++) this.slab.ends[at].sync = latest[this.slab.ends[at].call];
  }

  /** Whether a wait's last collective is known, or cannot matter. If not, `lookBack` goes on where it has to. */
  @inline isSettled(wait: Wait): bool {
    if (wait.hasCollective || this.findShared(wait)) return true;
    const own = this.pasts[wait.waiter.location];
    const theirs = this.pasts[wait.cause.location];
    if (own.known >= wait.since) own.isWanted = true;
    if (theirs.known >= wait.since) theirs.isWanted = true;
    return !(own.known >= wait.since || theirs.known >= wait.since);
  }

  /** Looks at a location's earlier collectives if a wait wants that, and at more of them in each round. */
  lookBack(location: i32, round: i32): void {
    const past = this.pasts[location];
    if (!past.isWanted) return;
    past.isWanted = false;
    const rows = this.rows;
    const first = rows.first(location);
    for (let looks = 1 << min(4 * round, 30); looks > 0 && !Number.isNaN(past.known); looks--) {
      const end = rows.seek(past.row - 1) + 1;
      const start = max(0, end - ROWS_IN_A_LOOK);
      this.describe(start, end);
      past.row -= end - start;
      past.known = past.row > first ? rows.finish[past.row & ROW_MASK] : Number.NaN;
      for (let at = end - 1; at >= start && past.length < RECENT; at--)
        if (this.synchronises(at)) this.putLast(past, at);
      if (past.length === RECENT) past.known = Number.NaN;
    }
  }

  /** For two locations that share no collective. */
  offerInit(wait: Wait): void {
    const own = this.initCalls[wait.waiter.location];
    const theirs = this.initCalls[wait.cause.location];
    if (own < 0 || theirs < 0 || own >= wait.waiter.call || theirs >= wait.cause.call || own < wait.waiter.mark) return;
    wait.offer(Tie.Collective, wait.since, own, NO_WAIT, theirs, NO_WAIT);
    wait.waiter.sync = this.create(own, -1, ALL);
    wait.cause.sync = this.create(theirs, -1, ALL);
    wait.waiter.sync.completion = this.initCompletions[wait.waiter.location];
    wait.cause.sync.completion = this.initCompletions[wait.cause.location];
  }

  @inline private findShared(wait: Wait): bool {
    let own: Sync | null = wait.waiter.sync;
    for (let depth = 0; own && depth <= RECENT && !wait.hasCollective; depth++, own = own.older) {
      let theirs: Sync | null = own.instance < 0 ? null : wait.cause.sync;
      for (let left = RECENT; theirs && theirs.instance !== own.instance; left--)
        theirs = left > 0 ? theirs.older : null;
      if (!theirs) continue;
      wait.offer(Tie.Collective, own.time, own.call, NO_WAIT, theirs.call, NO_WAIT);
      wait.waiter.sync = own;
      wait.cause.sync = theirs;
      wait.hasCollective = true;
    }
    return wait.hasCollective;
  }

  private describe(from: i32, to: i32): void {
    if (from === to) return;
    this.held.gather(this.rows.instance, from, to);
    this.firstFinish.gather(this.rows.instance, from, to);
    this.lastArrival.gather(this.rows.instance, from, to);
  }

  @inline private synchronises(at: i32): bool {
    const rows = this.rows;
    return rows.instance[at] >= 0 && rows.call[at] === rows.completeCall[at] && this.held.values[at] > 0;
  }

  @inline private communicatorAt(at: i32): i32 {
    return this.held.values[at] === this.ranks ? ALL : this.rows.communicator[at];
  }

  @inline private syncAt(at: i32): Sync {
    const sync = this.create(this.rows.call[at], this.rows.instance[at], this.communicatorAt(at));
    const finish = this.rows.finish[at];
    sync.time = this.lastArrival.values[at];
    sync.completion = finish - max(min(sync.time, finish), this.firstFinish.values[at]);
    if (sync.communicator === ALL && sync.time < this.slab.to && sync.time > this.lastOfAll) this.lastOfAll = sync.time;
    return sync;
  }

  /** Ends keep earlier lists, so what lies before the older one on the same communicator is copied. */
  @inline private putFirst(sync: Sync, recent: Sync): Sync {
    if (sync.communicator === ALL) return sync;
    let same: Sync | null = recent;
    for (let left = RECENT; same && same.communicator !== sync.communicator; left--)
      same = left > 0 && same.communicator !== EARLIER ? same.older : null;
    let last = sync;
    for (let newer = recent; same && newer !== same; newer = changetype<Sync>(newer.older)) {
      const copy = this.create(newer.call, newer.instance, newer.communicator);
      copy.time = newer.time;
      copy.completion = newer.completion;
      last = last.older = copy;
    }
    last.older = same ? same.older : recent;
    return sync;
  }

  private putLast(past: Past, at: i32): void {
    const communicator = this.communicatorAt(at);
    for (let known = past.earlier; known !== past.oldest; ) {
      known = changetype<Sync>(known.older);
      if (known.communicator === communicator) return;
    }
    const sync = this.syncAt(at);
    past.oldest.older = sync;
    past.oldest = sync;
    past.length = communicator === ALL ? RECENT : past.length + 1;
  }

  @inline private create(call: i32, instance: i32, communicator: i32): Sync {
    if (this.spares === 0) {
      this.spare = Records.of<Sync>(SYNCS_AT_ONCE);
      this.spares = SYNCS_AT_ONCE;
    }
    const sync = this.spare[SYNCS_AT_ONCE - this.spares--];
    sync.call = call;
    sync.instance = instance;
    sync.communicator = communicator;
    sync.older = null;
    return sync;
  }
}
