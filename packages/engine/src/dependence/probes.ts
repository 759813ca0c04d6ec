import { CallKind, type Communication } from "@rankscope/core";
import type { Entries } from "./entries.js";
import { Dependence, INFERRED, Pattern } from "./rows.js";

/** How many receives after a probe may be the one that it found. */
const PROBE_REACH = 16;

/** An MPI_Iprobe or MPI_Improbe found a message if the next thing that its thread does is to receive one that was sent by then. */
export function addFoundPolls(
  entries: Entries,
  communication: Communication,
  location: number,
  isProbe: Uint8Array,
): void {
  const { calls, receives } = communication;
  const first = calls.first[location];
  for (let receive = receives.first[location]; receive < receives.end[location]; receive++) {
    const sendCall = receives.partnerCall.get(receive);
    let call = receives.call.get(receive) - 1;
    if (sendCall < 0 || call < first || call >= calls.end[location]) continue;
    while (call > first && calls.kind.get(call) === CallKind.Local) call--;
    if (isProbe[calls.callPath.get(call)] === 0) continue;
    const sent = receives.partnerEnter.get(receive);
    if (sent <= calls.leave.get(call))
      entries.add(call, Dependence.Call | INFERRED, sendCall, Pattern["late-sender-probe"], sent);
  }
}

/**
 * A probe leaves no record. It found one of the next receives' messages: the last that was sent while it blocked, or
 * else the first that had been sent by then.
 */
export function addProbes(entries: Entries, { calls, receives }: Communication, location: number): void {
  const end = receives.end[location];
  let next = receives.first[location];
  for (let call = calls.first[location]; call < calls.end[location]; call++) {
    if (calls.kind.get(call) !== CallKind.Probe) continue;
    while (next < end && receives.call.get(next) < call) next++;
    let [found, foundAt] = [-1, 0];
    for (let receive = next; receive < Math.min(end, next + PROBE_REACH); receive++) {
      const sendCall = receives.partnerCall.get(receive);
      const sent = receives.partnerEnter.get(receive);
      if (sendCall < 0 || sent > calls.leave.get(call)) continue;
      if (found < 0 || sent > Math.max(foundAt, calls.enter.get(call))) [found, foundAt] = [sendCall, sent];
    }
    if (found >= 0) entries.add(call, Dependence.Call | INFERRED, found, Pattern["late-sender-probe"], foundAt);
  }
}
