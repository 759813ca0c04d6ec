import { COMMUNICATION, type Replay, type Run } from "@rankscope/core";
import { GRAPH, IDEAL_TIMELINE } from "../keys.js";
import { replayTimeline } from "./engine.js";
import { replaySomeCalls } from "./some-calls.js";
import { replayedTicks, type Span, spanOf } from "./span.js";
import { stuckError } from "./stuck.js";
import type { Timeline } from "./timeline.js";

export async function idealTimeline(run: Run): Promise<Timeline> {
  const [communication, graph] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH)]);
  const outcome = replayTimeline(communication, graph, "ideal");
  if ("stuck" in outcome) throw stuckError(run, communication, outcome.stuck);
  return outcome;
}

/** A span's length on the ideal network, without the times of all calls. */
export async function idealTicks(run: Run, span: Span): Promise<number> {
  const outcome = await replaySomeCalls(run, "ideal", {}, span.lastCalls);
  if ("stuck" in outcome) throw stuckError(run, await run.get(COMMUNICATION), outcome.stuck);
  const ticks = replayedTicks(span, outcome);
  outcome.release();
  return ticks;
}

export async function idealReplay(run: Run): Promise<Replay> {
  const [timeline, span] = await Promise.all([run.get(IDEAL_TIMELINE), spanOf(run, false)]);
  return replayOf(run, span, timeline);
}

export function replayOf(run: Run, span: Span, timeline: Timeline): Replay {
  return {
    seconds: replayedTicks(span, timeline) / run.ticksPerSecond,
    recordedSeconds: span.ticks / run.ticksPerSecond,
    retimed: () => timeline.retime(run),
  };
}
