import type { Communication } from "@rankscope/core";
import type { Entries } from "./entries.js";
import type { Joins } from "./joins.js";
import { Dependence, INFERRED } from "./rows.js";

/** Pairs of calls, of which one was seen to wait until the other began. Each has a join, which a simulation keeps too. */
export class Handovers {
  /** By rank. */
  private readonly ends: { call: number; join: number; isCause: boolean }[][] = [];

  /** With `releasesFirst`, a call lets others go as it begins, and not once it has waited itself. */
  constructor(
    private readonly communication: Communication,
    private readonly joins: Joins,
    private readonly pattern: number,
    private readonly releasesFirst = false,
  ) {}

  add(cause: number, call: number): void {
    const { calls, rankOf } = this.communication;
    const join = this.joins.add(1);
    this.joins.count(join, cause, calls.enter.get(cause));
    for (const own of [cause, call]) {
      const rank = rankOf[calls.locationOf(own)];
      this.ends[rank] ??= [];
      this.ends[rank].push({ call: own, join, isCause: own === cause });
    }
  }

  addTo(entries: Entries, rank: number): void {
    const ends = this.ends[rank] ?? [];
    if (this.releasesFirst) ends.sort((a, b) => Number(b.isCause) - Number(a.isCause));
    for (const { call, join, isCause } of ends) {
      if (isCause) entries.add(call, Dependence.Arrive, join);
      else entries.add(call, Dependence.Join | INFERRED, join, this.pattern, this.joins.times[join]);
    }
  }
}
