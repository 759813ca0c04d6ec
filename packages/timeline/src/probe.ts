import { OUTSIDE, ROOT } from "@rankscope/core";
import { describeWait, type Wait, waitAt } from "./cause.js";
import { type Point, pointAt } from "./links.js";
import { searchCallPaths } from "./picture.js";
import type { Row } from "./rows.js";
import type { RankRange, Timeline, TimeRange } from "./timeline.js";
import { Totals } from "./totals.js";
import { lowerBound, spanAt, type TrackVisitor, walk } from "./walk.js";

export interface Transfer {
  readonly direction: "to" | "from";
  readonly peer: number;
  readonly tag: number;
  /** Null for a receive whose send is not in the trace. */
  readonly bytes: number | null;
}

export interface Call extends TimeRange {
  readonly callPath: readonly string[];
  readonly source?: string;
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

/** Finds the first moment at which a location is in, or enters, some call paths. */
class Seeker implements TrackVisitor {
  found = Number.POSITIVE_INFINITY;

  constructor(
    private readonly timeline: Timeline,
    private readonly wanted: Uint8Array,
    private readonly after: number,
  ) {}

  spans(time: Float64Array, state: Int32Array, first: number, last: number, _end: number, previous: number): void {
    for (let at = first; at <= last && time[at] < this.found; previous = state[at++]) {
      if (time[at] > this.after && this.wanted[state[at]] > this.wanted[previous]) this.found = time[at];
    }
  }

  node(start: number, _end: number, firstSum: number, endSum: number): boolean {
    const { state } = this.timeline.callPaths.sums;
    for (let row = firstSum; row < endSum && start < this.found; row++) if (this.wanted[state.get(row)]) return false;
    return true;
  }
}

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

function callAt(timeline: Timeline, location: number, depth: number, time: number, minTicks: number): Call | null {
  const { callPaths, run } = timeline;
  const span = spanAt(callPaths, location, time);
  const innermost = span < 0 ? ROOT : callPaths.changes.state.get(span);
  const callPath = timeline.ancestor(innermost, depth);
  if (callPath === ROOT) return null;
  const [from, to] = extentOf(timeline, span, callPath);
  const shown = depth > 0 ? to - from : callPaths.changes.time.get(span + 1) - callPaths.changes.time.get(span);
  if (shown < minTicks) return null;
  const { file, line } = run.definitions.regions[run.callTree.region[callPath]];
  const transfers = callPath === innermost ? transfersAt(timeline, location, time) : [];
  return {
    callPath: timeline.names(callPath),
    from: timeline.toSeconds(from),
    to: timeline.toSeconds(to),
    source: file && line ? `${file}:${line}` : undefined,
    transfers: transfers.slice(0, SHOWN),
    transferCount: transfers.length,
  };
}

/** Describes a row during the time of one pixel. */
export function probe(timeline: Timeline, request: TimeRange & Row): Probe {
  const { callPaths, waits, run } = timeline;
  const interval = timeline.interval(request);
  const locations = Array.from({ length: request.ranks }, (_, index) =>
    timeline.location(request.rank + index, request.thread),
  ).filter((location) => location >= 0);
  const totals = new Totals(callPaths, run.callTree.length, interval);
  const waited = waits && request.depth === 0 ? new Totals(waits.track, waits.states, interval) : null;
  for (const location of locations) {
    totals.addLocation(location);
    waited?.addLocation(location);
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

export interface Match extends TimeRange {
  readonly start: Point;
  readonly name: string;
}

/** The first call after a time, on some ranks, of a region whose name holds `search`. Null if there is none. */
export function nextMatch(timeline: Timeline, request: RankRange & { search: string; after: number }): Match | null {
  const { callPaths, run, communication } = timeline;
  const wanted = searchCallPaths(timeline, request.search);
  // Seconds do not always give back the very tick that they were made from.
  const from = timeline.toTicks(request.after) * (1 + 4 * Number.EPSILON);
  const seeker = new Seeker(timeline, wanted, from);
  let earliest = -1;
  for (let [location, end] = timeline.locations(request); location < end; location++) {
    const before = seeker.found;
    walk(callPaths, location, { from, to: Math.min(before, communication.end + 1) }, Number.POSITIVE_INFINITY, seeker);
    if (seeker.found < before) earliest = location;
  }
  if (earliest < 0) return null;
  const { changes } = callPaths;
  let span = lowerBound(changes.time, changes.first[earliest], changes.end[earliest], seeker.found);
  while (wanted[changes.state.get(span)] === 0 || wanted[changes.state.get(span - 1)] === 1) span++;
  const callPath = changes.state.get(span);
  const [start, end] = extentOf(timeline, span, callPath);
  return {
    start: pointAt(timeline, earliest, start),
    name: run.definitions.regions[run.callTree.region[callPath]].name,
    from: timeline.toSeconds(start),
    to: timeline.toSeconds(end),
  };
}
