import type { Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { Dependence, INFERRED, Pattern } from "@rankscope/engine";
import { type Changes, type Deferred, type Gaps, lastOfExchange } from "../what-if/changes.js";
import { type Course, Keeps } from "./dependence.js";
import { CHUNK_CALLS } from "./sizes.js";
import { followsPoll, type Polls, waitingSince } from "./spins.js";

/**
 * What a call costs once its partners are there: nothing on the `ideal` network, or what it did when `recorded`.
 * Neither depends on other traffic, so locations need not advance in time order: each runs until it is blocked.
 */
export type Costs = "ideal" | "recorded";

const LATE_SENDER = Pattern["late-sender"];

/** When what a row of the graph waits for happened in the recording, or -Infinity. */
function recordedTime({ calls }: Communication, { joins }: Course, kind: number, on: number): number {
  const plain = kind & ~INFERRED;
  if (plain >= Dependence.Call) return calls.enter.get(on);
  return plain >= Dependence.Join ? joins.times[on] : Number.NEGATIVE_INFINITY;
}

/** When the last of a call's partners came in the recording, or -Infinity. */
function awaitedTime(communication: Communication, graph: Course, call: number, hint = -1): number {
  const { calls } = communication;
  const location = calls.locationOf(call);
  const { rows } = graph;
  const end = rows.end[location];
  let until = Number.NEGATIVE_INFINITY;
  for (let row = rows.call.search(rows.first[location], end, call, hint); row < end; row++) {
    if (rows.call.get(row) !== call) break;
    until = Math.max(until, recordedTime(communication, graph, rows.kind.get(row), rows.on.get(row)));
  }
  return until;
}

/** How long a call waited for its partners in the recording. `hint` is a row of the graph near the call's. */
export function recordedWaiting(communication: Communication, graph: Course, call: number, hint = -1): number {
  const { calls } = communication;
  const until = Math.min(awaitedTime(communication, graph, call, hint), calls.leave.get(call));
  return Math.max(0, until - calls.enter.get(call));
}

/**
 * Tells when calls would begin if none had to wait, a chunk of one location at a time. That reads the tables in
 * order, and leaves only the waiting to the part of a replay that jumps between locations.
 */
export class Pacer {
  /** A `Keeps` for each call path. */
  private readonly keeps: Uint8Array;
  private readonly dropsCalls: boolean;
  /** For one block of rows: when what each waits for happened. */
  private readonly awaited = new Float64Array(ROW_MASK + 1);
  /** For each call of the chunk and the one after it: how much later it begins than the call before it implies. */
  private readonly moves = new Float64Array(CHUNK_CALLS + 1);

  // By location.
  private readonly row: Int32Array;
  private readonly change: Int32Array;
  private readonly offset: Float64Array;
  /** The own time of an exchange's deferred calls, and its last call, which spends that once it has waited. */
  private readonly owed: Float64Array;
  private readonly owing: Int32Array;

  constructor(
    private readonly communication: Communication,
    private readonly graph: Course,
    costs: Costs,
    private readonly changes: Changes,
    origin: number,
  ) {
    const locations = communication.calls.first.length;
    this.keeps = graph.keeps.map((keeps, path) =>
      changes.removed?.[path] ? Keeps.Nothing : costs === "ideal" ? keeps : Keeps.OwnTime,
    );
    this.dropsCalls = this.keeps.some((keeps) => keeps !== Keeps.OwnTime);
    this.row = Int32Array.from(graph.rows.first);
    this.change = Int32Array.from(changes.gaps?.first ?? graph.rows.first);
    this.offset = new Float64Array(locations).fill(-origin);
    this.owed = new Float64Array(locations);
    this.owing = new Int32Array(locations);
  }

  keepsOwnTime(call: number): boolean {
    return this.keeps[this.communication.calls.callPath.get(call)] === Keeps.OwnTime;
  }

  /** Writes the times of a location's next `count` calls, from `first`, into `times` at `place`. */
  fill(location: number, first: number, count: number, times: Float64Array, place: number): void {
    if (!this.dropsCalls || this.dropCalls(first, count)) this.dropWaiting(location, first, count);
    if (this.graph.polls) this.dropSpins(this.graph.polls, first, count);
    this.settle(location, first, first + count);
    if (this.changes.gaps) this.changeGaps(this.changes.gaps, location, first, count);
    this.addUp(location, first, count, times, place);
  }

  private addUp(location: number, first: number, count: number, times: Float64Array, place: number): void {
    const { moves } = this;
    const enter = this.communication.calls.enter.page(first);
    const from = first & ROW_MASK;
    let offset = this.offset[location];
    for (let index = 0; index < count; index++) {
      offset += moves[index];
      times[place + index] = enter[from + index] + offset;
    }
    this.offset[location] = offset + moves[count];
    moves.fill(0);
  }

  /** Takes out the calls of which nothing is left. False if that is all of them. */
  private dropCalls(first: number, count: number): boolean {
    const { calls } = this.communication;
    const { keeps, moves } = this;
    const enter = calls.enter.page(first);
    const leave = calls.leave.page(first);
    const callPath = calls.callPath.page(first);
    let hasOthers = false;
    for (let index = 1, at = first & ROW_MASK; index <= count; index++, at++) {
      if (keeps[callPath[at]] === Keeps.Nothing) moves[index] = enter[at] - leave[at];
      else hasOthers = true;
    }
    return hasOthers;
  }

  /** A spin takes no time of its own. What was left of it when the partner came is the own time of its last call. */
  private dropSpins(polls: Polls, first: number, count: number): void {
    const { communication, moves } = this;
    const { enter } = communication.calls;
    const isPoll = polls.isPoll.page(first);
    let isSpinning = followsPoll(communication, polls, first);
    for (let index = 0, at = first & ROW_MASK; index < count; index++, at++) {
      const call = first + index;
      if (isPoll[at] === 1) moves[index + 1] = enter.get(call) - enter.get(call + 1);
      else if (isSpinning && this.keepsOwnTime(call)) {
        const since = Math.max(waitingSince(communication, polls, call), awaitedTime(communication, this.graph, call));
        moves[index + 1] += Math.max(0, enter.get(call) - since);
      }
      isSpinning = isPoll[at] === 1;
    }
  }

  /** Takes the recorded waiting out of the calls that have rows. */
  private dropWaiting(location: number, first: number, count: number): void {
    const { rows } = this.graph;
    const hint = this.row[location];
    const start = rows.call.search(hint, rows.end[location], first, hint);
    const end = rows.call.search(start, rows.end[location], first + count, start);
    if (this.dropsCalls) this.dropNetwork(first, start, end);
    else this.keepOwnTimes(location, first, start, end);
    this.row[location] = end;
  }

  /** Where few calls keep their own time, only those look at their partners. */
  private dropNetwork(first: number, start: number, end: number): void {
    const { communication, graph, keeps, moves } = this;
    const enter = communication.calls.enter.page(first);
    const leave = communication.calls.leave.page(first);
    const callPath = communication.calls.callPath.page(first);
    for (let row = start, last = -1; row < end; ) {
      const calls = graph.rows.call.page(row);
      for (let at = row & ROW_MASK; at < calls.length && row < end; at++, row++) {
        const call = calls[at];
        if (call === last) continue;
        last = call;
        const place = call & ROW_MASK;
        moves[call - first + 1] =
          keeps[callPath[place]] === Keeps.OwnTime
            ? -recordedWaiting(communication, graph, call, row)
            : enter[place] - leave[place];
      }
    }
  }

  private keepOwnTimes(location: number, first: number, start: number, end: number): void {
    const { communication, graph, moves } = this;
    const enter = communication.calls.enter.page(first);
    const leave = communication.calls.leave.page(first);
    for (let row = start; row < end; ) {
      const calls = graph.rows.call.page(row);
      const from = row & ROW_MASK;
      const to = Math.min(calls.length, from + end - row);
      const awaited = this.gatherAwaited(row, from, to);
      for (let at = from; at < to; at++) {
        const place = calls[at] & ROW_MASK;
        const move = enter[place] - Math.min(awaited[at], leave[place]);
        const index = calls[at] - first + 1;
        moves[index] = Math.min(moves[index], move);
      }
      row += to - from;
    }
    if (this.changes.deferred) this.defer(this.changes.deferred, location, first, start, end);
  }

  /** In a loop of their own, the reads of other locations' times wait for memory together. */
  private gatherAwaited(row: number, from: number, to: number): Float64Array {
    const { communication, graph, awaited } = this;
    const kind = graph.rows.kind.page(row);
    const on = graph.rows.on.page(row);
    const pattern = graph.rows.pattern.page(row);
    const until = graph.rows.until.page(row);
    for (let at = from; at < to; at++) {
      const isReceive = pattern[at] === LATE_SENDER;
      awaited[at] = isReceive ? until[at] : recordedTime(communication, graph, kind[at], on[at]);
    }
    return awaited;
  }

  /** Moves the own time of each deferred call behind the waiting of its exchange. */
  private defer(deferred: Deferred, location: number, first: number, start: number, end: number): void {
    const { calls } = this.communication;
    for (let row = start, last = -1; row < end; row++) {
      const call = this.graph.rows.call.get(row);
      if (call === last || deferred.isDeferred.get(call) === 0) continue;
      last = call;
      this.settle(location, first, call);
      const length = calls.leave.get(call) - calls.enter.get(call);
      this.owed[location] += length + this.moves[call - first + 1];
      this.owing[location] = lastOfExchange(deferred, call);
      this.moves[call - first + 1] = -length;
    }
  }

  /** Spends what is owed, if its exchange ends before the call `end`. */
  private settle(location: number, first: number, end: number): void {
    if (this.owed[location] === 0 || this.owing[location] >= end) return;
    this.moves[this.owing[location] - first + 1] += this.owed[location];
    this.owed[location] = 0;
  }

  private changeGaps({ call, ticks, end }: Gaps, location: number, first: number, count: number): void {
    const { moves } = this;
    let row = this.change[location];
    for (const last = end[location]; row < last && call.get(row) < first + count; row++) {
      moves[call.get(row) - first] += ticks.get(row);
    }
    this.change[location] = row;
  }
}
