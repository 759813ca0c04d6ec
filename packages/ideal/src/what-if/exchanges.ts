import { CallKind, type Communication, type RowTable } from "@rankscope/core";
import { DEFERRED } from "./changes.js";

const BLOCKING = new Set<number>([CallKind.Send, CallKind.Ssend, CallKind.Rsend, CallKind.Recv, CallKind.Sendrecv]);
const IS_BLOCKING = Uint8Array.from({ length: 32 }, (_, kind) => Number(BLOCKING.has(kind)));

function meanGap({ calls, init, finalize, rankOf }: Communication, location: number): number {
  const inside = (call: number): boolean => call >= calls.first[location] && call < calls.end[location];
  const rank = rankOf[location];
  const first = inside(init[rank]) ? init[rank] : calls.first[location];
  const last = inside(finalize[rank]) ? finalize[rank] : calls.end[location] - 1;
  let ticks = 0;
  for (let call = first; call < last; call++) ticks += calls.enter.get(call + 1) - calls.leave.get(call);
  return ticks / Math.max(1, last - first);
}

/**
 * Joins the blocking point-to-point calls on the marked call paths into exchanges, whose last call waits for all of
 * them. An exchange ends at any other call, before more computation than the location's mean between two calls (which
 * may need the data, where packing does not), and before a second message from the same rank with the same tag.
 * Undefined if the call paths have no such calls.
 */
export function deferExchanges(
  communication: Communication,
  callPaths: Uint8Array,
  ranks: number,
): RowTable<typeof DEFERRED> | undefined {
  const { calls, receives } = communication;
  const deferred = calls.alongside(DEFERRED);
  const heardIn = new Int32Array(ranks).fill(-1);
  const heardTag = new Int32Array(ranks);
  let hasCalls = false;
  for (let location = 0; location < calls.first.length; location++) {
    const longestGap = meanGap(communication, location);
    let receive = receives.first[location];
    /** The first and latest call of the open exchange. */
    let [exchange, latest] = [-1, -1];
    for (let call = calls.first[location]; call < calls.end[location]; call++) {
      if (IS_BLOCKING[calls.kind.get(call)] === 0 || callPaths[calls.callPath.get(call)] === 0) continue;
      hasCalls = true;
      while (receive < receives.end[location] && receives.call.get(receive) < call) receive++;
      const peer =
        receive < receives.end[location] && receives.call.get(receive) === call ? receives.peer.get(receive) : -1;
      const repeats = peer >= 0 && heardIn[peer] === exchange && heardTag[peer] === receives.tag.get(receive);
      const follows =
        exchange >= 0 && latest === call - 1 && calls.enter.get(call) - calls.leave.get(latest) <= longestGap;
      if (follows && !repeats) deferred.isDeferred.set(latest, 1);
      else exchange = call;
      latest = call;
      if (peer < 0) continue;
      heardIn[peer] = exchange;
      heardTag[peer] = receives.tag.get(receive);
    }
  }
  if (hasCalls) return deferred;
  deferred.release();
  return undefined;
}
