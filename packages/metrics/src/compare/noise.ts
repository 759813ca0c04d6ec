import { type Run, STEPS } from "@rankscope/core";
import { median, sum } from "@rankscope/core/internal";
import { mean, studentT, varianceOfMean } from "../statistics.js";
import { noiseOf, type Side } from "./side.js";

/** The steps are compared in up to so many stretches, each of at least so many seconds. Shorter ones jitter on any machine. */
const MAX_STRETCHES = 100;
const LEAST_STRETCH = 5e-3;
const MIN_STRETCHES = 4;
const BATCHES = 8;
/** Real runs differ by this much in what no single run shows, such as the clock rate and the place of their memory. */
const BETWEEN_RUNS = 0.02;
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
  const at = (step: number): number =>
    steps.boundaries.reduce((time, times) => Math.max(time, times?.[step] ?? time), 0) / run.ticksPerSecond;
  return { count: steps.count, at };
}

/** The logarithm of the ratio of the two runs' paces, in like stretches of their steps. */
async function paceRatios(runs: readonly Run[]): Promise<number[]> {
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
    const times = edges.map(at);
    return edges.slice(1).map((edge, index) => (times[index + 1] - times[index]) / (edge - edges[index]));
  });
  return later.map((pace, index) => Math.log(pace / earlier[index])).filter(Number.isFinite);
}

/** The share of its time for which a mean rank was ready to run but had no core. NaN if that was not recorded. */
function queuedShare({ definitions }: Run): number {
  const { mainQueuedSeconds = [], mainWallSeconds = [] } = definitions.rankProperties ?? {};
  const known = [...mainWallSeconds.keys()].filter((rank) => Number(mainWallSeconds[rank]) > 0);
  return mean(
    known.map((rank) => Math.min(0.99, Number(mainQueuedSeconds[rank] ?? 0) / Number(mainWallSeconds[rank]))),
  );
}

/** As the logarithm of a factor. `queued` is the larger of the runs' shares without a core. */
function noiseOfSteps(ratios: readonly number[], queued: number): number {
  if (ratios.length < MIN_STRETCHES) return Number.NaN;
  // What differs from one stretch to the next is the machine's doing. What disturbs every stretch does not average
  // out, so this is not divided by their number. The median passes over a real change in a few of the steps.
  const jitter = median(ratios.slice(1).map((ratio, index) => Math.abs(ratio - ratios[index]))) / 0.954;
  if (jitter < EXACT) return 0;
  const count = Math.min(BATCHES, ratios.length);
  const batches = Array.from({ length: count }, (_, batch) => {
    const [from, to] = [batch, batch + 1].map((edge) => Math.round((edge * ratios.length) / count));
    return Math.log(mean(ratios.slice(from, to).map(Math.exp)));
  });
  const ofBatches = studentT(count - 1) * Math.sqrt(varianceOfMean(batches));
  // On a busy node the jitter comes from waiting for a core, whose lasting effect is measured.
  if (queued > BUSY) return Math.hypot(ofBatches, BETWEEN_RUNS + queued * SHARED_CACHES);
  // Without CPU times, only the batches show a pause that hit a few steps.
  return Math.hypot(2 * jitter, Number.isNaN(queued) ? ofBatches : 0, BETWEEN_RUNS);
}

/** From the repeats, or else from the steps and CPU times. `seconds` is the time before, and `change` its change. */
export async function noiseOfRunTime(sides: readonly [Side, Side], seconds: number, change: number): Promise<Noise> {
  if (sum(sides.map(({ runs }) => runs.length)) > 2)
    return { seconds: noiseOf(sides, (measures) => measures.seconds), source: "the repeats" };
  const runs = sides.map((side) => side.runs[0]);
  const [before, after] = runs.map(queuedShare);
  const load = LOAD_MARGIN * Math.abs(Math.log((1 - before) / (1 - after)));
  const steps = noiseOfSteps(await paceRatios(runs), Math.max(before, after));
  const known = [steps, load].filter((part) => !Number.isNaN(part));
  const factor = known.length > 0 ? Math.hypot(...known, Number.isNaN(steps) ? BETWEEN_RUNS : 0) : Number.NaN;
  return {
    seconds: seconds * Math.abs(Math.expm1(change < 0 ? -factor : factor)),
    source: load > (steps || 0) ? "the time that the ranks waited for a core" : "the jitter of the steps",
  };
}
