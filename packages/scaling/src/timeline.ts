import {
  CallKind,
  COMMUNICATION,
  type Communication,
  CRITICAL_PATH,
  type CriticalPath,
  type Run,
  SCOPE,
  type Scope,
} from "@rankscope/core";
import { EXTENTS, type Extents, firstLocations, isMpiCall, SEGMENTS, type Segments } from "@rankscope/core/internal";
import { Gaps } from "@rankscope/engine";
import { entryOf } from "./collections.js";

/** Times are in ticks. `critical` is the part of them that lies on the critical path. */
export interface Visitor {
  /** Time in a call path before the next call. */
  compute(callPath: number, ticks: number, critical: number): void;
  /** `row` is one of `Communication.calls`. */
  call(row: number, callPath: number, ticks: number, critical: number): void;
}

/** Calls such as MPI_Comm_rank, and OpenMP's, count as computation. */
function isTask(kind: number): boolean {
  return kind === CallKind.End || (isMpiCall(kind) && kind !== CallKind.Local);
}

/** From the first rank leaving MPI_Init to the last entering MPI_Finalize. */
export function workSpan({ calls, init, finalize, start, end }: Communication): [number, number] {
  const first = init.reduce((time, row) => (row < 0 ? time : Math.min(time, calls.leave.get(row))), Infinity);
  const from = first === Infinity ? start : first;
  const to = finalize.reduce((time, row) => (row < 0 ? time : Math.max(time, calls.enter.get(row))), -Infinity);
  return [from, to < from ? end : to];
}

/** The selected part of a trace, as computation and calls by turns. */
export class Timeline {
  private readonly stretches = new Map<number, number[]>();
  private readonly gaps: Gaps;

  private constructor(
    readonly run: Run,
    readonly communication: Communication,
    readonly scope: Scope,
    segments: Segments,
    private readonly extents: Extents,
    private readonly path: CriticalPath,
    /** Only what lies between these ticks is shown. */
    readonly span: readonly [number, number],
    isByRank: boolean,
  ) {
    this.gaps = new Gaps(run.callTree, communication, segments);
    const first = firstLocations(run.definitions);
    for (let index = 0; index < path.length; index++) {
      const location = isByRank ? first[communication.rankOf[path.location[index]]] : path.location[index];
      entryOf(this.stretches, location, () => []).push(index);
    }
  }

  static prefetch(run: Run): void {
    run.prefetch([COMMUNICATION, SEGMENTS, EXTENTS, CRITICAL_PATH]);
  }

  /** With `isByRank`, the critical path through a rank's other threads is charged to what its main thread does meanwhile. */
  static async of(run: Run, isWhole: boolean, isByRank = false): Promise<Timeline> {
    Timeline.prefetch(run);
    const communication = await run.get(COMMUNICATION);
    const [scope, segments, extents] = await Promise.all([run.get(SCOPE), run.get(SEGMENTS), run.get(EXTENTS)]);
    const path = await run.get(CRITICAL_PATH);
    const span: [number, number] = isWhole ? [communication.start, communication.end] : workSpan(communication);
    return new Timeline(run, communication, scope, segments, extents, path, span, isByRank);
  }

  isOnCriticalPath(location: number): boolean {
    return this.stretches.has(location);
  }

  private windowOf(location: number): [number, number] {
    const rank = this.communication.rankOf[location];
    const { window } = this.scope;
    return [
      Math.max(this.span[0], window?.from[rank] ?? -Infinity),
      Math.min(this.span[1], window?.to[rank] ?? Infinity),
    ];
  }

  /** Tells, by its row, whether `walk` reports a call of this location. */
  selector(location: number): (row: number) => boolean {
    const { calls } = this.communication;
    const { callPaths } = this.scope;
    const [from, to] = this.windowOf(location);
    return (row) => {
      const kind = calls.kind.get(row);
      if (kind === CallKind.End) return true;
      if (!isTask(kind) || callPaths?.[calls.callPath.get(row)] === 0) return false;
      const enter = calls.enter.get(row);
      return enter >= from ? enter < to || (enter === to && to === this.span[1]) : calls.leave.get(row) > from;
    };
  }

  walk(location: number, visitor: Visitor): void {
    const { calls } = this.communication;
    const { gaps, path } = this;
    const { callPaths } = this.scope;
    const [from, to] = this.windowOf(location);
    const isReported = this.selector(location);
    const stretches = this.stretches.get(location) ?? [];
    let stretch = 0;
    const criticalIn = (start: number, end: number): number => {
      let ticks = 0;
      for (; stretch < stretches.length && path.start[stretches[stretch]] < end; stretch++) {
        const index = stretches[stretch];
        ticks += Math.max(0, Math.min(end, path.end[index]) - Math.max(start, path.start[index]));
        if (path.end[index] > end) break;
      }
      return ticks;
    };
    const compute = (callPath: number, ticks: number, criticalShare: number): void => {
      if (ticks > 0 && callPaths?.[callPath] !== 0) visitor.compute(callPath, ticks, ticks * criticalShare);
    };

    const [first, end] = [calls.first[location], calls.end[location]];
    let criticalShare = 0;
    const computeInGap = (callPath: number, ticks: number): void => compute(callPath, ticks, criticalShare);
    let previous = this.extents.locations[location].start;
    for (let row = first; row < end; row++) {
      const enter = calls.enter.get(row);
      const leave = calls.leave.get(row);
      const callPath = calls.callPath.get(row);
      const gapStart = Math.max(previous, from);
      const gapEnd = Math.min(enter, to);
      if (gapEnd > gapStart) {
        criticalShare = criticalIn(gapStart, gapEnd) / (gapEnd - gapStart);
        gaps.before(location, row, computeInGap, gapEnd - gapStart);
      }
      const ticks = Math.max(0, Math.min(leave, to) - Math.max(enter, from));
      const critical = ticks > 0 ? criticalIn(Math.max(enter, from), Math.min(leave, to)) : 0;
      if (isReported(row)) visitor.call(row, callPath, ticks, critical);
      else if (ticks > 0) compute(callPath, ticks, critical / ticks);
      previous = leave;
    }
  }
}
