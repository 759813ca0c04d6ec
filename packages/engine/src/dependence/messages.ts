import { CallKind, type Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import type { Entries } from "./entries.js";
import { Dependence, INFERRED, NO_PATTERN, Pattern } from "./rows.js";

/** A send of this many bytes waits for its receive to be posted, even on the ideal network. */
const EAGER_LIMIT = 32768;
/** How many receives after a probe may be the one that it found. */
const PROBE_REACH = 16;

const { "late-sender": LATE_SENDER, "late-receiver": LATE_RECEIVER } = Pattern;

export const isSynchronous = (kind: number): boolean => kind === CallKind.Ssend || kind === CallKind.Issend;
export const isBuffered = (kind: number): boolean => kind === CallKind.Bsend || kind === CallKind.Ibsend;

/** Whether a call can have waited for something at `time`. A call of no length at that very time did not. */
export function lastsUntil({ calls }: Communication, call: number, time: number): boolean {
  const leave = calls.leave.get(call);
  return time < leave || (time === leave && calls.enter.get(call) < leave);
}

const partnerCalls = new Int32Array(ROW_MASK + 1);
const partnerEnters = new Float64Array(ROW_MASK + 1);

/**
 * A receive ends once its send has started. Waiting for that is Late Sender.
 *
 *   sender    ......SS..
 *   receiver  ..RRRRRRR.
 *               ^^^^
 */
export function addReceives(entries: Entries, { calls, sends, receives }: Communication, block: number): void {
  const completeCall = receives.completeCall.page(block);
  const send = receives.send.page(block);
  const peer = receives.peer.page(block);
  const sendCall = sends.call.gather(send, send.length, partnerCalls);
  const sent = calls.enter.gather(sendCall, send.length, partnerEnters);
  for (let at = 0; at < send.length; at++) {
    if (completeCall[at] < 0) continue;
    if (send[at] >= 0) entries.add(completeCall[at], Dependence.Call, sendCall[at], LATE_SENDER, sent[at]);
    else if (peer[at] >= 0) entries.add(completeCall[at], Dependence.Unknown);
  }
}

function lateReceiverIn({ calls }: Communication, call: number, posted: number): number {
  if (posted <= calls.enter.get(call) || posted >= calls.leave.get(call)) return NO_PATTERN;
  const kind = calls.kind.get(call);
  if (kind === CallKind.Sendrecv) return Pattern["late-receiver-sendrecv"];
  return kind === CallKind.Send || kind === CallKind.Ssend || kind === CallKind.Wait || kind === CallKind.Test
    ? LATE_RECEIVER
    : NO_PATTERN;
}

/**
 * A long or synchronous send ends once its receive is posted, unless the trace shows that it did not wait. Waiting
 * for that is Late Receiver.
 *
 *   sender    ..SSSSSSS.
 *   receiver  ......RRR.
 *               ^^^^
 */
export function addSends(entries: Entries, communication: Communication, block: number): void {
  const { calls, sends, receives } = communication;
  const startCall = sends.call.page(block);
  const completeCall = sends.completeCall.page(block);
  const bytes = sends.bytes.page(block);
  const receive = sends.receive.page(block);
  const post = receives.call.gather(receive, receive.length, partnerCalls);
  const postEnter = calls.enter.gather(post, receive.length, partnerEnters);
  for (let at = 0, lastFree = -1; at < receive.length; at++) {
    const call = completeCall[at];
    if (call < 0) continue;
    const kind = calls.kind.get(startCall[at]);
    const isRendezvous = isSynchronous(kind) || (bytes[at] >= EAGER_LIMIT && !isBuffered(kind));
    const posted = postEnter[at];
    if (receive[at] < 0) {
      const mayWait = isRendezvous || kind === CallKind.Send;
      if (mayWait && sends.peer.get(block + at) >= 0) entries.add(call, Dependence.Unknown);
    } else if ((isRendezvous || posted > calls.enter.get(call)) && lastsUntil(communication, call, posted)) {
      const blocking = kind === CallKind.Send ? Dependence.RecordedCall | INFERRED : Dependence.Observed;
      const pattern = lateReceiverIn(communication, call, posted);
      entries.add(call, isRendezvous ? Dependence.Call | INFERRED : blocking, post[at], pattern, posted);
    } else if (call !== lastFree) {
      entries.add(call, Dependence.None);
      lastFree = call;
    }
  }
}

/** An MPI_Iprobe or MPI_Improbe found a message if the next thing that its thread does is to receive one that was sent by then. */
export function addFoundPolls(
  entries: Entries,
  communication: Communication,
  location: number,
  isProbe: Uint8Array,
): void {
  const { calls, sends, receives } = communication;
  const first = calls.first[location];
  for (let receive = receives.first[location]; receive < receives.end[location]; receive++) {
    const send = receives.send.get(receive);
    let call = receives.call.get(receive) - 1;
    if (send < 0 || call < first || call >= calls.end[location]) continue;
    while (call > first && calls.kind.get(call) === CallKind.Local) call--;
    if (isProbe[calls.callPath.get(call)] === 0) continue;
    const sendCall = sends.call.get(send);
    const sent = calls.enter.get(sendCall);
    if (sent <= calls.leave.get(call))
      entries.add(call, Dependence.Call | INFERRED, sendCall, Pattern["late-sender-probe"], sent);
  }
}

/**
 * A probe leaves no record. It found one of the next receives' messages: the last that was sent while it blocked, or
 * else the first that had been sent by then.
 */
export function addProbes(entries: Entries, { calls, sends, receives }: Communication, location: number): void {
  const end = receives.end[location];
  let next = receives.first[location];
  for (let call = calls.first[location]; call < calls.end[location]; call++) {
    if (calls.kind.get(call) !== CallKind.Probe) continue;
    while (next < end && receives.call.get(next) < call) next++;
    let [found, foundAt] = [-1, 0];
    for (let receive = next; receive < Math.min(end, next + PROBE_REACH); receive++) {
      if (receives.send.get(receive) < 0) continue;
      const sendCall = sends.call.get(receives.send.get(receive));
      const sent = calls.enter.get(sendCall);
      if (sent > calls.leave.get(call)) continue;
      if (found < 0 || sent > Math.max(foundAt, calls.enter.get(call))) [found, foundAt] = [sendCall, sent];
    }
    if (found >= 0) entries.add(call, Dependence.Call | INFERRED, found, Pattern["late-sender-probe"], foundAt);
  }
}
