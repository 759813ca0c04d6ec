import { CallTree, type Region, ROOT } from "@rankscope/core";
import { checkLimit, UNKNOWN_CALLERS } from "@rankscope/core/internal";
import { max } from "d3-array";
import type { Timers } from "./timers.js";
import type { Thread } from "./trial.js";

/** A flat timer holds a function's totals. */
export const Kind = { Ignored: 0, Flat: 1, Path: 2, Sample: 3 } as const;

/** Where each timer's values go. */
export interface Placement {
  readonly tree: CallTree;
  readonly kind: Uint8Array;
  readonly region: Int32Array;
  /** For a function's totals, its place at the top of the tree; -1 if call paths account for all its calls. */
  readonly callPath: Int32Array;
  readonly detail?: "flat" | "truncated" | "phases";
  /** The length of the longest call path. */
  readonly depth: number;
}

const keyOf = (frames: readonly number[]): string => frames.join();

/** 1 for each region that has calls which no call path accounts for: a thread's outermost timer. */
function topLevelRegions({ timers, regions }: Timers, threads: readonly Thread[]): Uint8Array {
  const calls = new Float64Array(timers.length);
  for (const {
    timers: [{ timer, values, metrics }],
  } of threads) {
    const width = 1 + 2 * metrics.length;
    for (let row = 0; row < timer.length; row++) calls[timer[row]] += values[row * width];
  }
  const unexplained = new Float64Array(regions.regions.length);
  const isCalled = new Uint8Array(regions.regions.length);
  for (const [id, timer] of timers.entries()) {
    if (!timer || timer.sample !== undefined) continue;
    const region = timer.frames[timer.frames.length - 1];
    unexplained[region] += timer.frames.length === 1 ? calls[id] : -calls[id];
    if (timer.frames.length > 1) isCalled[region] = 1;
  }
  return Uint8Array.from(unexplained, (left, region) => Number(left > 0 || isCalled[region] === 0));
}

/**
 * TAU keeps only the last `depth` frames of a call path. A path of that length is joined to its callers if there is
 * just one way to do so. Sharing it out among several would be a guess, so then it hangs from UNKNOWN_CALLERS.
 */
class PathJoiner {
  isTruncated = false;
  /** By the key of depth - 1 frames: the paths that end with them. */
  private readonly endingWith = new Map<string, Map<string, readonly number[]>>();
  private readonly nodes = new Map<string, number>();

  constructor(
    private readonly tree: CallTree,
    paths: readonly (readonly number[])[],
    private readonly depth: number,
    private readonly unknownCallers: () => number,
  ) {
    for (const frames of paths.filter(({ length }) => length >= depth - 1)) {
      const end = keyOf(frames.slice(1 - depth));
      this.endingWith.set(end, (this.endingWith.get(end) ?? new Map()).set(keyOf(frames), frames));
    }
  }

  nodeOf(path: readonly number[]): number {
    const below = new Map<string, number>();
    let node: number | undefined;
    for (let frames = path; node === undefined; ) {
      const key = keyOf(frames);
      const callers = frames.length === this.depth ? this.endingWith.get(keyOf(frames.slice(0, -1))) : undefined;
      node = this.nodes.get(key);
      if (node !== undefined) break;
      if (callers?.size === 1 && !below.has(key)) {
        below.set(key, frames[frames.length - 1]);
        [frames] = callers.values();
        continue;
      }
      this.isTruncated ||= callers !== undefined;
      const top = callers ? this.tree.child(ROOT, this.unknownCallers()) : ROOT;
      node = frames.reduce((parent, region) => this.tree.child(parent, region), top);
      this.nodes.set(key, node);
    }
    for (const [key, region] of [...below].reverse()) {
      node = this.nodes.get(key) ?? this.tree.child(node, region);
      this.nodes.set(key, node);
    }
    return this.nodes.get(keyOf(path)) as number;
  }
}

/** Samples inside MPI or a barrier would move waiting time to the library's own functions, so they stay in the timer. */
function takesSamples({ paradigm, role }: Region): boolean {
  return paradigm !== "mpi" && role !== "barrier";
}

export function placeTimers(all: Timers, threads: readonly Thread[], statedDepth: number, path: string): Placement {
  const { timers, regions } = all;
  const isTopLevel = topLevelRegions(all, threads);
  const paths = timers.flatMap((timer) => {
    const isPath =
      timer && timer.sample === undefined && (timer.frames.length > 1 || isTopLevel[timer.frames[0]] === 1);
    return isPath ? [timer.frames] : [];
  });
  const depth = max(paths, ({ length }) => length) || 1;
  const isByPhase =
    depth === 2 && paths.every((frames) => frames.length < 2 || regions.regions[frames[0]].role === "phase");
  const isWhole = depth === 1 || (statedDepth > depth && !isByPhase);
  const tree = new CallTree();
  const joiner = new PathJoiner(tree, paths, isWhole ? Number.POSITIVE_INFINITY : depth, () =>
    regions.add({ name: UNKNOWN_CALLERS, paradigm: "user" }),
  );

  const kind = new Uint8Array(timers.length);
  const region = new Int32Array(timers.length);
  const callPath = new Int32Array(timers.length).fill(-1);
  const known = new Set(paths.map(keyOf));
  for (const [id, timer] of timers.entries()) {
    if (!timer) continue;
    const { frames, sample } = timer;
    const last = frames[frames.length - 1];
    const node = known.has(keyOf(frames)) ? joiner.nodeOf(frames) : -1;
    if (sample !== undefined && (node < 0 || !takesSamples(regions.regions[last]))) continue;
    kind[id] = sample !== undefined ? Kind.Sample : frames.length > 1 ? Kind.Path : Kind.Flat;
    region[id] = sample ?? last;
    callPath[id] = sample === undefined ? node : tree.child(node, sample);
    checkLimit("callPaths", tree.length, path);
  }
  const partial = isByPhase ? "phases" : joiner.isTruncated ? "truncated" : undefined;
  return { tree, kind, region, callPath, depth, detail: depth === 1 ? "flat" : partial };
}
