// Sums a location's calls and exclusive time by call path, inside a window.
import { EventKind } from "../../core/src/model/kinds";
import { PROFILE_TAIL as TAIL } from "../src/kernels/memory-map";
import { callPath, kind, time } from "./batch";
import { PathList, PathSums, ROOT } from "./call-paths";
import { count } from "./host";

@unmanaged
class State {
  from: f64;
  to: f64;
  last: f64;
  current: i32;
}

const state = changetype<State>(memory.data(offsetof<State>(), 8));
/** A worker thread is also, briefly, at the call path of its fork, but has not entered that. */
const entered = changetype<PathList>(memory.data(offsetof<PathList>(), 8));

export function beginProfile(from: f64, to: f64): void {
  state.from = from;
  state.to = to;
  state.last = f64.NaN;
  state.current = ROOT;
}

export function addToProfile(start: i32, end: i32): void {
  if (Number.isNaN(state.last)) state.last = time[start];
  const isInside = state.last > state.from && time[end - 1] < state.to;
  for (let at = start; at < end; at++) {
    if (isInside) at = addKnown(at, end);
    if (at < end) addEvent(at);
  }
  if (isInside) addClipped(state.current, state.last, time[end - 1]);
  state.last = time[end - 1];
}

/** Inside the window, up to the first counter or new call path. A loop without calls keeps its values in registers. */
function addKnown(start: i32, end: i32): i32 {
  let last = state.last;
  let current = PathSums.of(TAIL, state.current);
  let path = state.current;
  let at = start;
  for (; at < end; at++) {
    const what = i32(kind[at]);
    if (what === EventKind.Counter) break;
    if (callPath[at] === path) continue;
    const sums = PathSums.of(TAIL, callPath[at]);
    if (sums.next === 0 && callPath[at] !== ROOT) break;
    current.ticks += time[at] - last;
    if (what === EventKind.Enter) sums.calls++;
    path = callPath[at];
    current = sums;
    last = time[at];
  }
  state.last = last;
  state.current = path;
  return at;
}

function addEvent(at: i32): void {
  const now = time[at];
  const next = callPath[at];
  const sums = PathSums.of(TAIL, next);
  addClipped(state.current, state.last, now);
  if (i32(kind[at]) === EventKind.Enter) {
    if (sums.next === 0) entered.add(TAIL, next);
    if (now > state.from && now < state.to) sums.calls++;
  } else if (i32(kind[at]) === EventKind.Counter) count(at, state.current);
  state.current = sums.next === 0 ? ROOT : next;
  state.last = now;
}

/** The next call path that the location has entered, or ROOT after the last. */
export function takeEntered(): i32 {
  return entered.isEmpty ? ROOT : entered.take(TAIL);
}

function addClipped(current: i32, start: f64, end: f64): void {
  PathSums.of(TAIL, current).ticks += max(0, min(end, state.to) - max(start, state.from));
  if (!(start <= state.from && end > state.from)) return;
  // Calls that are under way when the window opens count too.
  for (let node = current; node !== ROOT; node = PathSums.of(TAIL, node).parent)
    if (PathSums.of(TAIL, node).next !== 0) PathSums.of(TAIL, node).calls++;
}
