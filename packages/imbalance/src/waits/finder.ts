import { CallKind, type Communication, type RowWriter } from "@rankscope/core";
import type { Rows, WAITS } from "@rankscope/core/internal";
import { Dependence, type Dependences, INFERRED, IS_MESSAGE, Pattern, patternFlags } from "@rankscope/engine";
import type { Streams } from "./streams.js";

const { "late-sender": LATE_SENDER, "late-receiver": LATE_RECEIVER, "wait-at-device-collective": ON_DEVICE } = Pattern;
const { "late-receiver-waitall": AFTER_SENDER, "wait-in-poll": IN_POLL } = Pattern;
/** Scalasca does not know these. Only what outlasts the call's other wait counts, so no second is counted twice. */
const IS_FURTHER = patternFlags([
  "late-sender-probe",
  "late-receiver-sendrecv",
  "wait-at-nonblocking-collective",
  "late-member",
  "late-target",
]);
/** These count from the member's own record of the collective's start. */
const IS_COLLECTIVE = patternFlags([
  "wait-at-barrier",
  "wait-at-nxn",
  "late-broadcast",
  "early-reduce",
  "early-scan",
  "wait-at-alltoallv",
  "wait-at-communicator-creation",
  "wait-at-file-collective",
  "wait-at-fence",
]);

/** The dependence table, and for each join the call that the others waited for. */
export interface Links extends Pick<Dependences, "rows"> {
  readonly lastCalls: Int32Array;
}

/** Finds the rows of the dependence table that held their call up, and keeps the longest of each call. */
export class WaitFinder {
  /** The present location's row of `collectives`, and their end. */
  private collective = 0;
  private endCollective = 0;

  constructor(
    private readonly communication: Communication,
    private readonly dependences: Links,
    private readonly writer: RowWriter<typeof WAITS>,
    /** Rows with this pattern or a later one are passed over. */
    private readonly unwanted: number,
    /** With these, a communication kernel waits only while no other work of its device hides that. */
    private readonly streams?: Streams,
  ) {}

  find(location: number): Rows {
    const { collectives } = this.communication;
    const { rows } = this.dependences;
    this.collective = collectives.first[location];
    this.endCollective = collectives.end[location];
    let row = rows.first[location];
    for (const block of rows.blocksOf(location)) row = this.findInBlock(block, row, rows.end[location]);
    return this.writer.take();
  }

  /** Takes the calls whose rows begin in a block, from `start` on, and returns the row after theirs. */
  private findInBlock(block: number, start: number, end: number): number {
    const patterns = this.dependences.rows.pattern.page(block);
    let row = start;
    while (row < block + patterns.length)
      row = patterns[row - block] < this.unwanted ? this.findInCall(row, end) : row + 1;
    return row;
  }

  /** Returns the row after those of the call. */
  private findInCall(first: number, endRow: number): number {
    const { calls } = this.communication;
    const { rows } = this.dependences;
    const call = rows.call.get(first);
    const enter = calls.enter.get(call);
    const leave = calls.leave.get(call);
    let best = -1;
    let bestEnd = enter;
    let bestPattern = -1;
    let further = -1;
    let furtherEnd = enter;
    let receiver = -1;
    let receiverEnd = enter;
    let row = first;
    for (; row < endRow && rows.call.get(row) === call; row++) {
      const pattern = rows.pattern.get(row);
      // Clock skew can put the awaited event after the call's end, and a wait cannot outlast its call.
      const end = Math.min(rows.until.get(row), leave);
      if (pattern >= this.unwanted || end <= enter) continue;
      if (IS_FURTHER[pattern] === 1) {
        if (end <= furtherEnd) continue;
        further = row;
        furtherEnd = end;
        continue;
      }
      if (pattern === LATE_RECEIVER && end > receiverEnd) {
        receiver = row;
        receiverEnd = end;
      }
      // As in Scalasca, a Waitall with a late sender has no Late Receiver.
      if (pattern === LATE_RECEIVER && bestPattern === LATE_SENDER) continue;
      if (end <= bestEnd && !(pattern === LATE_SENDER && bestPattern === LATE_RECEIVER)) continue;
      best = row;
      bestEnd = end;
      bestPattern = pattern;
    }
    if (receiverEnd > Math.max(bestEnd, furtherEnd)) {
      further = receiver;
      furtherEnd = receiverEnd;
    }
    if (best >= 0 || further >= 0) this.write(call, best, bestEnd, further, furtherEnd);
    return row;
  }

  /** Without a `best` row, `bestEnd` is the call's start. */
  private write(call: number, best: number, bestEnd: number, further: number, furtherEnd: number): void {
    const { calls } = this.communication;
    const patterns = this.dependences.rows.pattern;
    if (best >= 0) {
      const pattern = patterns.get(best);
      let start = IS_COLLECTIVE[pattern] === 1 ? this.beginOf(call, bestEnd) : calls.enter.get(call);
      if (pattern === ON_DEVICE && this.streams)
        start = this.streams.lastComputing(this.communication.rankOf[calls.locationOf(call)], start, bestEnd);
      this.writeRow(call, best, pattern, start, bestEnd);
    }
    if (further < 0) return;
    const pattern = patterns.get(further);
    this.writeRow(call, further, pattern === LATE_RECEIVER ? AFTER_SENDER : pattern, bestEnd, furtherEnd);
  }

  /** The start of the call's collective that is under way at `time`. Most calls hold only one. */
  private beginOf(call: number, time: number): number {
    const { call: calls, begin } = this.communication.collectives;
    while (calls.get(this.collective) < call) this.collective++;
    for (let next = this.collective + 1; next < this.endCollective; next++) {
      if (calls.get(next) !== call || begin.get(next) >= time) break;
      this.collective = next;
    }
    return begin.get(this.collective);
  }

  private writeRow(call: number, row: number, pattern: number, start: number, end: number): void {
    if (end <= start) return;
    const { rows, lastCalls } = this.dependences;
    const kind = rows.kind.get(row) & ~INFERRED;
    const on = rows.on.get(row);
    const at = this.writer.add();
    const { last } = this.writer;
    last.call[at] = call;
    last.cause[at] = kind === Dependence.Join || kind === Dependence.Meet ? lastCalls[on] : on;
    // A test can wait only where the trace has a loop of them as one call.
    const isPoll = IS_MESSAGE[pattern] === 1 && this.communication.calls.kind.get(call) === CallKind.Test;
    last.pattern[at] = isPoll ? IN_POLL : pattern;
    last.start[at] = start;
    last.ticks[at] = end - start;
  }
}
