// Tells when calls would begin if none had to wait, and what they wait for, a leg of one location's calls at a time.
// That reads the tables in order, and leaves only the waiting to the part of a replay that jumps between locations.
import { BLOCK_ROWS, BLOCK_SHIFT } from "../../../core/src/store/page-format";
import { arrayOf, integerOf } from "../../../engine/assembly/tables/arrays";
import { Calls } from "../../../engine/assembly/tables/calls";
import { Reader } from "../../../engine/assembly/tables/reader";
import { Values } from "../../../engine/assembly/values";
import { Dependence, INFERRED } from "../../../engine/src/dependence/kinds";
import { Keeps } from "../../src/replay/keeps";
import { recordedEnter } from "./host";
import { DONE, Location, PACED } from "./location";

@unmanaged
class Links extends Reader {
  readonly on: Values<i32> = this.column<i32>("on");
  readonly kind: Values<u8> = this.column<u8>("kind");
}

@unmanaged
class Rows extends Links {
  readonly call: Values<i32> = this.column<i32>("call");
}

/** Read only for calls that keep their own time. */
@unmanaged
class Awaited extends Reader {
  readonly until: Values<f64> = this.column<f64>("until");
  readonly pattern: Values<u8> = this.column<u8>("pattern");
}

@unmanaged
class Gaps extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly ticks: Values<f64> = this.column<f64>("ticks");
}

/** A flag for each call, in a table that the replay may lack. */
@unmanaged
class Flags extends Reader {
  values: Values<u8> = changetype<Values<u8>>(0);

  static of(table: string, column: string, isThere: bool): Flags | null {
    if (!isThere) return null;
    const flags = new Flags(table);
    flags.values = flags.column<u8>(column);
    return flags;
  }
}

@unmanaged
export class Pacer {
  readonly calls: Calls = new Calls("calls");
  private readonly rows: Rows = new Rows("rows");
  private readonly awaited: Awaited = new Awaited("rows");
  private readonly gaps: Gaps | null = integerOf("hasGaps") ? new Gaps("gaps") : null;
  private readonly polls: Flags | null = Flags.of("polls", "isPoll", integerOf("hasPolls") === 1);
  private readonly deferred: Flags | null = Flags.of("deferred", "isDeferred", integerOf("hasDeferred") === 1);
  private readonly isIdeal: bool = integerOf("isIdeal") === 1;
  /** By call path. */
  private readonly keeps: Values<u8> = arrayOf<u8>("keeps");
  private readonly removed: Values<u8> = arrayOf<u8>("removed");
  /** By pattern. */
  private readonly isMessage: Values<u8> = arrayOf<u8>("isMessage");
  /** By join: when its last call was entered in the recording. */
  private readonly joinTimes: Values<f64> = arrayOf<f64>("joinTimes");
  /** The columns of `calls`, from the leg's first on. */
  private enter: Values<f64> = changetype<Values<f64>>(0);
  private leave: Values<f64> = changetype<Values<f64>>(0);
  private callPath: Values<i32> = changetype<Values<i32>>(0);
  /** For each call of the leg, and the one after: how much later it begins than the call before it implies. */
  private readonly moves: Values<f64> = Values.of<f64>(BLOCK_ROWS + 1);
  /** For each: when the last of its partners came in the recording, if that matters. NaN for a call without rows. */
  private readonly came: Values<f64> = Values.of<f64>(BLOCK_ROWS);

  /** `readers` is by block of calls: how many more times its times will be read. */
  constructor(
    private readonly readers: Values<i32>,
    private readonly leg: i32,
  ) {}

  /** Sets a location at its start, and counts what it will read. */
  begin(location: Location, links: Links): void {
    const gaps = this.gaps;
    location.row = this.rows.first(location.id);
    location.endRow = this.rows.end(location.id);
    location.gap = gaps ? gaps.first(location.id) : 0;
    location.endGap = gaps ? gaps.end(location.id) : 0;
    for (let block = location.row; block < location.endRow; block += BLOCK_ROWS) this.countReads(links, block);
  }

  static links(): Links {
    return new Links("rows");
  }

  /** Takes a location's next leg of calls. */
  pace(location: Location): void {
    const first = location.paced;
    const place = this.calls.seek(first);
    const count = min(this.leg, this.calls.rows - place);
    this.enter = this.calls.enter.from(place);
    this.leave = this.calls.leave.from(place);
    this.callPath = this.calls.callPath.from(place);
    const firstItem = location.keepOpenItems();
    this.came.fill(-1, count);
    while (location.row < location.endRow && this.takeRows(location, first));
    this.dropCalls(count);
    const polls = this.polls;
    if (polls) this.dropSpins(location, polls.values.from(polls.seek(first)), count);
    const deferred = this.deferred;
    if (deferred) this.defer(location, deferred, first, count, firstItem);
    const gaps = this.gaps;
    if (gaps) this.changeGaps(location, gaps, first);
    this.addUp(location, location.times.from(first & location.ringMask), count);
    location.paced += count;
    const last = location.items.push();
    last.call = location.paced === location.endCall ? location.endCall - 1 : location.paced;
    last.kind = location.paced === location.endCall ? DONE : PACED;
    location.item = location.items[0];
  }

  private countReads(links: Links, block: i32): void {
    links.seek(block);
    for (let at = 0; at < links.rows; at++)
      if ((links.kind[at] & ~INFERRED) >= Dependence.Call) this.readers[links.on[at] >> BLOCK_SHIFT] += 1;
  }

  /** Takes one block's rows of the present calls. Says whether the next block may have more. */
  private takeRows(location: Location, firstCall: i32): bool {
    const rows = this.rows;
    const items = location.items;
    const first = rows.seek(location.row);
    let end = first;
    while (end < rows.rows && rows.call[end] < firstCall + this.leg) end++;
    items.reserve(end - first + 1);
    for (let at = first; at < end; at++) {
      const call = rows.call[at];
      const place = call - firstCall;
      let kind = i32(rows.kind[at]);
      if (Number.isNaN(this.came[place])) this.came[place] = -Infinity;
      if (kind <= Dependence.Observed) continue;
      const callPath = this.callPath[place];
      const plain = kind & ~INFERRED;
      const on = rows.on[at];
      if (plain >= Dependence.Join && i32(this.keeps[callPath]) === Keeps.OwnTime) {
        const time = plain < Dependence.Call ? this.joinTimes[on] : this.entered(location.row + at - first, on, place);
        if (time > this.came[place]) this.came[place] = time;
      }
      if (this.removed[callPath] || (plain === Dependence.RecordedCall && this.isIdeal)) {
        if (plain >= Dependence.Call) this.readers[on >> BLOCK_SHIFT] -= 1;
        if (plain !== Dependence.Arrive && plain !== Dependence.Meet) continue;
        kind = Dependence.Arrive;
      } else if (plain === Dependence.RecordedCall) kind = Dependence.Call | INFERRED;
      const item = items.all[items.length++];
      item.call = call;
      item.kind = kind;
      item.on = on;
    }
    location.row += end - first;
    return end === BLOCK_ROWS;
  }

  /** When the call `on` was entered. A collective's row has a later time, which will do if the call began after it. */
  @inline private entered(row: i32, on: i32, place: i32): f64 {
    const at = this.awaited.seek(row);
    const until = this.awaited.until[at];
    const isExact = this.isMessage[this.awaited.pattern[at]] || (until < this.enter[place] && !this.polls);
    return isExact ? until : recordedEnter(on);
  }

  /** Takes out the calls of which nothing is left, and the recorded waiting of the others. */
  private dropCalls(count: i32): void {
    const moves = this.moves;
    moves[0] = 0;
    for (let at = 0; at < count; at++) {
      const keeps = i32(this.keeps[this.callPath[at]]);
      const enter = this.enter[at];
      const came = this.came[at];
      let until = this.leave[at];
      if (keeps === Keeps.OwnTime) until = came > enter ? min(came, until) : enter;
      else if (keeps === Keeps.AllIfNoRows && Number.isNaN(came)) until = enter;
      moves[at + 1] = enter - until;
    }
  }

  /** A spin takes no time of its own. What was left of it when the partner came is the own time of its last call. */
  private dropSpins(location: Location, isPoll: Values<u8>, count: i32): void {
    for (let at = 0; at < count; at++) {
      const enter = this.enter[at];
      const isSpinning = !Number.isNaN(location.spinStart);
      if (isSpinning) this.moves[at] = location.lastPoll - enter;
      if (isPoll[at]) {
        if (!isSpinning) location.spinStart = enter;
        location.lastPoll = enter;
        this.moves[at + 1] = 0;
        continue;
      }
      if (isSpinning && i32(this.keeps[this.callPath[at]]) === Keeps.OwnTime) {
        const since = Number.isNaN(this.came[at]) ? location.spinStart : max(this.came[at], location.spinStart);
        this.moves[at + 1] += max(0, enter - since);
      }
      location.spinStart = Number.NaN;
    }
  }

  /** Moves the waiting and the own time of each deferred call to the last call of its exchange. */
  private defer(location: Location, deferred: Flags, first: i32, count: i32, firstItem: i32): void {
    const items = location.items;
    const isDeferred = deferred.values.from(deferred.seek(first));
    // Those before `open` are with their last call. The first items are of an exchange that began in an earlier leg.
    let open = 0;
    for (let at = 0, next = firstItem; at < count; at++) {
      while (next < items.length && items[next].call === first + at) next++;
      if (!isDeferred[at]) {
        this.moves[at + 1] += location.owed;
        location.owed = 0;
        for (; open < next; open++) items[open].call = first + at;
      } else if (!Number.isNaN(this.came[at])) {
        const length = this.leave[at] - this.enter[at];
        location.owed += length + this.moves[at + 1];
        this.moves[at + 1] = -length;
      }
    }
    for (; open < items.length; open++) items[open].call = first + count;
  }

  private changeGaps(location: Location, gaps: Gaps, first: i32): void {
    for (; location.gap < location.endGap; location.gap++) {
      const at = gaps.seek(location.gap);
      if (gaps.call[at] >= first + this.leg) return;
      this.moves[gaps.call[at] - first] += gaps.ticks[at];
    }
  }

  private addUp(location: Location, times: Values<f64>, count: i32): void {
    const enter = this.enter;
    const moves = this.moves;
    let offset = location.offset;
    for (let at = 0; at < count; at++) {
      offset += moves[at];
      times[at] = enter[at] + offset;
    }
    location.offset = offset + moves[count];
  }
}
