import { CallKind, type Communication } from "@rankscope/core";
import type { Entries } from "./entries.js";
import type { Joins } from "./joins.js";
import { Dependence, INFERRED, NO_PATTERN, Pattern } from "./rows.js";

/** By the kind of a call: what its waiting for a meeting is called. */
const PATTERN_OF_KIND: Partial<Record<number, number>> = {
  [CallKind.Finalize]: Pattern["wait-at-finalize"],
  [CallKind.OmpBarrier]: Pattern["wait-at-omp-barrier"],
  [CallKind.Idle]: Pattern["idle-threads"],
};

/** The joins that need no network: MPI_Init, MPI_Finalize, and the forks and barriers of threads. */
export class Meetings {
  private readonly init: number;
  private readonly finalize: number;
  /** The first of the joins of `Communication.meetings`, and of those at the end of each rank. */
  private readonly teams: number;
  private readonly ends: number;
  private nextTeam = 0;

  constructor(
    private readonly communication: Communication,
    private readonly firstLocation: Int32Array,
    private readonly joins: Joins,
  ) {
    const { calls, meetings, init, finalize } = communication;
    [this.init, this.finalize] = [joins.add(1), joins.add(1)];
    [this.teams, this.ends] = [joins.add(meetings.length), joins.add(init.length)];
    const count = (join: number, call: number): void => {
      if (call >= 0 && calls.kind.get(call) !== CallKind.Idle) joins.count(join, call, calls.enter.get(call));
    };
    for (let meeting = 0; meeting < meetings.length; meeting++) {
      for (let member = meetings.first[meeting]; member < meetings.first[meeting + 1]; member++)
        count(this.teams + meeting, meetings.members[member]);
    }
    for (let rank = 0; rank < init.length; rank++) {
      count(this.init, init[rank]);
      count(this.finalize, finalize[rank]);
      count(this.ends + rank, this.endOf(rank));
    }
  }

  /** Ranks must come in order. */
  addTo(entries: Entries, rank: number): void {
    const { calls, meetings, init, finalize, rankOf } = this.communication;
    this.meet(entries, init[rank], this.init);
    this.meet(entries, finalize[rank], this.finalize);
    for (; this.nextTeam < meetings.length; this.nextTeam++) {
      const [first, end] = [meetings.first[this.nextTeam], meetings.first[this.nextTeam + 1]];
      const owner = rankOf[calls.locationOf(meetings.members[first])];
      if (owner > rank) break;
      for (let member = first; owner === rank && member < end; member++)
        this.meet(entries, meetings.members[member], this.teams + this.nextTeam);
    }
    if (this.firstLocation[rank + 1] - this.firstLocation[rank] < 2) return;
    // After its last parallel region, a worker idles until its rank ends.
    this.meet(entries, this.endOf(rank), this.ends + rank);
    for (let worker = this.firstLocation[rank] + 1; worker < this.firstLocation[rank + 1]; worker++) {
      const call = calls.end[worker] - 2;
      if (call >= calls.first[worker] && calls.kind.get(call) === CallKind.Idle)
        this.meet(entries, call, this.ends + rank);
    }
  }

  private endOf(rank: number): number {
    const { first, end } = this.communication.calls;
    const main = this.firstLocation[rank];
    return end[main] > first[main] ? end[main] - 1 : -1;
  }

  private meet(entries: Entries, call: number, join: number): void {
    if (call < 0) return;
    const { calls } = this.communication;
    const { sizes, times, lastCalls } = this.joins;
    const kind = calls.kind.get(call);
    if (kind !== CallKind.Idle) entries.add(call, Dependence.Arrive, join);
    if (kind === CallKind.Fork || kind === CallKind.End || sizes[join] === 0) return;
    const pattern = PATTERN_OF_KIND[kind] ?? NO_PATTERN;
    if (calls.leave.get(call) >= times[join]) entries.add(call, Dependence.Join | INFERRED, join, pattern, times[join]);
    else entries.add(call, Dependence.Observed, lastCalls[join], pattern, times[join]);
  }
}
