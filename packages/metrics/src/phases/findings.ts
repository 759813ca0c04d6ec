import {
  callPathNamer,
  type Finding,
  formatPercent,
  formatRanks,
  formatSeconds,
  PROFILE,
  plural,
  type Run,
} from "@rankscope/core";
import { formatList, regionNameAt, shortName, sourceOf, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { mean, mode } from "../statistics.js";
import { TIME_CLASSES } from "../time-classes.js";
import { meanSecondsOf, type Phase, STEP } from "./phase.js";
import type { Drift } from "./trend.js";

/** A smaller change from the first instance to the last is no drift. */
const MIN_GROWTH = 0.1;

type Culprit = Pick<Finding, "callPath" | "ranks" | "source"> & { readonly sentence?: string };

/**
 * The call path whose time in one instance grows most on some rank, from the instances `usual` to `slow`. Waiting in MPI
 * grows with the computation that causes it, so MPI is named only when no computation makes up half of `growth`.
 */
async function culpritOf(
  run: Run,
  { view }: Phase,
  usual: [number, number],
  slow: [number, number],
  growth: number,
): Promise<Culprit> {
  if (!view) return {};
  const tables = (await Promise.all([usual, slow].map(([from, to]) => view(from, to).get(PROFILE)))).map(
    ({ callPaths }) => callPaths,
  );
  const { timeClass, counted } = await timeBreakdown(run);
  const weights = [-1 / (usual[1] - usual[0] + 1), 1 / (slow[1] - slow[0] + 1)];
  const grown = (location: number): Map<number, number> => {
    const byNode = new Map<number, number>();
    for (const [side, { first, id, seconds }] of tables.entries()) {
      for (let row = first[location]; row < first[location + 1]; row++) {
        byNode.set(id[row], (byNode.get(id[row]) ?? 0) + weights[side] * (seconds?.exclusive[row] ?? 0));
      }
    }
    return byNode;
  };
  const threads = [...counted.keys()].filter((location) => counted[location] === 1);
  const [work, mpi] = [0, 1].map(() => ({ node: -1, seconds: 0 }));
  let mostComputed = 0;
  for (const location of threads) {
    let computed = 0;
    for (const [node, seconds] of grown(location)) {
      const best = TIME_CLASSES[timeClass[node]].isMpi ? mpi : work;
      if (best === work) computed += seconds;
      if (seconds > best.seconds) Object.assign(best, { node, seconds });
    }
    mostComputed = Math.max(mostComputed, computed);
  }
  const { node, seconds } = Math.max(work.seconds, mostComputed) >= growth / 2 ? work : mpi;
  if (seconds < growth / 2) return {};
  const hit = threads.filter((location) => (grown(location).get(node) ?? 0) >= seconds / 2);
  const ranks = [...new Set(hit.map((location) => run.definitions.locations[location].rank))];
  const region = run.definitions.regions[run.callTree.region[node]];
  const where = ranks.length === run.definitions.ranks ? "" : ` on ${formatRanks(ranks)}`;
  const name = region ? shortName(regionNameAt(run, node)) : "code outside the measured regions";
  return { sentence: `${name}${where}`, callPath: callPathNamer(run)(node), ranks, source: sourceOf(region) };
}

/** "by 80%", or "32-fold". */
export function growthText(growth: number): string {
  return growth < 2 ? `by ${formatPercent(Math.abs(growth))}` : `${Number((growth + 1).toPrecision(2))}-fold`;
}

export async function driftFinding(
  run: Run,
  phase: Phase,
  drift: Drift | null,
  leastSeconds: number,
): Promise<Finding[]> {
  if (!drift || !(drift.last >= drift.first * (1 + MIN_GROWTH))) return [];
  const { length } = phase.seconds;
  const seconds = ((drift.last - drift.first) / 2) * sum(phase.ranks);
  if (seconds < leastSeconds) return [];
  const third = Math.floor(length / 3);
  const growth = ((drift.last - drift.first) * (length - third)) / (length - 1);
  const { sentence, ...where } = await culpritOf(run, phase, [0, third - 1], [length - third, length - 1], growth);
  return [
    {
      id: "phase-drift",
      title:
        `${phase.name === STEP ? "The steps get slower: they grow" : `${shortName(phase.name)} gets slower: it grows`} ${growthText(drift.last / drift.first - 1)} ` +
        `over ${plural(length, phase.name === STEP ? "step" : "instance")}, ` +
        `from ${formatSeconds(drift.first)} to ${formatSeconds(drift.last)}.${sentence ? ` The growth is in ${sentence}.` : ""}`,
      advice:
        where.ranks && where.ranks.length < run.definitions.ranks
          ? "The load shifts as the run goes on, so rebalance it from time to time."
          : "Look for work or data that builds up. A longer run may be slower than this one suggests.",
      seconds,
      ...where,
    },
  ];
}

/** So many slow instances make a pattern, if this share of them recurs after one period. A long slow stretch is none. */
const [MIN_IN_PATTERN, PATTERN_SHARE] = [20, 0.8];
const MAX_PERIOD = 200;

/** Whether the slow instances form a pattern that repeats, as when two tasks with different periods cause them. */
function repeats(slow: readonly number[], excess: Float64Array): boolean {
  if (slow.length < MIN_IN_PATTERN || 2 * slow.length > excess.length) return false;
  for (let period = 2; period <= Math.min(MAX_PERIOD, excess.length / 4); period++) {
    const early = slow.filter((at) => at + period < excess.length);
    const again = early.filter((at) => excess[at + period] > 0 && !(excess[at + 1] > 0 && excess[at + 2] > 0));
    if (early.length >= MIN_IN_PATTERN && again.length >= PATTERN_SHARE * early.length) return true;
  }
  return false;
}

export async function slowFinding(
  run: Run,
  phase: Phase,
  excess: Float64Array,
  leastSeconds: number,
): Promise<Finding[]> {
  const slow = [...excess.keys()].filter((at) => excess[at] > 0);
  const seconds = sum(slow.map((at) => excess[at] * phase.ranks[at]));
  if (slow.length === 0 || seconds < leastSeconds) return [];
  const times = meanSecondsOf(phase);
  const worst = slow.reduce((best, at) => (excess[at] > excess[best] ? at : best));
  const usual = [worst - 1, worst + 1, worst - 2, worst + 2].find((at) => excess[at] === 0) ?? excess.indexOf(0);
  const { sentence, ...where } = await culpritOf(run, phase, [usual, usual], [worst, worst], excess[worst]);
  const numbers = slow.slice(0, 5).map((at) => String(phase.instances[at]));
  const period = mode(slow.slice(1).map((at, index) => phase.instances[at] - phase.instances[slow[index]]));
  const isPeriodic = period.count >= 2 && period.count >= 0.6 * (slow.length - 1) && Number(period.value) > 1;
  const list = formatList(slow.length > 5 ? [...numbers, `${slow.length - 5} more`] : numbers);
  const isStep = phase.name === STEP;
  const noun = isStep ? "Step" : "Instance";
  const startSeconds = phase.startSeconds?.[worst];
  return [
    {
      id: "slow-instances",
      title:
        `${noun}${slow.length === 1 ? "" : "s"} ${list}${isStep ? "" : ` of ${shortName(phase.name)}`} ${slow.length === 1 ? "is" : "are"} slow` +
        `${isPeriodic ? `, one in every ${period.value}` : ""}: ${formatSeconds(mean(slow.map((at) => times[at])))} where ` +
        `${formatSeconds(mean(slow.map((at) => times[at] - excess[at])))} is usual.` +
        (sentence
          ? ` ${slow.length === 1 ? "It" : `${noun} ${phase.instances[worst]}`} has its extra time in ${sentence}.`
          : ""),
      advice:
        isPeriodic || repeats(slow, excess)
          ? "Something recurs, such as output or regridding. Do it less often, or make it cheaper."
          : slow.length === 1 && worst === 0
            ? "A first instance often warms up caches and connections, which matters little in a longer run."
            : "See whether the same ones are slow in a second run. If not, the machine disturbed them.",
      seconds,
      ...where,
      instance:
        startSeconds === undefined ? undefined : { startSeconds, endSeconds: startSeconds + phase.maxSeconds[worst] },
    },
  ];
}
