import { EventKind } from "@rankscope/core";
import type { EventOutput } from "./output.js";
import type { Frames } from "./sites.js";

interface OpenRegion {
  readonly region: number;
  readonly isFunction: boolean;
  /** The frames around a parallel region, which stay open until it ends. */
  readonly frames?: number[];
}

const NONE: readonly number[] = [];
const FORKED = -1;

/** A thread's open regions: those that it entered itself, and above them the frames of its latest stack. */
export class CallStack {
  private readonly regions: OpenRegion[] = [];
  private shown: number[] = [];
  /** By region: how often it is open as an instrumented function. */
  private readonly functions = new Map<number, number>();

  constructor(
    private readonly frames: Frames,
    private readonly paths: Map<number, number[]>,
    private readonly out: EventOutput,
  ) {}

  get isEmpty(): boolean {
    return this.regions.length === 0;
  }

  /** The frames of a stack, outermost first, without those that instrumentation has entered already. */
  pathOf(frame: number): readonly number[] {
    if (frame === 0) return NONE;
    let path = this.paths.get(frame);
    if (!path) {
      path = [];
      for (let at = frame; at !== 0; at = this.frames.parent[at]) path.push(at);
      this.paths.set(frame, path.reverse());
    }
    if (this.functions.size === 0) return path;
    return path.slice(path.findLastIndex((at) => this.functions.get(this.frames.region[at])) + 1);
  }

  /** How many frames two stacks have in common. The last of them may be at another position. */
  sharedDepth(one: readonly number[], other: readonly number[]): number {
    const limit = Math.min(one.length, other.length);
    let depth = 0;
    while (depth < limit && one[depth] === other[depth]) depth++;
    return depth + Number(depth < limit && this.frames.region[one[depth]] === this.frames.region[other[depth]]);
  }

  /** Makes the first `depth` frames of `path` the open ones. */
  show(path: readonly number[], time: number, depth = path.length): void {
    const { shown, out, frames } = this;
    if (shown.length === 0 && depth === 0) return;
    const kept = Math.min(depth, this.sharedDepth(shown, path));
    while (shown.length > kept) out.add(EventKind.Leave, time, frames.region[shown.pop() as number]);
    if (kept > 0) shown[kept - 1] = path[kept - 1];
    while (shown.length < depth) {
      out.add(EventKind.Enter, time, frames.region[path[shown.length]]);
      shown.push(path[shown.length]);
    }
  }

  enter(region: number, isFunction: boolean, time: number): void {
    this.show(NONE, time);
    this.open({ region, isFunction }, time);
  }

  /** A marked region may end while one inside it goes on, which is then entered anew. */
  leave(region: number, time: number): void {
    const level = this.regions.findLastIndex((open) => open.region === region);
    if (level < 0) return;
    for (const inner of this.closeFrom(level, time).slice(1)) this.open(inner, time);
  }

  /** Leaves a region and all inside it. */
  leaveWithInner(region: number, time: number): void {
    const level = this.regions.findLastIndex((open) => open.region === region);
    if (level >= 0) this.closeFrom(level, time);
  }

  fork(): void {
    this.regions.push({ region: FORKED, isFunction: false, frames: this.shown });
    this.shown = [];
  }

  /** Returns the stack of the fork, which is the open one again. */
  join(time: number): readonly number[] {
    const level = this.regions.findLastIndex(({ region }) => region === FORKED);
    if (level < 0) return NONE;
    this.closeFrom(level + 1, time);
    this.shown = this.regions.pop()?.frames ?? [];
    return [...this.shown];
  }

  leaveAll(time: number): void {
    this.closeFrom(0, time);
  }

  private open(entry: OpenRegion, time: number): void {
    if (entry.region === FORKED) return;
    this.regions.push(entry);
    if (entry.isFunction) this.functions.set(entry.region, (this.functions.get(entry.region) ?? 0) + 1);
    this.out.add(EventKind.Enter, time, entry.region);
  }

  private closeFrom(level: number, time: number): OpenRegion[] {
    this.show(NONE, time);
    const closed = this.regions.splice(level);
    for (let at = closed.length - 1; at >= 0; at--) {
      const { region, isFunction, frames } = closed[at];
      if (isFunction) this.functions.set(region, (this.functions.get(region) ?? 1) - 1);
      if (!frames) this.out.add(EventKind.Leave, time, region);
      else {
        this.shown = frames;
        this.show(NONE, time);
      }
    }
    return closed;
  }
}
