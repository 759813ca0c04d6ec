import { COMMUNICATION, type Replay, type Run } from "@rankscope/core";
import { GRAPH, IDEAL_TIMELINE } from "../keys.js";
import { replayGraph } from "./engine.js";
import { replayedTicks, spanOf } from "./span.js";
import { stuckError } from "./stuck.js";
import type { Timeline } from "./timeline.js";

export async function idealTimeline(run: Run): Promise<Timeline> {
  const [communication, graph] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH)]);
  const outcome = replayGraph(communication, graph, "ideal");
  if ("stuck" in outcome) throw stuckError(run, communication, outcome.stuck);
  return outcome;
}

export async function idealReplay(run: Run): Promise<Replay> {
  const [timeline, span] = await Promise.all([run.get(IDEAL_TIMELINE), spanOf(run, false)]);
  return {
    seconds: replayedTicks(span, timeline) / run.ticksPerSecond,
    recordedSeconds: span.ticks / run.ticksPerSecond,
    retimed: () => timeline.retime(run),
  };
}
