import { CallKind, type Communication, ROW_MASK } from "@rankscope/core";
import type { CallOrder } from "./call-order.js";
import { Dependence, INFERRED } from "./dependence.js";

/** On the ideal network, a send of this many bytes waits for its receive to be posted. */
const IDEAL_EAGER_LIMIT = 32768;

export const isSynchronous = (kind: number): boolean => kind === CallKind.Ssend || kind === CallKind.Issend;
export const isBuffered = (kind: number): boolean => kind === CallKind.Bsend || kind === CallKind.Ibsend;

/** Whether a call can have waited for something at `time`. A call of no length at that very time did not. */
export function lastsUntil({ calls }: Communication, call: number, time: number): boolean {
  const leave = calls.leave.get(call);
  return time < leave || (time === leave && calls.enter.get(call) < leave);
}

const sendCalls = new Int32Array(ROW_MASK + 1);

/** A receive ends once its send has started. */
export function addReceives(entries: CallOrder, { sends, receives }: Communication, location: number): void {
  const end = receives.end[location];
  for (let block = receives.first[location]; block < end; block += ROW_MASK + 1) {
    const completeCall = receives.completeCall.page(block);
    const send = receives.send.page(block);
    sends.call.gather(send, send.length, sendCalls);
    for (let at = 0; at < send.length; at++) {
      if (completeCall[at] < 0) continue;
      if (send[at] >= 0) entries.add(completeCall[at], Dependence.Call, sendCalls[at]);
      else if (receives.peer.get(block + at) >= 0) entries.add(completeCall[at], Dependence.Unknown, 0);
    }
  }
}

/**
 * A long or synchronous send ends once its receive is posted, unless the trace shows that it did not wait.
 * `hasWaitingSends` is false if no short one can wait, which spares a look at its call.
 */
export function addSends(
  entries: CallOrder,
  communication: Communication,
  location: number,
  hasWaitingSends: boolean,
): void {
  const { calls, sends, receives } = communication;
  const end = sends.end[location];
  for (let block = sends.first[location]; block < end; block += ROW_MASK + 1) {
    const call = sends.call.page(block);
    const bytes = sends.bytes.page(block);
    for (let at = 0; at < call.length; at++) {
      if (!hasWaitingSends && bytes[at] < IDEAL_EAGER_LIMIT) continue;
      const kind = calls.kind.get(call[at]);
      const isRendezvous = isSynchronous(kind) || (bytes[at] >= IDEAL_EAGER_LIMIT && !isBuffered(kind));
      if (!isRendezvous && kind !== CallKind.Send) continue;
      const completeCall = sends.completeCall.get(block + at);
      const receive = sends.receive.get(block + at);
      if (completeCall < 0) continue;
      if (receive < 0) {
        if (sends.peer.get(block + at) >= 0) entries.add(completeCall, Dependence.Unknown, 0);
        continue;
      }
      const post = receives.call.get(receive);
      const posted = calls.enter.get(post);
      if (!lastsUntil(communication, completeCall, posted)) continue;
      if (isRendezvous) entries.add(completeCall, Dependence.Call | INFERRED, post);
      else if (posted > calls.enter.get(completeCall))
        entries.add(completeCall, Dependence.RecordedCall | INFERRED, post);
    }
  }
}

/** A probe has no record, so it is taken to find the message of the next receive. Visits the probe and that send. */
export function eachProbe(
  { calls, sends, receives }: Communication,
  location: number,
  visit: (probe: number, send: number) => void,
): void {
  let receive = receives.first[location];
  for (let call = calls.first[location]; call < calls.end[location]; call++) {
    if (calls.kind.get(call) !== CallKind.Probe) continue;
    while (receive < receives.end[location] && receives.call.get(receive) < call) receive++;
    const send = receive < receives.end[location] ? receives.send.get(receive) : -1;
    if (send >= 0 && calls.enter.get(sends.call.get(send)) <= calls.leave.get(call)) visit(call, send);
  }
}
