import { type Run, STEPS } from "@rankscope/core";
import { median } from "@rankscope/core/internal";
import { deviation, max, pairs } from "d3-array";
import { mean, studentT, varianceOfMean } from "../statistics.js";
import type { Measures } from "./measures.js";
import { noiseOf, type Side } from "./side.js";

/** The steps are compared in up to so many stretches, each of at least so many seconds. Shorter ones jitter on any machine. */
const MAX_STRETCHES = 100;
const LEAST_STRETCH = 5e-3;
const MIN_STRETCHES = 4;
const BATCHES = 8;
/** Real runs differ by this much in what no single run shows, such as the clock rate and the place of their memory. */
const BETWEEN_RUNS = 0.03;
/** A core whose pace drifts by more than this shares its hardware, and may be so much slower for the whole of a run. */
const STEADY_DRIFT = 0.04;
const BETWEEN_UNSTEADY_RUNS = 0.3;
/** Below this jitter a trace is simulated, and repeats exactly. */
const EXACT = 1e-5;
/** A rank without a core holds up the others too. */
const LOAD_MARGIN = 1.25;
/** From this share of time without a core on, a node is busy. Its other jobs also slow the computation, by up to so much. */
const BUSY = 0.1;
const SHARED_CACHES = 0.1;

export interface Noise {
  /** By how much the run time may differ by chance, in the direction in which it does. NaN if nothing tells. */
  readonly seconds: number;
  /** Where the figure comes from, for a sentence. */
  readonly source: string;
}

/** When the last rank begins each step, and ends the last, in seconds. */
async function stepTimes(run: Run): Promise<{ count: number; at(step: number): number } | null> {
  const steps = run.trace && run.has(STEPS) ? await run.get(STEPS) : null;
  if (!steps) return null;
  const at = (step: number): number => (max(steps.boundaries, (times) => times?.[step]) ?? 0) / run.ticksPerSecond;
  return { count: steps.count, at };
}

/** The seconds that a step takes in one stretch, before and after. */
type Paces = readonly [before: number, after: number];

/** The two runs' paces in like stretches of their steps. */
async function pacesOf(runs: readonly Run[]): Promise<Paces[]> {
  const [before, after] = await Promise.all(runs.map(stepTimes));
  if (!before || !after) return [];
  const seconds = Math.min(...[before, after].map(({ count, at }) => at(count) - at(0)));
  const stretches = Math.min(
    before.count,
    after.count,
    MAX_STRETCHES,
    Math.max(BATCHES, Math.floor(seconds / LEAST_STRETCH)),
  );
  const [earlier, later] = [before, after].map(({ count, at }) => {
    const edges = Array.from({ length: stretches + 1 }, (_, stretch) => Math.round((stretch * count) / stretches));
    return pairs(edges, (from, to) => (at(to) - at(from)) / (to - from));
  });
  return earlier.map((pace, index): Paces => [pace, later[index]]).filter((both) => both.every((pace) => pace > 0));
}

/** The logarithm of the ratio of what `pick` takes from each run's paces. */
function logRatio(paces: readonly Paces[], pick: (values: number[]) => number): number {
  return Math.log(pick(paces.map(([, after]) => after)) / pick(paces.map(([before]) => before)));
}

/** The share of its time for which a mean rank was ready to run but had no core. NaN if that was not recorded. */
function queuedShare({ definitions }: Run): number {
  const { mainQueuedSeconds = [], mainWallSeconds = [] } = definitions.rankProperties ?? {};
  const known = [...mainWallSeconds.keys()].filter((rank) => Number(mainWallSeconds[rank]) > 0);
  return mean(
    known.map((rank) => Math.min(0.99, Number(mainQueuedSeconds[rank] ?? 0) / Number(mainWallSeconds[rank]))),
  );
}

/**
 * As the logarithm of a factor. `queued` is the larger of the runs' shares without a core, and `direction` the sign of the
 * change. Interruptions spare the fastest stretch of a batch and average out. A drift of the machine's pace does neither.
 */
function noiseOfSteps(paces: readonly Paces[], queued: number, direction: number): number {
  if (paces.length < MIN_STRETCHES) return Number.NaN;
  const ratios = paces.map(([before, after]) => Math.log(after / before));
  // A standard deviation. The median passes over a real change in a few of the steps.
  const jitter = median(pairs(ratios, (one, next) => Math.abs(next - one))) / 0.954;
  if (jitter < EXACT) return 0;
  const count = Math.min(BATCHES, paces.length);
  const edges = Array.from({ length: count + 1 }, (_, batch) => Math.round((batch * paces.length) / count));
  const batches = pairs(edges, (from, to) => paces.slice(from, to));
  const errorOf = (values: number[]): number => studentT(count - 1) * Math.sqrt(varianceOfMean(values));
  const whole = batches.map((batch) => logRatio(batch, mean));
  // On a busy node no stretch is spared, and the lasting effect of waiting for a core is measured.
  if (queued > BUSY) return Math.hypot(errorOf(whole), BETWEEN_RUNS + queued * SHARED_CACHES);

  const spared = batches.map((batch) => logRatio(batch, (values) => Math.min(...values)));
  // Without jitter, a ratio that drifts is the program's own doing.
  const drift = Math.min(deviation(spared) ?? 0, 2 * jitter);
  const interrupted = whole.map((ratio, batch) => ratio - spared[batch]);
  return (
    Math.hypot(2 * drift, drift > STEADY_DRIFT ? BETWEEN_UNSTEADY_RUNS : BETWEEN_RUNS) +
    Math.min(Math.max(0, direction * mean(interrupted)), errorOf(interrupted))
  );
}

/**
 * From the repeats, or else from the steps and CPU times. `secondsOf` gives a run's time without MPI's launch, whose
 * length is chance, and `change` is the change in that time.
 */
export async function noiseOfRunTime(
  sides: readonly [Side, Side],
  secondsOf: (measures: Measures, side: Side) => number,
  change: number,
): Promise<Noise> {
  if (sides.some(({ runs }) => runs.length > 1)) return { seconds: noiseOf(sides, secondsOf), source: "the repeats" };
  const runs = sides.map((side) => side.runs[0]);
  const [before, after] = runs.map(queuedShare);
  const load = LOAD_MARGIN * Math.abs(Math.log((1 - before) / (1 - after)));
  const steps = noiseOfSteps(await pacesOf(runs), Math.max(before, after), Math.sign(change));
  const known = [steps, load].filter((part) => !Number.isNaN(part));
  const factor = known.length > 0 ? Math.hypot(...known, Number.isNaN(steps) ? BETWEEN_RUNS : 0) : Number.NaN;
  return {
    seconds: secondsOf(sides[0].mean, sides[0]) * Math.abs(Math.expm1(change < 0 ? -factor : factor)),
    source: load > (steps || 0) ? "the time that the ranks waited for a core" : "the jitter of the steps",
  };
}
