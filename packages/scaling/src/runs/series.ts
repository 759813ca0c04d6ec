import { type Files, formatCount, InputError, plural, type Run, STEPS, type Warning } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { type Network, resolveNetworks } from "@rankscope/ideal";
import { formatSize } from "../fit/formula.js";
import { SURPRISE } from "../scale/interval.js";
import type { ScaleOptions } from "../scale/options.js";
import { type Inputs, mergeRepeats, type Series } from "../scale/series.js";
import { Timeline } from "../timeline.js";
import { composeModel, type RunPoint } from "./compose.js";
import { uncrowded } from "./crowding.js";
import { hasStructure, partsOf, startUpSeconds } from "./measure.js";
import { movedTo, nameOfNetwork, replayedOn } from "./networks.js";
import { type Parts, secondsOf } from "./parts.js";

/** Runs of one program share at least this much of their time. */
const SHARED_TIME = 0.25;
/** So many runs on several nodes tell latency from bandwidth, and check the two. */
const SPANNING_RUNS = 3;

function strangers(runs: readonly Run[], points: readonly RunPoint[], largest: number): Warning[] {
  return points.flatMap(({ parts, value }, index) => {
    const shared = sum([...parts].map(([key, { seconds }]) => (points[largest].parts.has(key) ? seconds : 0)));
    const message =
      `${runs[index].path} has few call paths in common with ${runs[largest].path}, so their parts cannot be matched. ` +
      "Give runs of one program, recorded in the same way.";
    return shared < SHARED_TIME * value ? [{ code: "unlike-runs", message }] : [];
  });
}

/** A shell lists p16 before p4, while people type the sizes from the smallest up. */
function misorderedSizes(runs: readonly Run[], sizes: readonly number[] = []): Warning[] {
  const ranks = runs.map((run) => run.definitions.ranks);
  const fall = ranks.findIndex((count, at) => count < ranks[at - 1]);
  if (fall < 0 || sizes.length === 0 || sizes.some((size, at) => size <= sizes[at - 1])) return [];
  const [first, second] = [fall - 1, fall].map((at) => `${formatSize(sizes[at])} for ${runs[at].path}`);
  const message = `--sizes follows the order of the runs, so it gives ${first} and ${second}. If that is wrong, list the runs in the order of the sizes.`;
  return [{ code: "size-order", message }];
}

/** Steps are weighted run by run, which is only right if a step is the same thing in all, and what the user means. */
async function describeSteps(runs: readonly Run[], largest: number): Promise<Omit<Inputs, "series">> {
  const { productionSteps } = runs[0].settings;
  if (productionSteps === undefined) return { warnings: [] };
  const loops = await Promise.all(runs.map((run) => run.get(STEPS)));
  const stepsOf = (at: number): string => `${plural(loops[at]?.count ?? 0, "step")} of ${loops[at]?.name}`;
  const remark = `Times are for ${plural(productionSteps, "step")}, where the largest run has ${stepsOf(largest)}.`;
  const other = loops.findIndex((loop) => loop?.name !== loops[0]?.name && loop?.count !== loops[0]?.count);
  if (other < 0) return { remark, warnings: [] };
  const message =
    `${runs[0].path} has ${stepsOf(0)}, but ${runs[other].path} has ${stepsOf(other)}. ` +
    "Unless these are the same loop, --production-steps gives wrong times.";
  return { remark, warnings: [{ code: "unlike-steps", message }] };
}

/** One series for each network that the options ask about. */
export async function seriesOfRuns(
  given: readonly Run[],
  options: ScaleOptions,
  files: Files,
): Promise<Inputs<RunPoint>> {
  const { wholeRun = false } = options;
  if (options.sizes && options.sizes.length !== given.length) {
    throw new InputError(
      `--sizes: ${plural(options.sizes.length, "size")} for ${plural(given.length, "run")}. Give one for each run, in their order.`,
    );
  }
  const { kept, leftOut } = uncrowded(given);
  const runs = given.filter((_, index) => kept[index]);
  const sizes = options.sizes?.filter((_, index) => kept[index]);
  const byStructure = runs.every(hasStructure);
  const largest = runs.reduce(
    (best, run, index) => (run.definitions.ranks > runs[best].definitions.ranks ? index : best),
    0,
  );
  const { ranks } = runs[largest].definitions;
  // Before anything is awaited, so that one pass over the events serves all.
  if (byStructure) Timeline.prefetch(runs[largest]);
  const { recorded, targets } = await resolveNetworks(runs[largest], options, files);
  const own: Parts[] = [];
  for (const run of runs) own.push(await partsOf(run, byStructure, wholeRun, recorded.ranksPerNode));
  const startUps = await Promise.all(runs.map((run) => (wholeRun ? 0 : startUpSeconds(run, byStructure))));
  const isRecorded = (network: Network): boolean => JSON.stringify(network) === JSON.stringify(recorded);
  const isMoved = !targets.every(isRecorded);
  if (isMoved && !byStructure && !runs[largest].trace && options.recordedOn === undefined) {
    throw new InputError("A profile does not show its network. Name it, as in --recorded-on 4us,10Gb/s.");
  }

  const pointOf = (parts: Parts, index: number): RunPoint => ({
    ranks: runs[index].definitions.ranks,
    size: sizes?.[index] ?? 1,
    value: secondsOf(parts),
    startUp: startUps[index],
    parts,
  });
  const isOneNode = !isMoved && recorded.ranksPerNode >= ranks;
  const series: Series<RunPoint>[] = [];
  for (const target of targets) {
    const points: RunPoint[] = [];
    for (const [index, run] of runs.entries()) {
      let parts = own[index];
      if (!isRecorded(target)) {
        parts = byStructure
          ? await partsOf(await replayedOn(run, target, options), true, wholeRun, target.ranksPerNode)
          : movedTo(parts, run, recorded, target);
      }
      points.push(pointOf(parts, index));
    }
    const network = isOneNode ? { ...target, ranksPerNode: Infinity } : target;
    series.push({
      name: targets.length > 1 ? nameOfNetwork(target) : "total",
      hasSizes: sizes !== undefined,
      // A critical path shows a growing cost while it is still small.
      surprise: byStructure ? SURPRISE / 2 : SURPRISE,
      ...mergeRepeats(points),
      fit: (some) => composeModel(some, network, byStructure),
    });
  }

  const steps = await describeSteps(runs, largest);
  const warnings = [...strangers(runs, own.map(pointOf), largest), ...misorderedSizes(runs, sizes), ...steps.warnings];
  const goesFurther = options.at ? options.at.some((count) => count > ranks) : !options.atSize;
  if (isOneNode && ranks > 1 && goesFurther) {
    const message =
      "The largest run was on one node, so the prediction is for a node that is large enough. For a cluster, add runs on " +
      "several nodes, or give --latency, --bandwidth and --ranks-per-node.";
    warnings.push({ code: "one-node", message });
  }
  const { ranksPerNode } = targets.reduce((a, b) => (b.ranksPerNode > a.ranksPerNode ? b : a));
  const spanning = new Set(runs.map((run) => run.definitions.ranks).filter((count) => count > ranksPerNode));
  if (!isOneNode && ranksPerNode > 1 && spanning.size < SPANNING_RUNS && goesFurther) {
    const message =
      `With ${formatCount(ranksPerNode)} ranks a node, ${spanning.size === 0 ? "no run" : `only ${plural(spanning.size, "run")}`} used the network, so its ` +
      `costs rest on the model more than on measurement. Add a run at ${formatCount(2 * Math.max(ranks, ranksPerNode))} ranks.`;
    warnings.push({ code: "few-nodes", message });
  }
  if (isMoved && options.recordedOn === undefined && recorded.ranksPerNode < ranks) {
    const message =
      `The runs' network is taken to be ${nameOfNetwork(recorded)}. A trace with few message sizes cannot tell latency ` +
      "from bandwidth, and the intervals do not allow for that. Name it with --recorded-on.";
    warnings.push({ code: "estimated-network", message });
  }
  if (isMoved && !byStructure) {
    const message = "Without traces only the transfers follow the new network, and waiting is kept as it was measured.";
    warnings.push({ code: "waiting-unchanged", message });
  }
  return { series, warnings, leftOut, remark: steps.remark };
}
