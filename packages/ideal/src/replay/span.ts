import { COMMUNICATION, type Run } from "@rankscope/core";
import { EXTENTS, firstLocations } from "@rankscope/core/internal";
import { followsMainThread } from "./timeline.js";

/** The part of a run whose length is its run time. */
export interface Span {
  readonly isWholeRun: boolean;
  readonly start: number;
  readonly ticks: number;
  /** It ends `tail` ticks after the last of these calls begins. */
  readonly lastCalls: readonly number[];
  readonly tail: number;
}

/** From the first rank leaving MPI_Init to the last entering MPI_Finalize, or from the first event to the last. */
export async function spanOf(run: Run, isWholeRun: boolean): Promise<Span> {
  const [communication, extents] = await Promise.all([run.get(COMMUNICATION), run.get(EXTENTS)]);
  const { calls, init, finalize, rankOf } = communication;
  const firstLocation = firstLocations(run.definitions);
  const lastCalls: number[] = [];
  let start = isWholeRun ? communication.start : Number.POSITIVE_INFINITY;
  const hasInit = init.some((call) => call >= 0);
  for (const [location, rank] of rankOf.entries()) {
    if (calls.end[location] === calls.first[location]) continue;
    const isMain = location === firstLocation[rank];
    if (isWholeRun ? followsMainThread(run, communication, firstLocation, location) : !isMain) continue;
    lastCalls.push(isWholeRun || finalize[rank] < 0 ? calls.end[location] - 1 : finalize[rank]);
    if (init[rank] >= 0) start = Math.min(start, calls.leave.get(init[rank]));
    else if (!hasInit) start = Math.min(start, extents.locations[location].start);
  }
  if (!Number.isFinite(start)) start = communication.start;
  const last = lastCalls.reduce((time, call) => Math.max(time, calls.enter.get(call)), start);
  const tail = isWholeRun ? Math.max(0, communication.end - last) : 0;
  return { isWholeRun, start, ticks: last + tail - start, lastCalls, tail };
}

/** A span's length when its last calls begin at other times. */
export function replayedTicks({ start, lastCalls, tail }: Span, timeline: { enter(call: number): number }): number {
  return lastCalls.reduce((time, call) => Math.max(time, timeline.enter(call)), start) + tail - start;
}
