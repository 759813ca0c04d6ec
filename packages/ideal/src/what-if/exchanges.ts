import { CallKind, type Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { DEFERRED, type Deferred } from "./changes.js";

const BLOCKING = new Set<number>([CallKind.Send, CallKind.Ssend, CallKind.Rsend, CallKind.Recv, CallKind.Sendrecv]);
const IS_BLOCKING = Uint8Array.from({ length: 32 }, (_, kind) => Number(BLOCKING.has(kind)));

function meanGap({ calls, init, finalize, rankOf }: Communication, location: number): number {
  const inside = (call: number): boolean => call >= calls.first[location] && call < calls.end[location];
  const rank = rankOf[location];
  const first = inside(init[rank]) ? init[rank] : calls.first[location];
  const last = inside(finalize[rank]) ? finalize[rank] : calls.end[location] - 1;
  if (last <= first) return 0;
  let ticks = calls.enter.get(last) - calls.leave.get(first);
  for (let call = first + 1; call < last; call = (call | ROW_MASK) + 1) {
    const end = Math.min(ROW_MASK + 1, last - (call & ~ROW_MASK));
    ticks -= ticksInCalls(calls.enter.page(call), calls.leave.page(call), call & ROW_MASK, end);
  }
  return ticks / (last - first);
}

function ticksInCalls(enter: Float64Array, leave: Float64Array, from: number, to: number): number {
  let ticks = 0;
  for (let at = from; at < to; at++) ticks += leave[at] - enter[at];
  return ticks;
}

/** Follows one location's calls, a block at a time. */
class Exchanges {
  hasCalls = false;
  /** By rank: the exchange in which a message from it was last received, and that one's tag. */
  private readonly heardIn: Int32Array;
  private readonly heardTag: Int32Array;
  /** The first and latest call of the open exchange. */
  private exchange = -1;
  private latest = -1;
  private receive = 0;

  constructor(
    private readonly communication: Communication,
    private readonly callPaths: Uint8Array,
    private readonly deferred: Deferred,
    ranks: number,
  ) {
    this.heardIn = new Int32Array(ranks).fill(-1);
    this.heardTag = new Int32Array(ranks);
  }

  join(location: number): void {
    const { calls, receives } = this.communication;
    const longestGap = meanGap(this.communication, location);
    this.receive = receives.first[location];
    this.exchange = this.latest = -1;
    for (const block of calls.blocksOf(location)) this.joinBlock(block, receives.end[location], longestGap);
  }

  private joinBlock(block: number, endReceive: number, longestGap: number): void {
    const { calls, receives } = this.communication;
    const { callPaths, heardIn, heardTag } = this;
    const kind = calls.kind.page(block);
    const callPath = calls.callPath.page(block);
    const enter = calls.enter.page(block);
    let { exchange, latest, receive } = this;
    for (let at = 0, call = block; at < kind.length; at++, call++) {
      if (IS_BLOCKING[kind[at]] === 0 || callPaths[callPath[at]] === 0) continue;
      while (receive < endReceive && receives.call.get(receive) < call) receive++;
      const peer = receive < endReceive && receives.call.get(receive) === call ? receives.peer.get(receive) : -1;
      const repeats = peer >= 0 && heardIn[peer] === exchange && heardTag[peer] === receives.tag.get(receive);
      const follows = exchange >= 0 && latest === call - 1 && enter[at] - calls.leave.get(latest) <= longestGap;
      if (follows && !repeats) this.deferred.isDeferred.set(latest, 1);
      else exchange = call;
      latest = call;
      if (peer < 0) continue;
      heardIn[peer] = exchange;
      heardTag[peer] = receives.tag.get(receive);
    }
    Object.assign(this, { exchange, latest, receive });
    this.hasCalls ||= latest >= 0;
  }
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
): Deferred | undefined {
  const deferred = communication.calls.alongside(DEFERRED);
  const exchanges = new Exchanges(communication, callPaths, deferred, ranks);
  for (const location of communication.rankOf.keys()) exchanges.join(location);
  if (exchanges.hasCalls) return deferred;
  deferred.release();
  return undefined;
}
