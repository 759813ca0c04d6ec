import { ROOT } from "@rankscope/core";
import { OUTSIDE } from "@rankscope/core/internal";
import { describeWait, longestWait, type Wait, waitAt } from "./cause.js";
import { pointAt } from "./links.js";
import type { Row } from "./rows.js";
import type { TimeRange } from "./time-base.js";
import type { Place, Timeline } from "./timeline.js";
import { Totals } from "./track-totals.js";
import { lowerBound, spanAt } from "./walk.js";

export interface Transfer {
  readonly direction: "to" | "from";
  readonly peer: number;
  readonly tag: number;
  /** Null for a receive whose send is not in the trace. */
  readonly bytes: number | null;
}

export interface Call extends TimeRange {
  readonly callPath: readonly string[];
  readonly place?: Place;
  /** The first few that it sends or receives, and how many there are. */
  readonly transfers: readonly Transfer[];
  readonly transferCount: number;
}

/** What lies under one pixel. */
export interface Probe {
  /** The call that fills most of it, if one does. */
  readonly call: Call | null;
  readonly wait: Wait | null;
  /** The regions with the most of its time. */
  readonly shares: readonly { readonly name: string; readonly fraction: number }[];
  readonly waitFraction: number;
}

const SHOWN = 4;
/** How many receives before a call may be the ones that it completes. */
const OPEN_RECEIVES = 4096;

/** When the call of `callPath` that is open during a span begins and ends. Below it, all call paths have higher ids. */
function extentOf({ callPaths: { changes } }: Timeline, span: number, callPath: number): [number, number] {
  let first = span;
  let end = span;
  while (changes.state.get(first - 1) >= callPath) first--;
  while (changes.state.get(end) >= callPath) end++;
  return [changes.time.get(first), changes.time.get(end)];
}

function transfersAt({ communication }: Timeline, location: number, time: number): Transfer[] {
  const { calls, sends, receives } = communication;
  const call = lowerBound(calls.enter, calls.first[location], calls.end[location], time) - 1;
  if (call < calls.first[location] || calls.leave.get(call) < time) return [];
  const transfers: Transfer[] = [];
  let row = lowerBound(sends.call, sends.first[location], sends.end[location], call);
  for (; row < sends.end[location] && sends.call.get(row) === call; row++) {
    transfers.push({
      direction: "to",
      peer: sends.peer.get(row),
      tag: sends.tag.get(row),
      bytes: sends.bytes.get(row),
    });
  }
  const end = lowerBound(receives.call, receives.first[location], receives.end[location], call + 1);
  for (row = Math.max(receives.first[location], end - OPEN_RECEIVES); row < end; row++) {
    if (receives.completeCall.get(row) !== call) continue;
    const send = receives.send.get(row);
    const bytes = send < 0 ? null : sends.bytes.get(send);
    transfers.push({ direction: "from", peer: receives.peer.get(row), tag: receives.tag.get(row), bytes });
  }
  return transfers.filter(({ peer }) => peer >= 0);
}

/** The call of `callPath` that is open during a span. */
function describeCall(timeline: Timeline, location: number, span: number, callPath: number): Call {
  const { changes } = timeline.callPaths;
  const [start, end] = [changes.time.get(span), changes.time.get(span + 1)];
  const [from, to] = callPath === ROOT ? [start, end] : extentOf(timeline, span, callPath);
  const transfers = callPath === changes.state.get(span) ? transfersAt(timeline, location, (start + end) / 2) : [];
  return {
    callPath: timeline.names(callPath),
    from: timeline.toSeconds(from),
    to: timeline.toSeconds(to),
    place: timeline.placeOf(callPath),
    transfers: transfers.slice(0, SHOWN),
    transferCount: transfers.length,
  };
}

function callAt(timeline: Timeline, location: number, depth: number, time: number, minTicks: number): Call | null {
  const { changes } = timeline.callPaths;
  const span = spanAt(timeline.callPaths, location, time);
  const callPath = timeline.ancestor(span < 0 ? ROOT : changes.state.get(span), depth);
  if (callPath === ROOT) return null;
  const [from, to] =
    depth > 0 ? extentOf(timeline, span, callPath) : [span, span + 1].map((row) => changes.time.get(row));
  return to - from < minTicks ? null : describeCall(timeline, location, span, callPath);
}

/** Describes a row during the time of one pixel. */
export function probe(timeline: Timeline, request: TimeRange & Row): Probe {
  const { callPaths, waits, run } = timeline;
  const interval = timeline.interval(request);
  const locations = timeline
    .ranksIn(request)
    .map((rank) => timeline.location(rank, request.thread))
    .filter((location) => location >= 0);
  const totals = new Totals(callPaths, run.callTree.length);
  const waited = waits && request.depth === 0 ? new Totals(waits.track, waits.states) : null;
  for (const location of locations) {
    totals.add(location, interval);
    waited?.add(location, interval);
  }
  const pixelTicks = interval.to - interval.from;
  const allTicks = pixelTicks * Math.max(1, locations.length);
  const shares = new Map<string, number>();
  for (const [callPath, ticks] of totals.ticks.entries()) {
    if (ticks === 0) continue;
    const node = timeline.ancestor(callPath, request.depth);
    if (node === ROOT && request.depth + request.thread > 0) continue;
    const name = node === ROOT ? OUTSIDE : run.definitions.regions[run.callTree.region[node]].name;
    shares.set(name, (shares.get(name) ?? 0) + ticks / allTicks);
  }

  const middle = interval.from + pixelTicks / 2;
  const call = locations.length === 1 ? callAt(timeline, locations[0], request.depth, middle, pixelTicks) : null;
  const wait = call && waits && waited ? waitAt(waits, locations[0], middle) : -1;
  return {
    call,
    wait: waits && wait >= 0 ? describeWait(timeline, waits, wait) : null,
    shares: [...shares]
      .map(([name, fraction]) => ({ name, fraction }))
      .sort((a, b) => b.fraction - a.fraction)
      .slice(0, SHOWN),
    waitFraction: (waited?.ticks.subarray(1).reduce((sum, ticks) => sum + ticks, 0) ?? 0) / allTicks,
  };
}

/** A selected call. */
export interface Inspection {
  readonly row: Row;
  /** Time in no region is told as a call too. */
  readonly call: Call;
  readonly wait: Wait | null;
  /** A time in this stretch of the thread, in the one before and in the one after. */
  readonly time: number;
  readonly before: number;
  readonly after: number;
}

export function inspectSpan(timeline: Timeline, location: number, span: number, depth: number): Inspection {
  const { waits, callPaths } = timeline;
  const { time, first, end } = callPaths.changes;
  const middle = (row: number): number => (time.get(row) + time.get(row + 1)) / 2;
  const neighbour = (step: number): number => {
    for (let row = span + step; row >= first[location] && row < end[location] - 1; row += step) {
      if (time.get(row + 1) > time.get(row)) return timeline.toSeconds(middle(row));
    }
    return timeline.toSeconds(middle(span));
  };
  const [rank, thread, seconds] = pointAt(timeline, location, middle(span));
  const wait = waits ? longestWait(waits, [location], time.get(span), time.get(span + 1)) : -1;
  return {
    row: { rank, ranks: 1, thread, depth },
    call: describeCall(timeline, location, span, timeline.ancestor(callPaths.changes.state.get(span), depth)),
    wait: waits && wait >= 0 ? describeWait(timeline, waits, wait) : null,
    time: seconds,
    before: neighbour(-1),
    after: neighbour(1),
  };
}

/** The call that a thread is in at a time, at a depth of its stack. Null if the thread does not run then. */
export function inspect(timeline: Timeline, request: Omit<Row, "ranks"> & { time: number }): Inspection | null {
  const { callPaths, depthOf } = timeline;
  const location = timeline.location(request.rank, request.thread);
  const span = location < 0 ? -1 : spanAt(callPaths, location, timeline.toTicks(request.time));
  if (span < 0) return null;
  return inspectSpan(timeline, location, span, Math.min(request.depth, depthOf[callPaths.changes.state.get(span)]));
}
