import type { Replay } from "@rankscope/core";
import { COMMUNICATION, type Finding, type Remedy, type Run, SCOPE, STEPS } from "@rankscope/core";
import { firstLocations, isSampled, steadyPart } from "@rankscope/core/internal";
import { GRAPH } from "../keys.js";
import { replayTimeline } from "../replay/engine.js";
import { replayOf } from "../replay/ideal.js";
import { replaySomeCalls } from "../replay/some-calls.js";
import { replayedTicks, spanOf } from "../replay/span.js";
import { stuckError } from "../replay/stuck.js";
import { callsAround } from "../replay/timeline.js";
import { balanceGaps } from "./balance.js";
import { inFunctions, underCallPath } from "./call-paths.js";
import { type Changes, releaseChanges } from "./changes.js";
import { weighGaps } from "./gaps.js";
import { changesFor } from "./what-if.js";

async function changesOf(run: Run, remedy: Remedy): Promise<Changes | null> {
  const { kind, callPath } = remedy;
  if (kind === "balance" && remedy.functions) {
    // Samples only guess which function one short gap lies in, and evening out a guess adds noise. The gaps themselves
    // are exact, so all of them are evened out: that is an upper bound, which the functions' totals then narrow.
    const weights = isSampled(run)
      ? new Float64Array(run.callTree.length).fill(1)
      : Float64Array.from(inFunctions(run, remedy.functions));
    const work = await weighGaps(run, weights, true);
    const gaps = await balanceGaps(run, work, remedy.ranks);
    work.release();
    return { gaps };
  }
  const callPaths = underCallPath(run, callPath);
  if (!callPaths.includes(1)) return null;
  if (kind === "remove") return { removed: callPaths };
  if (kind === "balance") return changesFor(run, { balance: [callPaths] }, true);
  const changes = await changesFor(run, { nonBlocking: withSiblings(run, callPaths) }, true);
  return changes.deferred ? changes : null;
}

/** An exchange is made of several MPI functions, so one of them stands for all that its caller calls. */
function withSiblings({ callTree, definitions }: Run, callPaths: Uint8Array): Uint8Array {
  const top = callPaths.indexOf(1);
  if (definitions.regions[callTree.region[top]]?.paradigm !== "mpi") return callPaths;
  return callPaths.map((_, path) => Number(callTree.parent[path] === callTree.parent[top]));
}

type Part = Finding["part"] | "steady";

/** A time on each rank that has one. Its last rank decides when the run gets there. */
type Edge = "start" | "end" | readonly (number | undefined)[];

/** What is saved between two edges counts `weight` times. */
type Stretch = readonly [from: Edge, to: Edge, weight: number];

async function stretchesOf(run: Run, { kind }: Remedy, part: Part): Promise<Stretch[]> {
  const { from, to, steps } = run.selection;
  const { window } = await run.get(SCOPE);
  if (window && (from !== undefined || to !== undefined)) {
    const edgeOf = (times: Float64Array, open: Edge): Edge => (Number.isFinite(times[0]) ? [...times] : open);
    return [[edgeOf(window.from, "start"), edgeOf(window.to, "end"), 1]];
  }
  const steady = await steadyPart(run);
  const loop = steady && (await run.get(STEPS));
  if (!loop) return [["start", "end", 1]];
  const after = (step: number): Edge => loop.boundaries.map((times) => times?.[step]);
  const startUp: Stretch = ["start", after(0), 1];
  const shutdown: Stretch = [after(loop.count), "end", 1];
  const [first, last] = steps ?? [1, loop.count];
  const inSteps: Stretch = [after(first - 1), after(last), steady.weight];
  if (part === "start-up") return [startUp];
  if (part === "shutdown") return [shutdown];
  // One call path, such as the time outside all regions, may hold different work in the start-up and in the steps.
  return steps || (part === "steady" && kind === "balance") ? [inSteps] : [startUp, inSteps, shutdown];
}

/**
 * Replays a remedy with every call's recorded cost. That needs no model of the network, and without a change it gives
 * the run back exactly, so the difference is all the remedy's.
 */
export async function remedyGain(run: Run, remedy: Remedy, part?: Part): Promise<number | null> {
  const communication = await run.get(COMMUNICATION);
  const stretches = await stretchesOf(run, remedy, part);
  const changes = await changesOf(run, remedy);
  if (!changes) return null;
  const span = await spanOf(run, true);
  const firstLocation = firstLocations(run.definitions);
  const pointsOf = (edge: Edge): [location: number, time: number][] =>
    typeof edge === "string"
      ? []
      : edge.flatMap((time, rank) => (time === undefined ? [] : [[firstLocation[rank], time]]));
  const wanted = stretches
    .flatMap(([from, to]) => pointsOf(from).concat(pointsOf(to)))
    .flatMap((point) => callsAround(communication, ...point));
  const timeline = await replaySomeCalls(run, "recorded", changes, wanted.concat(span.lastCalls));
  if ("stuck" in timeline) {
    releaseChanges(changes);
    return null;
  }
  const savedBy = (edge: Edge): number => {
    if (typeof edge === "string") return edge === "start" ? 0 : span.ticks - replayedTicks(span, timeline);
    const points = pointsOf(edge);
    return latest(points.map(([, time]) => time)) - latest(points.map((point) => timeline.at(...point)));
  };
  const ticks = stretches.reduce((sum, [from, to, weight]) => sum + weight * (savedBy(to) - savedBy(from)), 0);
  timeline.release();
  releaseChanges(changes);
  return Math.max(0, ticks) / run.ticksPerSecond;
}

/** The whole run with a remedy, as `remedyGain` replays it. */
export async function remedyReplay(run: Run, remedy: Remedy): Promise<Replay> {
  const [communication, graph, span] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH), spanOf(run, false)]);
  const timeline = replayTimeline(communication, graph, "recorded", (await changesOf(run, remedy)) ?? {});
  if ("stuck" in timeline) throw stuckError(run, communication, timeline.stuck, "The fix cannot be made as it stands.");
  return replayOf(run, span, timeline);
}

const latest = (times: readonly number[]): number => times.reduce((a, b) => Math.max(a, b));
