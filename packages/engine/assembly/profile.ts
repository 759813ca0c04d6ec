// Sums a location's calls and exclusive time by call path, inside a window.
import { EventKind } from "../../core/src/model/kinds";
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

export function addToProfile(length: i32): void {
  let last = Number.isNaN(state.last) ? time[0] : state.last;
  let current = state.current;
  const isInside = last > state.from && time[length - 1] < state.to;
  for (let at = 0; at < length; at++) {
    const next = callPath[at];
    const what = i32(kind[at]);
    if (next === current && what !== EventKind.Counter && isInside) continue;
    const now = time[at];
    if (isInside) PathSums.of(current).ticks += now - last;
    else addClipped(current, last, now);
    const sums = PathSums.of(next);
    if (what === EventKind.Enter) {
      if (sums.next === 0) entered.add(next);
      if (isInside || (now > state.from && now < state.to)) sums.calls++;
    } else if (what === EventKind.Counter) count(at, current);
    current = sums.next === 0 ? ROOT : next;
    last = now;
  }
  if (isInside) PathSums.of(current).ticks += time[length - 1] - last;
  state.current = current;
  state.last = time[length - 1];
}

/** The next call path that the location has entered, or ROOT after the last. */
export function takeEntered(): i32 {
  return entered.isEmpty ? ROOT : entered.take();
}

function addClipped(current: i32, start: f64, end: f64): void {
  PathSums.of(current).ticks += max(0, min(end, state.to) - max(start, state.from));
  if (!(start <= state.from && end > state.from)) return;
  // Calls that are under way when the window opens count too.
  for (let node = current; node !== ROOT; node = PathSums.of(node).parent)
    if (PathSums.of(node).next !== 0) PathSums.of(node).calls++;
}
