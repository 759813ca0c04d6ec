import { CallKind, type Communication, ROW_MASK } from "@rankscope/core";
import { Pattern } from "../patterns.js";
import { type Candidates, EXPLAINED } from "./candidates.js";

const LATE_SENDER = Pattern["late-sender"];
const LATE_RECEIVER = Pattern["late-receiver"];
/** How many receives after a probe may be the one that it found. */
const PROBE_REACH = 16;

const partnerCalls = new Int32Array(ROW_MASK + 1);
const partnerEnters = new Float64Array(ROW_MASK + 1);
const ownEnters = new Float64Array(ROW_MASK + 1);

/**
 * Late Sender: a call that completes a receive blocks before the send starts.
 *
 *   sender    ......SS..
 *   receiver  ..RRRRRRR.
 *               ^^^^
 *
 * Clock skew can put the send after the receive's end, and a wait cannot outlast its call.
 */
export function findLateSenders(
  { calls, sends, receives }: Communication,
  location: number,
  candidates: Candidates,
): void {
  const { state, base } = candidates;
  for (let first = receives.first[location]; first < receives.end[location]; first += ROW_MASK + 1) {
    const sendOf = receives.send.page(first);
    const completeCall = receives.completeCall.page(first);
    const { length } = sendOf;
    const cause = sends.call.gather(sendOf, length, partnerCalls);
    const sent = calls.enter.gather(cause, length, partnerEnters);
    const enter = calls.enter.gather(completeCall, length, ownEnters);
    for (let at = 0; at < length; at++) {
      const call = completeCall[at];
      if (cause[at] < 0 || call < 0) continue;
      state[call - base] |= EXPLAINED;
      if (sent[at] <= enter[at] || calls.kind.get(call) === CallKind.Test) continue;
      candidates.offer(call, LATE_SENDER, enter[at], Math.min(sent[at], calls.leave.get(call)), cause[at]);
    }
  }
}

/**
 * Late Receiver: a call that completes a send is still blocked when the receive is posted.
 *
 *   sender    ..SSSSSSS.
 *   receiver  ......RRR.
 *               ^^^^
 *
 * A Waitall with a late sender is charged that alone, so this runs after `findLateSenders`.
 */
export function findLateReceivers(
  { calls, sends, receives }: Communication,
  location: number,
  candidates: Candidates,
): void {
  const { state, base } = candidates;
  const found: number[] = [];
  for (let first = sends.first[location]; first < sends.end[location]; first += ROW_MASK + 1) {
    const receiveOf = sends.receive.page(first);
    const completeCall = sends.completeCall.page(first);
    const { length } = receiveOf;
    receives.call.gather(receiveOf, length, partnerCalls);
    calls.enter.gather(partnerCalls, length, partnerEnters);
    calls.enter.gather(completeCall, length, ownEnters);
    for (let at = 0; at < length; at++) {
      const call = completeCall[at];
      const cause = partnerCalls[at];
      if (cause < 0 || call < 0) continue;
      state[call - base] |= EXPLAINED;
      const posted = partnerEnters[at];
      const enter = ownEnters[at];
      if (posted <= enter || posted >= calls.leave.get(call)) continue;
      const kind = calls.kind.get(call);
      if (kind === CallKind.Sendrecv)
        candidates.offerFurther(call, Pattern["late-receiver-sendrecv"], enter, posted, cause);
      else if (
        (kind === CallKind.Send || kind === CallKind.Ssend || kind === CallKind.Wait) &&
        !candidates.hasWait(call)
      ) {
        found.push(call, cause);
      }
    }
  }
  for (let at = 0; at < found.length; at += 2) {
    candidates.offer(
      found[at],
      LATE_RECEIVER,
      calls.enter.get(found[at]),
      calls.enter.get(found[at + 1]),
      found[at + 1],
    );
  }
}

/** A probe leaves no record. It waited for the last of the next receives' sends that started while it blocked. */
export function findProbeWaits(
  { calls, sends, receives }: Communication,
  location: number,
  candidates: Candidates,
): void {
  const end = receives.end[location];
  let next = receives.first[location];
  for (let call = calls.first[location]; call < calls.end[location]; call++) {
    if (calls.kind.get(call) !== CallKind.Probe) continue;
    while (next < end && receives.call.get(next) < call) next++;
    for (let receive = next; receive < Math.min(end, next + PROBE_REACH); receive++) {
      if (receives.send.get(receive) < 0) continue;
      const cause = sends.call.get(receives.send.get(receive));
      const sent = calls.enter.get(cause);
      if (sent > calls.leave.get(call)) continue;
      candidates.state[call - candidates.base] |= EXPLAINED;
      candidates.offerFurther(call, Pattern["late-sender-probe"], calls.enter.get(call), sent, cause);
    }
  }
}
