import { type Communication, firstSegment, ROW_MASK } from "@rankscope/core";
import { type Changes, lastOfExchange } from "../what-if/changes.js";
import { CHUNK_CALLS, Dependence, type Graph, INFERRED, Keeps } from "./dependence.js";

/**
 * What a call costs once its partners are there: nothing on the `ideal` network, or what it did when `recorded`.
 * Neither depends on other traffic, so locations need not advance in time order: each runs until it is blocked.
 */
export type Costs = "ideal" | "recorded";

/** When what a row of the graph waits for happened in the recording, or -Infinity. */
function recordedTime({ calls }: Communication, { joinTimes }: Graph, kind: number, on: number): number {
  const plain = kind & ~INFERRED;
  if (plain >= Dependence.Call) return calls.enter.get(on);
  return plain >= Dependence.Join ? joinTimes[on] : Number.NEGATIVE_INFINITY;
}

/** How long a call waited for its partners in the recording. */
export function recordedWaiting(communication: Communication, graph: Graph, call: number): number {
  const { calls } = communication;
  const location = calls.locationOf(call);
  const { rows } = graph;
  let until = calls.enter.get(call);
  for (let row = firstSegment(rows, location, call); row < rows.end[location] && rows.call.get(row) === call; row++) {
    until = Math.max(until, recordedTime(communication, graph, rows.kind.get(row), rows.on.get(row)));
  }
  return Math.min(until, calls.leave.get(call)) - calls.enter.get(call);
}

/**
 * Tells when calls would begin if none had to wait, a chunk of one location at a time. That reads the tables in
 * order, and leaves only the waiting to the part of a replay that jumps between locations.
 */
export class Pacer {
  /** A `Keeps` for each call path. */
  private readonly keeps: Uint8Array;
  private readonly dropsCalls: boolean;
  private readonly hasOtherKeeps: boolean;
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
    private readonly graph: Graph,
    costs: Costs,
    private readonly changes: Changes,
    origin: number,
  ) {
    const locations = communication.calls.first.length;
    this.keeps = graph.keeps.map((keeps, path) =>
      changes.removed?.[path] ? Keeps.Nothing : costs === "ideal" ? keeps : Keeps.OwnTime,
    );
    this.dropsCalls = this.keeps.includes(Keeps.Nothing);
    this.hasOtherKeeps = this.keeps.some((keeps) => keeps !== Keeps.OwnTime);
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
    const { moves } = this;
    moves.fill(0);
    if (!this.dropsCalls || this.dropCalls(first, count)) this.dropWaiting(location, first, count);
    this.settle(location, first, first + count);
    if (this.changes.gaps) this.changeGaps(location, first, count);
    const enter = this.communication.calls.enter.page(first);
    const from = first & ROW_MASK;
    let offset = this.offset[location];
    for (let index = 0; index < count; index++) {
      offset += moves[index];
      times[place + index] = enter[from + index] + offset;
    }
    this.offset[location] = offset + moves[count];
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

  /** Takes the recorded waiting out of the calls that have rows. */
  private dropWaiting(location: number, first: number, count: number): void {
    const { communication, graph } = this;
    const { rows } = graph;
    const end = rows.end[location];
    let row = firstSegment(rows, location, first, this.row[location]);
    let waiting = -1;
    let until = Number.NEGATIVE_INFINITY;
    while (row < end && rows.call.get(row) < first + count) {
      const call = rows.call.page(row);
      const kind = rows.kind.page(row);
      const on = rows.on.page(row);
      for (let at = row & ROW_MASK; at < call.length && call[at] < first + count; at++, row++) {
        if (call[at] !== waiting) {
          if (waiting >= 0) this.shorten(location, first, waiting, until);
          waiting = call[at];
          until = Number.NEGATIVE_INFINITY;
        }
        const time = recordedTime(communication, graph, kind[at], on[at]);
        if (time > until) until = time;
      }
    }
    if (waiting >= 0) this.shorten(location, first, waiting, until);
    this.row[location] = row;
  }

  private shorten(location: number, first: number, call: number, until: number): void {
    const { calls } = this.communication;
    const enter = calls.enter.get(call);
    const leave = calls.leave.get(call);
    const hasOwnTime = until < leave && (!this.hasOtherKeeps || this.keepsOwnTime(call));
    let own = hasOwnTime ? leave - Math.max(until, enter) : 0;
    const { deferred } = this.changes;
    if (deferred && deferred.isDeferred.get(call) === 1) {
      this.settle(location, first, call);
      this.owed[location] += own;
      this.owing[location] = lastOfExchange(deferred, call);
      own = 0;
    }
    this.moves[call - first + 1] = own - (leave - enter);
  }

  /** Spends what is owed, if its exchange ends before the call `end`. */
  private settle(location: number, first: number, end: number): void {
    if (this.owed[location] === 0 || this.owing[location] >= end) return;
    this.moves[this.owing[location] - first + 1] += this.owed[location];
    this.owed[location] = 0;
  }

  private changeGaps(location: number, first: number, count: number): void {
    const { gaps } = this.changes;
    let row = this.change[location];
    for (; gaps && row < gaps.end[location] && gaps.call.get(row) < first + count; row++) {
      this.moves[gaps.call.get(row) - first] += gaps.ticks.get(row);
    }
    this.change[location] = row;
  }
}
