import type { Communication } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";
import type { Entries } from "./entries.js";
import type { Joins } from "./joins.js";
import { Dependence } from "./rows.js";

/**
 * The members of a collective in some order, for one that waits for all up to a certain place. Each member waits for
 * the join before its own and then arrives at that, so a join passes on the latest arrival so far.
 */
export class Chain {
  readonly length: number;
  readonly firstJoin: number;
  /** A call that only starts a collective cannot wait, so without this there is no join to pass anything on. */
  readonly isBlocking: boolean;
  /** By place: the row of `collectives` that began last, up to there. */
  readonly latest: Int32Array;
  private readonly rows: Int32Array;

  constructor(
    private readonly communication: Communication,
    joins: Joins,
    instance: number,
    private readonly placeOf: (row: number) => number,
  ) {
    const { calls, collectives, instances } = communication;
    const rows = instances.members.slice(instances.first[instance], instances.first[instance + 1]);
    this.rows = rows.sort((a, b) => placeOf(a) - placeOf(b) || a - b);
    this.length = rows.length;
    this.isBlocking = rows.every((row) => collectives.call.get(row) === collectives.completeCall.get(row));
    this.firstJoin = joins.add(rows.length);
    this.latest = rows.slice();
    const { latest } = this;
    for (let index = 0, entered = Number.NEGATIVE_INFINITY; index < rows.length; index++) {
      entered = Math.max(entered, calls.enter.get(collectives.call.get(rows[index])));
      if (index > 0 && collectives.begin.get(rows[index]) <= collectives.begin.get(latest[index - 1]))
        latest[index] = latest[index - 1];
      joins.count(this.firstJoin + index, collectives.call.get(latest[index]), entered);
    }
  }

  indexOf(row: number): number {
    const { rows, placeOf } = this;
    const place = placeOf(row);
    return firstWhere(0, rows.length, (at) => (placeOf(rows[at]) - place || rows[at] - row) >= 0);
  }

  /** The last member whose place is at most `place`, or -1. */
  lastBy(place: number): number {
    return firstWhere(0, this.length, (at) => this.placeOf(this.rows[at]) > place) - 1;
  }

  arrive(entries: Entries, index: number): void {
    const call = this.communication.collectives.call.get(this.rows[index]);
    if (this.isBlocking) entries.add(call, Dependence.Arrive, this.firstJoin + index);
  }
}
