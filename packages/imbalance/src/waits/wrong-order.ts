import type { Communication, Scope, WaitStates } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";
import { Pattern } from "../patterns.js";

const KEPT_LATE_SENDERS = 100;

interface LateSender {
  readonly sent: number;
  readonly sender: number;
  readonly ticks: number;
}

/** The rows of `receives` that a location completed, in that order. Null if those are its own rows as they stand. */
function completionOrder({ calls, receives, rankOf }: Communication, location: number): Int32Array | null {
  const [first, end] = [receives.first[location], receives.end[location]];
  const isAlone = rankOf[location - 1] !== rankOf[location] && rankOf[location + 1] !== rankOf[location];
  let row = first + 1;
  while (row < end && receives.time.get(row - 1) <= receives.time.get(row)) row++;
  if (isAlone && row >= end) return null;
  const rows: number[] = [];
  for (
    let thread = firstWhere(0, location, (other) => rankOf[other] === rankOf[location]);
    rankOf[thread] === rankOf[location];
    thread++
  ) {
    for (row = receives.first[thread]; row < receives.end[thread]; row++)
      if (calls.locationOf(receives.completeCall.get(row)) === location) rows.push(row);
  }
  return Int32Array.from(rows).sort((a, b) => receives.time.get(a) - receives.time.get(b) || a - b);
}

/** The ticks of a location's late senders during which an older message was there to be received instead. */
export function wrongOrder(
  communication: Communication,
  waits: WaitStates,
  scope: Scope,
  location: number,
): { sameSource: number; differentSource: number } {
  const { sends, receives, rankOf } = communication;
  const order = completionOrder(communication, location);
  const first = receives.first[location];
  const total = { sameSource: 0, differentSource: 0 };
  let kept: LateSender[] = [];
  let newestKept = Number.NEGATIVE_INFINITY;
  let wait = waits.first[location];
  let pending: LateSender | undefined;
  let lastCall = -1;
  let cause = -1;
  for (let k = 0; k < (order?.length ?? receives.end[location] - first); k++) {
    const receive = order ? order[k] : first + k;
    const send = receives.send.get(receive);
    if (send < 0) continue;
    const call = receives.completeCall.get(receive);
    if (call !== lastCall) {
      // A Waitall's own receives could not have been taken sooner, so its wait is kept only once it has ended.
      if (pending && kept.push(pending) > KEPT_LATE_SENDERS) kept.shift();
      newestKept = Math.max(newestKept, pending?.sent ?? newestKept);
      pending = undefined;
      lastCall = call;
      while (wait < waits.end[location] && waits.call.get(wait) < call) wait++;
      const isLate =
        wait < waits.end[location] &&
        waits.call.get(wait) === call &&
        waits.pattern.get(wait) === Pattern["late-sender"];
      cause = isLate ? waits.cause.get(wait) : -1;
    }
    const sent = sends.time.get(send);
    if (sent < newestKept) {
      for (const late of kept) {
        if (sent < late.sent)
          total[late.sender === receives.peer.get(receive) ? "sameSource" : "differentSource"] += late.ticks;
      }
      kept = kept.filter((late) => late.sent <= sent);
      newestKept = sent;
    }
    if (cause < 0 || cause !== receives.partnerCall.get(receive)) continue;
    const start = waits.start.get(wait);
    const ticks = scope.clip(rankOf[location], waits.callPath.get(wait), start, start + waits.ticks.get(wait));
    pending = { sent, sender: receives.peer.get(receive), ticks };
  }
  return total;
}
