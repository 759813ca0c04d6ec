import type { Communication } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";
import type { InstanceTimes } from "../matching/instances.js";
import type { Entries } from "./entries.js";
import { Dependence, INFERRED, Pattern } from "./rows.js";

/** Among many ranks, some member always enters while another is inside. A shorter wait may be that chance. */
export const SHORTEST_WAIT_SECONDS = 50e-6;

/**
 * MPI lets most members of a broadcast, a reduction or a scan leave before the others come. A library may hold them
 * all the same: the data passes through other members, or a long message needs its receiver.
 *
 *   root      ..CCCCCCC.
 *   receiver  .......CC.
 *               ^^^^^
 */
export class LateMembers {
  private readonly shortest: number;
  /** As `instances.members`, but by their start in the instances that have been asked about. */
  private byArrival?: { readonly rows: Int32Array; readonly isSorted: Uint8Array };

  constructor(
    private readonly communication: Communication,
    private readonly times: InstanceTimes,
    ticksPerSecond: number,
  ) {
    this.shortest = SHORTEST_WAIT_SECONDS * ticksPerSecond;
  }

  /** For a member that had the partners which it needs by the time `ready`. */
  addTo(entries: Entries, row: number, instance: number, ready: number): void {
    const { calls, collectives } = this.communication;
    const { last } = this.times;
    const call = collectives.completeCall.get(row);
    const finish = collectives.finish.get(row);
    const since = Math.max(ready, collectives.begin.get(row), calls.enter.get(call));
    if (Math.min(finish, last.time[instance]) - since <= this.shortest) return;
    // The last member waits for nobody, so its call shows what the operation itself takes.
    const earliest = since + Math.max(this.shortest, calls.leave.get(last.call[instance]) - last.time[instance]);
    if (finish <= earliest) return;
    const late = last.time[instance] < finish ? -1 : this.lastBefore(instance, finish);
    const time = late < 0 ? last.time[instance] : collectives.begin.get(late);
    const on = late < 0 ? last.call[instance] : collectives.call.get(late);
    if (time > earliest) entries.add(call, Dependence.RecordedCall | INFERRED, on, Pattern["late-member"], time);
  }

  /** The member that began last before some time. Ties go to the lowest rank. */
  private lastBefore(instance: number, time: number): number {
    const { collectives, instances } = this.communication;
    const { begin } = collectives;
    this.byArrival ??= { rows: instances.members.slice(), isSorted: new Uint8Array(instances.length) };
    const rows = this.byArrival.rows.subarray(instances.first[instance], instances.first[instance + 1]);
    if (this.byArrival.isSorted[instance] === 0) rows.sort((a, b) => begin.get(a) - begin.get(b) || b - a);
    this.byArrival.isSorted[instance] = 1;
    return rows[firstWhere(0, rows.length, (at) => begin.get(rows[at]) >= time) - 1];
  }
}
