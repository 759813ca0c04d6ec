import { type Communication, grown, type WaitStates } from "@rankscope/core";
import { ZERO } from "./running-totals.js";
import type { Walk } from "./walk.js";

/** The mark of a location that has not synchronised yet: its start. */
export const START = 0;

/** Where locations stood when they synchronised. An interval runs from a mark to the entry into a later call. */
export class Marks {
  /** By mark: the call, its call path and when it was left. */
  call = Int32Array.of(-1);
  path = new Int32Array(1);
  leave = new Float64Array(1);
  /** The totals at the call's entry, and what to add so that only the call's completion counts for an interval. */
  version = Int32Array.of(ZERO);
  correction = new Float64Array(1);
  /** The location's first wait after the call, and the ticks of those before. */
  wait = Int32Array.of(-1);
  waited = new Float64Array(1);
  private length = 1;
  private readonly free: number[] = [];

  constructor(
    private readonly calls: Communication["calls"],
    private readonly waits: WaitStates,
    private readonly walk: Walk,
  ) {}

  /** Marks the call at which a location stands, in place of the mark `old`. */
  set(old: number, location: number, completion: number): number {
    const { calls, waits, walk } = this;
    if (old !== START) walk.totals.release(this.version[old]);
    const mark = old === START ? (this.free.pop() ?? this.append()) : old;
    const call = walk.call[location];
    let wait = walk.wait[location];
    let waited = 0;
    for (; wait < waits.end[location] && waits.call.get(wait) === call; wait++) waited += waits.ticks.get(wait);
    const leave = calls.leave.get(call);
    this.call[mark] = call;
    this.path[mark] = calls.callPath.get(call);
    this.leave[mark] = leave;
    this.version[mark] = walk.totals.keep(location);
    this.correction[mark] = Math.max(0, completion) - (leave - calls.enter.get(call) - waited);
    this.wait[mark] = wait;
    this.waited[mark] = walk.waited[location] + waited;
    return mark;
  }

  release(mark: number): void {
    if (mark === START) return;
    this.walk.totals.release(this.version[mark]);
    this.free.push(mark);
  }

  private append(): number {
    const length = this.length + 1;
    this.call = grown(this.call, length);
    this.path = grown(this.path, length);
    this.leave = grown(this.leave, length);
    this.version = grown(this.version, length);
    this.correction = grown(this.correction, length);
    this.wait = grown(this.wait, length);
    this.waited = grown(this.waited, length);
    return this.length++;
  }
}
