import type { Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { Dependence, INFERRED } from "@rankscope/engine";
import { type Changes, lastOfExchange } from "../what-if/changes.js";
import type { Course } from "./dependence.js";
import type { Costs } from "./pacer.js";
import { CHUNK_SHIFT, DONE, ITEMS_AHEAD } from "./sizes.js";

/** An item is a row of the graph as three numbers: call, kind and on. */
const ITEM = 3;

/** Writes each location's next rows of the graph for the kernel, as they apply to one replay. */
export class Agenda {
  private readonly row: Int32Array;

  constructor(
    private readonly communication: Communication,
    private readonly graph: Course,
    private readonly costs: Costs,
    private readonly changes: Changes,
    private readonly readers: Int32Array,
    private readonly items: Int32Array,
  ) {
    this.row = Int32Array.from(graph.rows.first);
  }

  /** Writes at least one item from `start` on, and returns how many. */
  refill(location: number, start: number): number {
    const { items } = this;
    const endRow = this.graph.rows.end[location];
    let end = start;
    while (end === start && this.row[location] < endRow) end = this.copyRows(location, start);
    if (end > start) return (end - start) / ITEM;
    items[start] = this.communication.calls.end[location] - 1;
    items[start + 1] = DONE;
    return 1;
  }

  /** Leaves out the rows that hold nothing up. */
  private copyRows(location: number, start: number): number {
    const { items } = this;
    const { rows } = this.graph;
    const row = this.row[location];
    const call = rows.call.page(row);
    const kind = rows.kind.page(row);
    const on = rows.on.page(row);
    const from = row & ROW_MASK;
    const to = Math.min(call.length, from + ITEMS_AHEAD);
    let item = start;
    let mustAdapt = this.changes.deferred !== undefined || this.changes.removed !== undefined;
    for (let at = from; at < to; at++) {
      if (kind[at] <= Dependence.Observed) continue;
      items[item] = call[at];
      items[item + 1] = kind[at];
      items[item + 2] = on[at];
      item += ITEM;
      if (kind[at] === (Dependence.RecordedCall | INFERRED)) mustAdapt = true;
    }
    for (let place = start; mustAdapt && place < item; place += ITEM) this.adapt(place, items[place + 1] & ~INFERRED);
    this.row[location] += to - from;
    return item;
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
