// Finds the rows of the dependence table that held their call up, and keeps the longest of each call.
import { CallKind } from "../../../core/src/model/kinds";
import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { arrayOf, integerOf, keepValues } from "../../../engine/assembly/tables/arrays";
import { Calls } from "../../../engine/assembly/tables/calls";
import { Reader } from "../../../engine/assembly/tables/reader";
import { Writer } from "../../../engine/assembly/tables/writer";
import { Values } from "../../../engine/assembly/values";
import { Dependence, INFERRED, NO_PATTERN, WITHIN_RANK } from "../../../engine/src/dependence/kinds";
import { Trait } from "../../src/pattern-traits";
import { lastCallOf, lastComputing } from "../host";

@unmanaged
class DependenceRows extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly on: Values<i32> = this.column<i32>("on");
  readonly until: Values<f64> = this.column<f64>("until");
  readonly kind: Values<u8> = this.column<u8>("kind");
  readonly pattern: Values<u8> = this.column<u8>("pattern");
}

@unmanaged
class Collectives extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly begin: Values<f64> = this.column<f64>("begin");
}

@unmanaged
class Waits extends Writer {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly cause: Values<i32> = this.column<i32>("cause");
  readonly callPath: Values<i32> = this.column<i32>("callPath");
  readonly pattern: Values<u8> = this.column<u8>("pattern");
  readonly start: Values<f64> = this.column<f64>("start");
  readonly ticks: Values<f64> = this.column<f64>("ticks");
  readonly due: Values<f64> = this.column<f64>("due");
}

/** The row that held a call up for longest, among some. While there is none, `end` is the call's start. */
@unmanaged
class Longest {
  end: f64;
  until: f64;
  pattern: i32;
  kind: i32;
  on: i32;

  @inline clear(enter: f64): void {
    this.end = enter;
    this.pattern = -1;
  }

  @inline take(rows: DependenceRows, at: i32, end: f64): void {
    this.end = end;
    this.until = rows.until[at];
    this.pattern = rows.pattern[at];
    this.kind = rows.kind[at];
    this.on = rows.on[at];
  }
}

@unmanaged
class Finder {
  /** By call path: the ticks in calls that may have waited, but whose records do not say for whom. */
  readonly blindTicks: Values<f64> = Values.zeros<f64>(integerOf("callPaths"));
  private readonly calls: Calls = new Calls("calls");
  private readonly rows: DependenceRows = new DependenceRows("rows");
  private readonly collectives: Collectives = new Collectives("collectives");
  private readonly waits: Waits = new Waits("waits");
  private readonly traits: Values<u8> = arrayOf<u8>("traits");
  /** By call path. */
  private readonly mayBlock: Values<u8> = arrayOf<u8>("mayBlock");
  private readonly kinds: Values<u8> = arrayOf<u8>("kinds");
  private readonly lateSender: i32 = integerOf("late-sender");
  private readonly lateReceiver: i32 = integerOf("late-receiver");
  private readonly afterSender: i32 = integerOf("late-receiver-waitall");
  private readonly inPoll: i32 = integerOf("wait-in-poll");
  private readonly best: Longest = new Longest();
  private readonly further: Longest = new Longest();
  private readonly receiver: Longest = new Longest();
  /** The present location, when its last wait was due, its next rows of two tables, and their ends. */
  private location: i32 = 0;
  private due: f64 = 0;
  private row: i32 = 0;
  private endRow: i32 = 0;
  private collective: i32 = 0;
  private endCollective: i32 = 0;

  /** Stalls are all waits, also those between a rank's host and its streams, and those that other work hides. */
  constructor(private readonly findsStalls: bool) {}

  find(location: i32): void {
    this.location = location;
    this.due = -Infinity;
    this.row = this.rows.first(location);
    this.endRow = this.rows.end(location);
    this.collective = this.collectives.first(location);
    this.endCollective = this.collectives.end(location);
    for (let block = this.calls.first(location); block < this.calls.end(location); block += BLOCK_ROWS)
      this.findInBlock(block);
    this.waits.end();
  }

  @inline private callAt(row: i32): i32 {
    return row < this.endRow ? this.rows.call[this.rows.seek(row)] : -1;
  }

  private findInBlock(block: i32): void {
    const calls = this.calls;
    calls.seek(block);
    for (let at = 0, next = this.callAt(this.row); at < calls.rows; at++) {
      let isExplained = false;
      if (next === block + at) {
        isExplained = this.findInCall(next, at);
        next = this.callAt(this.row);
      }
      if (this.mayBlock[calls.callPath[at]] > u8(isExplained))
        this.blindTicks[calls.callPath[at]] += calls.leave[at] - calls.enter[at];
    }
  }

  /** Takes the rows of the call at some place in the block, and says whether one of them knows its partner. */
  @inline private findInCall(call: i32, place: i32): bool {
    const rows = this.rows;
    const best = this.best;
    const further = this.further;
    const receiver = this.receiver;
    const enter = this.calls.enter[place];
    const leave = this.calls.leave[place];
    const unwanted = this.findsStalls ? NO_PATTERN : WITHIN_RANK;
    best.clear(enter);
    further.clear(enter);
    receiver.clear(enter);
    let isExplained = false;
    let row = this.row;
    for (; this.callAt(row) === call; row++) {
      const at = row & (BLOCK_ROWS - 1);
      const pattern = i32(rows.pattern[at]);
      if (i32(rows.kind[at]) !== Dependence.Unknown) isExplained = true;
      if (pattern >= unwanted || rows.until[at] <= enter || leave <= enter) continue;
      // Clock skew can put the awaited event after the call's end, and a wait cannot outlast its call.
      const end = min(rows.until[at], leave);
      if (this.traits[pattern] & Trait.Further) {
        if (end > further.end) further.take(rows, at, end);
        continue;
      }
      if (pattern === this.lateReceiver && end > receiver.end) receiver.take(rows, at, end);
      // As in Scalasca, a Waitall with a late sender has no Late Receiver.
      if (pattern === this.lateReceiver && best.pattern === this.lateSender) continue;
      if (end > best.end || (pattern === this.lateSender && best.pattern === this.lateReceiver))
        best.take(rows, at, end);
    }
    this.row = row;
    if (best.pattern >= 0) this.write(call, best, best.pattern, this.startOf(call, best, enter));
    if (receiver.end > best.end && receiver.end > further.end) this.write(call, receiver, this.afterSender, best.end);
    else if (further.pattern >= 0) this.write(call, further, further.pattern, best.end);
    return isExplained;
  }

  /** A communication kernel waits only while no other work of its device hides that. */
  @inline private startOf(call: i32, wait: Longest, enter: f64): f64 {
    const traits = this.traits[wait.pattern];
    if (traits & Trait.Collective) return this.beginOf(call, wait.end);
    return traits & Trait.OnDevice && !this.findsStalls ? lastComputing(this.location, enter, wait.end) : enter;
  }

  /** The start of the call's collective that is under way at `time`. Most calls hold only one. */
  private beginOf(call: i32, time: f64): f64 {
    const collectives = this.collectives;
    let begin = -Infinity;
    for (; this.collective < this.endCollective; this.collective++) {
      const at = collectives.seek(this.collective);
      if (collectives.call[at] < call) continue;
      if (begin > -Infinity && (collectives.call[at] > call || collectives.begin[at] >= time)) break;
      begin = collectives.begin[at];
    }
    return begin;
  }

  private write(call: i32, wait: Longest, pattern: i32, start: f64): void {
    if (wait.end <= start) return;
    const waits = this.waits;
    const kind = wait.kind & ~INFERRED;
    const callPath = this.calls.callPath[call & (BLOCK_ROWS - 1)];
    // A test can wait only where the trace has a loop of them as one call.
    const isPoll = (this.traits[pattern] & Trait.Message) !== 0 && i32(this.kinds[callPath]) === CallKind.Test;
    const at = waits.add();
    waits.call[at] = call;
    waits.cause[at] = kind === Dependence.Join || kind === Dependence.Meet ? lastCallOf(wait.on) : wait.on;
    waits.callPath[at] = callPath;
    waits.pattern[at] = u8(isPoll ? this.inPoll : pattern);
    waits.start[at] = start;
    waits.ticks[at] = wait.end - start;
    waits.due[at] = this.due = max(this.due, wait.until);
  }
}

export function findWaits(firstLocation: i32, endLocation: i32, findsStalls: bool): void {
  const finder = new Finder(findsStalls);
  for (let location = firstLocation; location < endLocation; location++) finder.find(location);
  keepValues("blindTicks", finder.blindTicks, integerOf("callPaths"));
}
