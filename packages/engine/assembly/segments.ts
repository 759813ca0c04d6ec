// Splits the gap before each call among the call paths that had it, as core's SEGMENT_ROWS.
import { Mark } from "../../core/src/model/kinds";
import { SEGMENTS_HEAP, SEGMENTS_TAIL as TAIL } from "../src/kernels/memory-map";
import { callPath, mark, time } from "./batch";
import { PathList, PathSums, ROOT } from "./call-paths";
import { Writer } from "./tables/writer";
import { beginHeapAt, Values } from "./values";

@unmanaged
class Segments extends Writer {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly callPath: Values<i32> = this.column<i32>("callPath");
  readonly ticks: Values<f64> = this.column<f64>("ticks");
}

@unmanaged
class State {
  last: f64;
  segments: Segments;
  call: i32;
  current: i32;
  isInCall: bool;
}

const state = changetype<State>(memory.data(offsetof<State>(), 8));
/** The call paths with time in the present gap. */
const touched = changetype<PathList>(memory.data(offsetof<PathList>(), 8));

export function createSegments(): void {
  beginHeapAt(SEGMENTS_HEAP);
  state.segments = new Segments("segments");
}

export function beginSegments(): void {
  state.last = f64.NaN;
  state.call = 0;
  state.current = ROOT;
  state.isInCall = false;
}

export function addSegments(start: i32, end: i32): void {
  let current = state.current;
  let isInCall = state.isInCall;
  let last = state.last;
  for (let at = start; at < end; at++) {
    const flags = i32(mark[at]);
    if (isInCall && flags === 0) continue;
    const next = callPath[at];
    const now = time[at];
    // The time that a gap's end spends in the next call's caller needs no row, and most gaps have no other.
    const implicit = flags & Mark.Open ? PathSums.of(TAIL, next).parent : -1;
    if (!isInCall && now > last && current !== implicit) {
      if (PathSums.of(TAIL, current).next === 0) touched.add(TAIL, current);
      PathSums.of(TAIL, current).ticks += now - last;
    }
    current = next;
    last = now;
    if (flags === 0) continue;
    isInCall = (flags & (Mark.Open | Mark.Instant)) === Mark.Open;
    if (implicit < 0) continue;
    while (!touched.isEmpty) addRow(touched.take(TAIL), implicit);
    state.call++;
  }
  state.current = current;
  state.isInCall = isInCall;
  state.last = last;
}

export function endSegments(): void {
  state.segments.end();
}

function addRow(path: i32, implicit: i32): void {
  if (path !== implicit) {
    const segments = state.segments;
    const row = segments.add();
    segments.call[row] = state.call;
    segments.callPath[row] = path;
    segments.ticks[row] = PathSums.of(TAIL, path).ticks;
  }
  PathSums.of(TAIL, path).ticks = 0;
}
