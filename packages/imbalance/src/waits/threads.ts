import { CallKind, type Communication } from "@rankscope/core";
import { Pattern } from "../patterns.js";
import type { Candidates } from "./candidates.js";
import { lastToEnter, offerUntil } from "./collectives.js";

/** Finds OpenMP's waiting, rank after rank. */
export class ThreadWaits {
  private meeting = 0;

  constructor(private readonly communication: Communication) {}

  find(firstLocation: number, endLocation: number, candidates: Candidates): void {
    const { calls, meetings } = this.communication;
    for (; this.meeting < meetings.length; this.meeting++) {
      const members = meetings.members.subarray(meetings.first[this.meeting], meetings.first[this.meeting + 1]);
      if (calls.locationOf(members[0]) >= endLocation) break;
      const fork = members.find((call) => calls.kind.get(call) === CallKind.Fork);
      const cause = fork ?? lastToEnter(calls, members);
      for (const call of members) {
        const kind = calls.kind.get(call);
        if (kind === CallKind.OmpBarrier && fork === undefined)
          offerUntil(calls, candidates, call, Pattern["wait-at-omp-barrier"], cause);
        if (kind === CallKind.Idle && fork !== undefined)
          offerUntil(calls, candidates, call, Pattern["idle-threads"], cause);
      }
    }
    // After its last parallel region, a worker is idle until its rank ends.
    const rankEnd = calls.end[firstLocation] - 1;
    for (
      let location = firstLocation + 1;
      location < endLocation && rankEnd >= calls.first[firstLocation];
      location++
    ) {
      const call = calls.end[location] - 2;
      if (call >= calls.first[location] && calls.kind.get(call) === CallKind.Idle) {
        offerUntil(calls, candidates, call, Pattern["idle-threads"], rankEnd);
      }
    }
  }
}
