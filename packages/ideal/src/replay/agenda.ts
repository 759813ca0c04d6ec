import type { Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { Dependence, INFERRED } from "@rankscope/engine";
import { type Changes, lastOfExchange } from "../what-if/changes.js";
import { CHUNK_SHIFT, type Course } from "./dependence.js";
import type { Costs } from "./pacer.js";

/** An item is a row of the graph as three numbers: call, kind and on. */
export const ITEM = 3;
/** The kind of a location's last item. */
export const DONE = 8;
const ITEMS_AHEAD = 128;

/**
 * Each location's next rows of the graph, as they apply to one replay. A replay jumps between locations every few
 * rows, and so is several times faster on this small array than on the tables.
 */
export class Agenda {
  readonly items: Int32Array;
  /** By location: places in `items`. */
  readonly next: Int32Array;
  readonly end: Int32Array;
  private readonly start: Int32Array;
  private readonly row: Int32Array;

  constructor(
    private readonly communication: Communication,
    private readonly graph: Course,
    private readonly costs: Costs,
    private readonly changes: Changes,
    private readonly readers: Int32Array,
  ) {
    const { first, end } = graph.rows;
    this.start = new Int32Array(first.length + 1);
    for (const [location, row] of first.entries()) {
      this.start[location + 1] = this.start[location] + ITEM * Math.min(ITEMS_AHEAD, end[location] - row + 1);
    }
    this.items = new Int32Array(this.start[first.length]);
    this.next = this.start.slice();
    this.end = this.start.slice();
    this.row = Int32Array.from(first);
  }

  /** Fetches a location's next items, and returns the place of the first. */
  refill(location: number): number {
    const { items } = this;
    const { calls } = this.communication;
    const { rows } = this.graph;
    const start = this.start[location];
    const row = this.row[location];
    if (row === rows.end[location]) {
      items[start] = calls.end[location] - 1;
      items[start + 1] = DONE;
      this.end[location] = start + ITEM;
      return start;
    }
    const call = rows.call.page(row);
    const kind = rows.kind.page(row);
    const on = rows.on.page(row);
    const from = row & ROW_MASK;
    const to = Math.min(call.length, from + ITEMS_AHEAD);
    let item = start;
    let mustAdapt = this.changes.deferred !== undefined || this.changes.removed !== undefined;
    for (let at = from; at < to; at++, item += ITEM) {
      items[item] = call[at];
      items[item + 1] = kind[at];
      items[item + 2] = on[at];
      if (kind[at] === (Dependence.RecordedCall | INFERRED)) mustAdapt = true;
    }
    for (let place = start; mustAdapt && place < item; place += ITEM) this.adapt(place, items[place + 1] & ~INFERRED);
    this.row[location] += to - from;
    this.end[location] = item;
    return start;
  }

  private adapt(item: number, kind: number): void {
    const { items } = this;
    const { deferred, removed } = this.changes;
    const isRemoved = removed?.[this.communication.calls.callPath.get(items[item])] === 1;
    if (isRemoved || (kind === Dependence.RecordedCall && this.costs === "ideal")) {
      items[item + 1] = kind === Dependence.Arrive || kind === Dependence.Meet ? Dependence.Arrive : Dependence.None;
      if (kind >= Dependence.Call) this.readers[items[item + 2] >>> CHUNK_SHIFT]--;
    } else if (kind === Dependence.RecordedCall) items[item + 1] = Dependence.Call | INFERRED;
    items[item] = lastOfExchange(deferred, items[item]);
  }
}
