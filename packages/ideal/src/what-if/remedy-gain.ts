import { COMMUNICATION, type Remedy, type Run } from "@rankscope/core";
import { GRAPH } from "../keys.js";
import { type Measure, productionMeasure } from "../prediction/measure.js";
import { replaySpan, replayTimeline, type Stuck } from "../replay/engine.js";
import { type Span, spanOf } from "../replay/span.js";
import type { Timeline } from "../replay/timeline.js";
import { underCallPath } from "./call-paths.js";
import { type Changes, releaseChanges } from "./changes.js";
import { changesFor } from "./what-if.js";

async function changesOf(run: Run, { kind, callPath }: Remedy): Promise<Changes | null> {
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

/**
 * Replays a remedy with every call's recorded cost. That needs no model of the network, and without a change it gives
 * the run back exactly, so the difference is all the remedy's.
 */
export async function remedyGain(run: Run, remedy: Remedy): Promise<number | null> {
  const [communication, graph] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH)]);
  const changes = await changesOf(run, remedy);
  if (!changes) return null;
  const span = await spanOf(run, true);
  const ticks =
    run.settings.productionSteps === undefined
      ? savedTicks(replaySpan(communication, graph, span, "recorded", changes), span)
      : productionTicks(replayTimeline(communication, graph, "recorded", changes), await productionMeasure(run, span));
  releaseChanges(changes);
  return ticks === null ? null : Math.max(0, ticks) / run.ticksPerSecond;
}

function savedTicks(outcome: { readonly ticks: number } | Stuck, span: Span): number | null {
  return "stuck" in outcome ? null : span.ticks - outcome.ticks;
}

function productionTicks(outcome: Timeline | Stuck, measure: Measure): number | null {
  if ("stuck" in outcome) return null;
  const saved = measure() - measure(outcome);
  outcome.release();
  return saved;
}
