import { CallKind, type Communication, type RowTable } from "@rankscope/core";
import type { CallOrder } from "./call-order.js";
import { Dependence, INFERRED } from "./dependence.js";
import type { OneSided } from "./one-sided.js";

const MEETING = { meeting: "row:meetings" } as const;

/** The joins that need no network: MPI_Init, MPI_Finalize, the forks and barriers of threads, and locks' handovers. */
export class Meetings {
  /** By join, counted from `firstJoin`: the meetings of threads, then Init, Finalize, each rank's end and the handovers. */
  readonly sizes: Int32Array;
  readonly latest: Float64Array;
  private readonly meetingOf?: RowTable<typeof MEETING>;
  /** By location. */
  private readonly handovers: [call: number, kind: number, join: number][][] = [];

  constructor(
    private readonly communication: Communication,
    private readonly firstLocation: Int32Array,
    private readonly firstJoin: number,
    handovers: OneSided["handovers"] = [],
  ) {
    const { calls, meetings, init, finalize } = communication;
    this.sizes = new Int32Array(meetings.length + 2 + init.length + handovers.length);
    this.latest = new Float64Array(this.sizes.length).fill(Number.NEGATIVE_INFINITY);
    const count = (meeting: number, call: number): void => {
      this.sizes[meeting]++;
      this.latest[meeting] = Math.max(this.latest[meeting], calls.enter.get(call));
    };
    this.meetingOf = meetings.length > 0 ? calls.alongside(MEETING) : undefined;
    for (let meeting = 0; meeting < meetings.length; meeting++) {
      for (let member = meetings.first[meeting]; member < meetings.first[meeting + 1]; member++) {
        const call = meetings.members[member];
        this.meetingOf?.meeting.set(call, meeting);
        if (calls.kind.get(call) !== CallKind.Idle) count(meeting, call);
      }
    }
    for (let rank = 0; rank < init.length; rank++) {
      const main = firstLocation[rank];
      if (init[rank] >= 0) count(meetings.length, init[rank]);
      if (finalize[rank] >= 0) count(meetings.length + 1, finalize[rank]);
      if (calls.end[main] > calls.first[main]) count(meetings.length + 2 + rank, calls.end[main] - 1);
    }
    for (const [index, [call, cause]] of handovers.entries()) {
      const meeting = meetings.length + 2 + init.length + index;
      count(meeting, cause);
      for (const [own, kind] of [
        [cause, Dependence.Arrive],
        [call, Dependence.Join | INFERRED],
      ]) {
        this.handovers[calls.locationOf(own)] ??= [];
        this.handovers[calls.locationOf(own)].push([own, kind, firstJoin + meeting]);
      }
    }
  }

  addTo(entries: CallOrder, location: number): void {
    const { calls, meetings, init, finalize, rankOf } = this.communication;
    const rank = rankOf[location];
    const [first, end] = [calls.first[location], calls.end[location]];
    const meet = (call: number, meeting: number): void => {
      if (call < first || call >= end) return;
      const kind = calls.kind.get(call);
      if (kind !== CallKind.Idle) entries.add(call, Dependence.Arrive, this.firstJoin + meeting);
      const waits = kind !== CallKind.Fork && kind !== CallKind.End && this.sizes[meeting] > 0;
      if (waits && calls.leave.get(call) >= this.latest[meeting]) {
        entries.add(call, Dependence.Join | INFERRED, this.firstJoin + meeting);
      }
    };
    for (const [call, kind, join] of this.handovers[location] ?? []) entries.add(call, kind, join);
    meet(init[rank], meetings.length);
    meet(finalize[rank], meetings.length + 1);
    if (this.firstLocation[rank + 1] - this.firstLocation[rank] < 2) return;
    for (let call = first; call < end && this.meetingOf; call++) {
      const meeting = this.meetingOf.meeting.get(call);
      if (meeting >= 0) meet(call, meeting);
    }
    // After its last parallel region, a worker idles until its rank ends.
    if (location === this.firstLocation[rank]) meet(end - 1, meetings.length + 2 + rank);
    else if (end - first > 1 && calls.kind.get(end - 2) === CallKind.Idle) meet(end - 2, meetings.length + 2 + rank);
  }

  release(): void {
    this.meetingOf?.release();
  }
}
