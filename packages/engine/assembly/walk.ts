// The stack walk of src/scan/stack-walk.ts, for as long as events need no repair and do not concern threads.
import { CallKind, EventKind, Mark } from "../../core/src/model/kinds";
import { STACK_TAIL } from "../src/kernels/memory-map";
import { callPath, kind, mark, ref, time } from "./batch";
import { CACHE_BYTES, Cached } from "./cache";

/** An open region, and the call path from which it was entered. The stack lies in the tail. */
@unmanaged
class Frame {
  caller: i32;
  region: i32;

  @inline static at(depth: i32): Frame {
    return changetype<Frame>(STACK_TAIL + depth * offsetof<Frame>());
  }
}

const children = memory.data(CACHE_BYTES, 16);
/** Where `walk` has stopped. */
let lastDepth: i32 = 0;
let lastMpiDepth: i32 = 0;

export function depthReached(): i32 {
  return lastDepth;
}

export function mpiDepthReached(): i32 {
  return lastMpiDepth;
}

/** For a region that the host has entered. */
export function push(depth: i32, caller: i32, region: i32): void {
  Frame.at(depth).caller = caller;
  Frame.at(depth).region = region;
}

/** For a region that the host has entered, and that the kernel may enter by itself from then on. */
export function learn(parent: i32, region: i32, child: i32, callKind: i32): void {
  Cached.of(children, parent, region).keep(parent, region, 1, child * 32 + callKind);
}

/** Returns `end`, or the first event that it leaves to the host. A loop without calls keeps its values in registers. */
export function walk(
  start: i32,
  end: i32,
  from: i32,
  fromDepth: i32,
  fromMpiDepth: i32,
  maxDepth: i32,
  since: f64,
): i32 {
  let current = from;
  let depth = fromDepth;
  let mpiDepth = fromMpiDepth;
  let last = since;
  let at = start;
  for (; at < end; at++) {
    const now = time[at];
    const what = i32(kind[at]);
    let flags = 0;
    if (now < last) break;
    if (what === EventKind.Enter) {
      const region = ref[at];
      const child = Cached.of(children, current, region);
      if (!child.holds(current, region, 1) || depth === maxDepth) break;
      push(depth++, current, region);
      current = child.value >> 5;
      const callKind = child.value & 31;
      if (mpiDepth === 0 && callKind !== CallKind.None) {
        mpiDepth = depth;
        flags = Mark.Open | (callKind << Mark.KindShift);
      }
    } else if (what === EventKind.Leave) {
      if (depth === 0 || Frame.at(depth - 1).region !== ref[at]) break;
      current = Frame.at(depth - 1).caller;
      if (depth-- === mpiDepth) {
        mpiDepth = 0;
        flags = Mark.Close;
      }
    } else if (what >= EventKind.MeasurementOff) break;
    else if (mpiDepth === 0 && what !== EventKind.Counter && what !== EventKind.Other) break;
    last = now;
    callPath[at] = current;
    mark[at] = u8(flags);
  }
  lastDepth = depth;
  lastMpiDepth = mpiDepth;
  return at;
}
