import type { Communication, ProfileTable, Run, Scope } from "@rankscope/core";
import { isMpiCall, ROW_MASK } from "@rankscope/core/internal";
import { type Graph, Keeps } from "./dependence.js";
import { recordedWaiting } from "./recorded-waiting.js";
import type { Timeline } from "./timeline.js";

/** Adds up the selected part of one location's calls, as recorded and as replayed. Times are in ticks. */
export class Accounts {
  /** By call path, for the MPI calls of the location that was read last. */
  readonly recorded: Float64Array;
  readonly replayed: Float64Array;
  readonly calls: Float64Array;
  /** The recorded waiting of the calls that keep their own time. It needs `graph`. */
  readonly waiting: Float64Array;
  /** The call paths that have any. */
  touched: number[] = [];
  /** Time outside MPI, whatever its call path. */
  recordedOutside = 0;
  replayedOutside = 0;

  constructor(
    private readonly communication: Communication,
    /** Without one, the replayed times are the recorded ones. */
    private readonly timeline: Timeline | undefined,
    private readonly scope: Scope,
    callPaths: number,
    private readonly graph?: Graph,
  ) {
    this.waiting = new Float64Array(callPaths);
    this.recorded = new Float64Array(callPaths);
    this.replayed = new Float64Array(callPaths);
    this.calls = new Float64Array(callPaths);
  }

  /** Reads a location from `start`, its first time, or only between its MPI_Init and MPI_Finalize. */
  read(location: number, start: number, isWholeRun: boolean): void {
    const { calls, init, finalize, rankOf } = this.communication;
    for (const path of this.touched)
      this.recorded[path] = this.replayed[path] = this.calls[path] = this.waiting[path] = 0;
    this.touched = [];
    this.recordedOutside = this.replayedOutside = 0;
    const rank = rankOf[location];
    let [first, last] = [calls.first[location], calls.end[location] - 1];
    if (last < first || this.scope.ranks[rank] === 0) return;
    if (!isWholeRun && finalize[rank] >= first && finalize[rank] <= last) last = finalize[rank];
    const skipsInit = !isWholeRun && init[rank] >= first && init[rank] < last;
    if (skipsInit) first = init[rank] + 1;
    this.add(rank, skipsInit ? calls.leave.get(first - 1) : start, first, last);
  }

  /** From the time `start`, which is in the gap before `first`, until `last` begins. */
  private add(rank: number, start: number, first: number, last: number): void {
    const { calls } = this.communication;
    const { timeline, scope, recorded, replayed, graph } = this;
    const from = scope.window?.from[rank] ?? Number.NEGATIVE_INFINITY;
    const to = scope.window?.to[rank] ?? Number.POSITIVE_INFINITY;
    const shareOf = (enter: number, leave: number): number => {
      if (enter >= from && leave < to) return 1;
      return leave > enter ? Math.max(0, Math.min(leave, to) - Math.max(enter, from)) / (leave - enter) : 0;
    };
    const firstGap = Math.max(0, calls.enter.get(first) - start);
    const firstShare = shareOf(start, start + firstGap);
    const isAfterCall = first > calls.first[calls.locationOf(first)];
    const replayedStart = timeline && isAfterCall ? timeline.leave(first - 1) : start;
    const enters = timeline?.enters.ticks ?? calls.enter;
    let recordedOutside = firstShare * firstGap;
    let replayedOutside = firstShare * Math.max(0, (timeline?.enter(first) ?? calls.enter.get(first)) - replayedStart);

    for (let call = first; call < last; ) {
      const enter = calls.enter.page(call);
      const leave = calls.leave.page(call);
      const callPath = calls.callPath.page(call);
      const kind = calls.kind.page(call);
      const newEnter = enters.page(call);
      const newLeave = timeline?.leaves?.ticks.page(call);
      for (let at = call & ROW_MASK; at < enter.length && call < last; at++, call++) {
        const isInPage = at + 1 < enter.length;
        const next = isInPage ? enter[at + 1] : calls.enter.get(call + 1);
        const newNext = isInPage ? newEnter[at + 1] : enters.get(call + 1);
        const gap = next - leave[at];
        const newGap = newLeave ? newNext - newLeave[at] : gap;
        const gapShare = scope.window ? shareOf(leave[at], next) : 1;
        recordedOutside += gapShare * gap;
        replayedOutside += gapShare * newGap;

        const share = scope.window ? shareOf(enter[at], leave[at]) : 1;
        const length = share * (leave[at] - enter[at]);
        const newLength = share * Math.max(0, newNext - newGap - newEnter[at]);
        const path = callPath[at];
        if (!isMpiCall(kind[at])) {
          recordedOutside += length;
          replayedOutside += newLength;
        } else if (share > 0 && scope.callPaths?.[path] !== 0) {
          if (this.calls[path]++ === 0) this.touched.push(path);
          recorded[path] += length;
          replayed[path] += newLength;
          if (graph?.keeps[path] === Keeps.OwnTime)
            this.waiting[path] += share * recordedWaiting(this.communication, graph, call);
        }
      }
    }
    this.recordedOutside = recordedOutside;
    this.replayedOutside = replayedOutside;
  }

  total(ticks: Float64Array): number {
    return this.touched.reduce((sum, callPath) => sum + ticks[callPath], 0);
  }
}

/** 1 for each call path that is in no MPI call. */
export function outsideMpiPaths({ callTree, definitions }: Run): Uint8Array {
  return callTree.under((region) => definitions.regions[region].paradigm === "mpi").map((isInside) => 1 - isInside);
}

/** A location's exclusive seconds on the marked call paths. */
export function secondsOn({ first, id, seconds }: ProfileTable, location: number, callPaths: Uint8Array): number {
  let sum = 0;
  for (let row = first[location]; row < first[location + 1]; row++) {
    if (callPaths[id[row]] === 1) sum += seconds?.exclusive[row] ?? 0;
  }
  return sum;
}
