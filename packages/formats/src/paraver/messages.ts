import { CallKind, EventKind } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";
import type { Call } from "./calls.js";
import { RECEIVE_FIELDS, SEND_FIELDS, type Thread } from "./records.js";

/** One end of a message, as an event of the thread. */
export interface MessageEvent {
  readonly kind: number;
  /** Twice the call that it belongs to, plus 1 if it comes at the leave. For one between calls, that of the next, less 1/2. */
  readonly slot: number;
  readonly time: number;
  readonly peer: number;
  readonly tag: number;
  readonly bytes: number;
  readonly request: number;
}

const NON_BLOCKING: readonly number[] = [CallKind.Request, CallKind.Issend, CallKind.Ibsend];
/** Calls of no length can share a time, but not without end. */
const MAX_CALLS_AT_ONE_TIME = 64;

type End = "send" | "post" | "complete";

/** Which end of a message each MPI function is known to hold. */
const HOLDS: Readonly<Record<End, RegExp>> = {
  send: /send|^MPI_Start/i,
  post: /recv|^MPI_Start/i,
  complete: /^MPI_(m?recv|sendrecv|wait|test)/i,
};

/** A message names only times, so its calls are those that were running then. */
class CallFinder {
  private readonly taken: Record<End, Uint8Array>;

  constructor(
    private readonly calls: readonly Call[],
    private readonly nameOf: (region: number) => string,
  ) {
    const flags = (): Uint8Array => new Uint8Array(calls.length);
    this.taken = { send: flags(), post: flags(), complete: flags() };
  }

  /** The call's place, or else that of the next call less 1/4. */
  find(time: number, end: End): number {
    const { calls } = this;
    const first = firstWhere(0, calls.length, (call) => calls[call].leave >= time);
    if (!(calls[first]?.enter <= time)) return first - 0.25;
    if (!(calls[first + 1]?.enter <= time)) return this.take(first, end);
    let best = first;
    let bestScore = -1;
    for (let call = first; call < first + MAX_CALLS_AT_ONE_TIME && calls[call]?.enter <= time; call++) {
      const isAtEdge = (end === "complete" ? calls[call].leave : calls[call].enter) === time;
      const score =
        4 * Number(HOLDS[end].test(this.nameOf(calls[call].region))) +
        2 * (1 - this.taken[end][call]) +
        Number(isAtEdge);
      if (score > bestScore) [best, bestScore] = [call, score];
    }
    return this.take(best, end);
  }

  private take(call: number, end: End): number {
    this.taken[end][call] = 1;
    return call;
  }
}

/** The rows of a spool's numbers, by their first field. */
function rowsByTime(values: Float64Array, fields: number): number[] {
  return Array.from({ length: values.length / fields }, (_, row) => row * fields).sort((a, b) => values[a] - values[b]);
}

/** A thread's message ends, in the order of their slots. */
export function messageEvents(
  thread: Thread,
  calls: readonly Call[],
  nameOf: (region: number) => string,
  kindOf: (region: number) => number,
): MessageEvent[] {
  const finder = new CallFinder(calls, nameOf);
  const isNonBlocking = (call: number): boolean => call in calls && NON_BLOCKING.includes(kindOf(calls[call].region));
  const events: MessageEvent[] = [];
  const sends = thread.sends.toArray();
  for (const at of rowsByTime(sends, SEND_FIELDS)) {
    const call = finder.find(sends[at], "send");
    const kind = isNonBlocking(call) ? EventKind.Isend : EventKind.Send;
    const [time, peer, tag, bytes] = [sends[at], sends[at + 1], sends[at + 2], sends[at + 3]];
    events.push({ kind, slot: 2 * call, time, peer, tag, bytes, request: events.length });
  }
  const receives = thread.receives.toArray();
  for (const at of rowsByTime(receives, RECEIVE_FIELDS)) {
    const [posted, time, peer, tag, bytes] = receives.subarray(at, at + RECEIVE_FIELDS);
    const call = finder.find(time, "complete");
    const post = finder.find(posted, "post");
    const request = events.length;
    const isPosted = post < call && isNonBlocking(post);
    if (isPosted)
      events.push({ kind: EventKind.IrecvRequest, slot: 2 * post, time: posted, peer, tag, bytes, request });
    const slot = Number.isInteger(call) ? 2 * call + 1 : 2 * call;
    events.push({ kind: isPosted ? EventKind.Irecv : EventKind.Recv, slot, time, peer, tag, bytes, request });
  }
  return events.sort((a, b) => a.slot - b.slot || a.time - b.time);
}
