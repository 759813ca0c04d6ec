import { type Communication, ROW_MASK, type RowTable } from "@rankscope/core";
import type { Changes } from "../what-if/changes.js";
import { Dependence, type Graph, INFERRED, Keeps } from "./dependence.js";
import { TIMES, Timeline } from "./timeline.js";

const NO_CALL = 2 ** 31 - 1;

/**
 * What a call costs once its partners are there: nothing on the `ideal` network, or what it did when `recorded`.
 * Neither depends on other traffic, so locations need not advance in time order: each runs until it is blocked.
 */
export type Costs = "ideal" | "recorded";

/** Replays the dependence graph. Times are held as ticks from just before the run, so that all are above zero. */
class Engine {
  /** By call: its replayed enter; until it is reached, minus one more than the first location that waits for it. */
  readonly enters: RowTable<typeof TIMES>;
  readonly origin: number;
  private readonly isRecorded: boolean;

  // By location.
  readonly call: Int32Array;
  private readonly row: Int32Array;
  private readonly change: Int32Array;
  private readonly isBlocked: Uint8Array;
  private readonly time: Float64Array;
  /** Of the present call: its recorded time less what has turned out to be waiting, and when that waiting ended. */
  private readonly ownTicks: Float64Array;
  private readonly waitedUntil: Float64Array;
  /** The next location, plus one, that waits for the same call or join. */
  private readonly nextWaiter: Int32Array;
  private readonly runnable: Int32Array;
  private runnableCount = 0;

  // By join.
  private readonly missing: Int32Array;
  private readonly joinTime: Float64Array;
  private readonly joinRecorded: Float64Array;
  private readonly joinWaiter: Int32Array;

  constructor(
    private readonly communication: Communication,
    private readonly graph: Graph,
    costs: Costs,
    private readonly changes: Changes,
  ) {
    const { calls } = communication;
    const locations = calls.first.length;
    this.enters = calls.alongside(TIMES);
    this.origin = communication.start - 1;
    this.isRecorded = costs === "recorded";
    this.call = Int32Array.from(calls.first);
    this.row = Int32Array.from(graph.rows.first);
    this.change = Int32Array.from(changes.gaps?.first ?? calls.first);
    this.isBlocked = new Uint8Array(locations);
    this.time = new Float64Array(locations);
    this.ownTicks = new Float64Array(locations);
    this.waitedUntil = new Float64Array(locations).fill(this.origin);
    this.nextWaiter = new Int32Array(locations);
    this.runnable = new Int32Array(locations);
    this.missing = graph.joinSizes.slice();
    this.joinTime = new Float64Array(this.missing.length);
    this.joinRecorded = new Float64Array(this.missing.length).fill(this.origin);
    this.joinWaiter = new Int32Array(this.missing.length);
  }

  /** Returns the locations that are stuck. */
  run(): number[] {
    const { calls } = this.communication;
    for (let location = this.call.length - 1; location >= 0; location--) {
      if (calls.first[location] < calls.end[location]) this.runnable[this.runnableCount++] = location;
    }
    for (;;) {
      while (this.runnableCount > 0) this.advance(this.runnable[--this.runnableCount]);
      const blocked = [...this.isBlocked.keys()].filter((location) => this.isBlocked[location] === 1);
      if (!this.dropInferred(blocked)) return blocked;
    }
  }

  private advance(location: number): void {
    const { calls } = this.communication;
    const { rows, keeps } = this.graph;
    const { gaps, deferred, removed } = this.changes;
    const { isRecorded } = this;
    const end = calls.end[location];
    let call = this.call[location];
    if (this.isBlocked[location] === 1) {
      if (!this.wait(location, call)) return;
      call++;
    }
    let time = this.time[location];
    let lastLeave = call > calls.first[location] ? calls.leave.get(call - 1) : this.origin;
    let nextWaiting = this.row[location] < rows.end[location] ? rows.call.get(this.row[location]) : NO_CALL;
    let nextChanged =
      gaps && this.change[location] < gaps.end[location] ? gaps.call.get(this.change[location]) : NO_CALL;

    while (call < end) {
      const enter = calls.enter.page(call);
      const leave = calls.leave.page(call);
      const callPath = calls.callPath.page(call);
      let enters = this.enters.ticks.writablePage(call);
      for (let at = call & ROW_MASK; at < enter.length; at++, call++) {
        let gap = enter[at] - lastLeave;
        lastLeave = leave[at];
        if (gaps && call === nextChanged) {
          gap += gaps.ticks.get(this.change[location]++);
          nextChanged = this.change[location] < gaps.end[location] ? gaps.call.get(this.change[location]) : NO_CALL;
          enters = this.enters.ticks.writablePage(call);
        }
        time += gap;
        if (enters[at] < 0) this.wake(-enters[at]);
        enters[at] = time;

        const length = removed?.[callPath[at]] ? 0 : lastLeave - enter[at];
        if (call < nextWaiting) {
          if (isRecorded || keeps[callPath[at]] !== Keeps.Nothing) time += length;
          continue;
        }
        this.ownTicks[location] += length;
        if (!deferred?.isDeferred.get(call)) {
          this.time[location] = time;
          if (!this.wait(location, call)) return;
          time = this.time[location];
          nextWaiting = this.row[location] < rows.end[location] ? rows.call.get(this.row[location]) : NO_CALL;
        }
        enters = this.enters.ticks.writablePage(call);
      }
    }
    this.call[location] = end;
  }

  /** Works through a call's rows, and those that earlier calls left to it. False if the location is blocked. */
  private wait(location: number, call: number): boolean {
    const { calls } = this.communication;
    const { rows, keeps } = this.graph;
    const callPath = calls.callPath.get(call);
    const isRemoved = this.changes.removed?.[callPath] === 1;
    const keepsOwnTime = !isRemoved && (this.isRecorded || keeps[callPath] === Keeps.OwnTime);
    const end = rows.end[location];
    let time = this.time[location];
    let row = this.row[location];
    for (; row < end; row++) {
      const rowCall = rows.call.get(row);
      if (rowCall > call) break;
      const kind = rows.kind.get(row) & ~INFERRED;
      const on = rows.on.get(row);
      if (kind === Dependence.Arrive)
        this.arrive(on, time, Math.max(calls.enter.get(call), this.waitedUntil[location]));
      else if (isRemoved) continue;
      else if (kind === Dependence.Join) {
        if (this.missing[on] > 0) {
          this.nextWaiter[location] = this.joinWaiter[on];
          this.joinWaiter[on] = location + 1;
          return this.block(location, call, row, time);
        }
        time = Math.max(time, this.joinTime[on]);
        if (keepsOwnTime) this.noteWaiting(location, rowCall, this.joinRecorded[on]);
      } else if (kind === Dependence.Call || (kind === Dependence.RecordedCall && this.isRecorded)) {
        const entered = this.enters.ticks.get(on);
        if (entered <= 0) {
          this.nextWaiter[location] = -entered;
          this.enters.ticks.set(on, -(location + 1));
          return this.block(location, call, row, time);
        }
        if (entered > time) time = entered;
        if (keepsOwnTime) this.noteWaiting(location, rowCall, calls.enter.get(on));
      } else if (kind === Dependence.Unknown && !keepsOwnTime) {
        time = Math.max(time, this.enters.ticks.get(call) + this.ownTicks[location]);
      }
    }
    this.time[location] = keepsOwnTime ? time + this.ownTicks[location] : time;
    this.ownTicks[location] = 0;
    this.row[location] = row;
    this.isBlocked[location] = 0;
    return true;
  }

  private block(location: number, call: number, row: number, time: number): false {
    this.call[location] = call;
    this.row[location] = row;
    this.time[location] = time;
    this.isBlocked[location] = 1;
    return false;
  }

  private noteWaiting(location: number, call: number, recorded: number): void {
    const { calls } = this.communication;
    const from = Math.max(this.waitedUntil[location], calls.enter.get(call));
    if (recorded <= from) return;
    this.waitedUntil[location] = Math.min(recorded, calls.leave.get(call));
    this.ownTicks[location] -= this.waitedUntil[location] - from;
  }

  private arrive(join: number, time: number, recorded: number): void {
    if (time > this.joinTime[join]) this.joinTime[join] = time;
    if (recorded > this.joinRecorded[join]) this.joinRecorded[join] = recorded;
    if (--this.missing[join] === 0) this.wake(this.joinWaiter[join]);
  }

  private wake(firstWaiter: number): void {
    for (let waiter = firstWaiter; waiter > 0; waiter = this.nextWaiter[waiter - 1]) {
      this.runnable[this.runnableCount++] = waiter - 1;
    }
  }

  /** A cycle of inferred waits lies where the blocked calls end earliest. False if there is no such wait to drop. */
  private dropInferred(blocked: readonly number[]): boolean {
    const { rows } = this.graph;
    const leaveOf = (location: number): number => this.communication.calls.leave.get(this.call[location]);
    const inferred = blocked.filter((location) => rows.kind.get(this.row[location]) & INFERRED);
    const earliest = inferred.reduce((time, location) => Math.min(time, leaveOf(location)), Number.POSITIVE_INFINITY);
    const dropped = new Set(inferred.filter((location) => leaveOf(location) === earliest));
    // Whoever is still blocked puts itself back on its list.
    for (const location of blocked) {
      const row = this.row[location];
      if ((rows.kind.get(row) & ~INFERRED) === Dependence.Join) this.joinWaiter[rows.on.get(row)] = 0;
      else this.enters.ticks.set(rows.on.get(row), 0);
      if (dropped.has(location)) this.row[location]++;
      this.runnable[this.runnableCount++] = location;
    }
    return dropped.size > 0;
  }
}

/** The replayed timeline, or the calls at which the replay is stuck. */
export function replayGraph(
  communication: Communication,
  graph: Graph,
  costs: Costs,
  changes: Changes = {},
): Timeline | { readonly stuck: readonly number[] } {
  const engine = new Engine(communication, graph, costs, changes);
  const stuck = engine.run().map((location) => engine.call[location]);
  if (stuck.length === 0) return new Timeline(communication, engine.origin, engine.enters);
  engine.enters.release();
  return { stuck };
}
