import {
  callPathNamer,
  type Finding,
  formatPercent,
  formatRanks,
  formatSeconds,
  type Outcome,
  PROFILE,
  plural,
  ROOT,
  type Run,
  table,
} from "@rankscope/core";
import { formatList, minShareOf, OUTSIDE, plainName, programsOf, sourceOf, sum } from "@rankscope/core/internal";
import { SPREAD_COLUMNS, spread, type TimeBreakdown, timeBreakdown } from "../breakdown.js";
import { deviceBalanceOf } from "../devices/balance.js";
import { TIME_CLASSES, TimeClass } from "../time-classes.js";
import { callPathTotals } from "./call-paths.js";
import { totalsByOwner } from "./top.js";
import { cellsOf, largestFirst } from "./totals.js";

/** Every parallel program communicates; below this share of the run, that alone is no finding. */
const NOTABLE_MPI_SHARE = 0.05;
/** How many of the most uneven regions are looked at, and how many of them one finding names. */
const [MAX_REGIONS, MAX_NAMED] = [20, 3];
const PROOF = 'A trace would prove the cause: record one with "rankscope record -- mpirun …".';

const isOutsideMpi = (timeClass: number): boolean => !TIME_CLASSES[timeClass].isMpi;
const isCommunication = (timeClass: number): boolean =>
  TIME_CLASSES[timeClass].isMpi && timeClass !== TimeClass.initFinalize;

function byRankOf({ classes }: TimeBreakdown, accepts: (timeClass: number) => boolean): Float64Array {
  const kept = classes.filter((_, timeClass) => accepts(timeClass));
  return classes[0].byRank.map((_, rank) => kept.reduce((seconds, { byRank }) => seconds + byRank[rank], 0));
}

/** The first of the ranks that spend longest outside MPI. */
export function busiestRank(breakdown: TimeBreakdown): number {
  return spread(byRankOf(breakdown, isOutsideMpi), breakdown.ranks).maxRank;
}

/** POP's load balance: the mean over the greatest of the ranks' time outside MPI. */
export function loadBalanceOf(breakdown: TimeBreakdown): number | null {
  const { meanSeconds, maxSeconds } = spread(byRankOf(breakdown, isOutsideMpi), breakdown.ranks);
  return maxSeconds > 0 ? meanSeconds / maxSeconds : null;
}

/** A region's exclusive time on each rank, and its heaviest call path. Without a region, the time in none. */
async function locate(run: Run, region: number | undefined): Promise<{ byRank: Float64Array; callPath: number }> {
  const [{ callPaths }, { counted }, { keys, exclusive }] = await Promise.all([
    run.get(PROFILE),
    timeBreakdown(run),
    callPathTotals(run),
  ]);
  const isIt = (node: number): boolean => run.callTree.region[node] === (region ?? -1);
  const byRank = new Float64Array(run.definitions.ranks);
  for (const [location, { rank }] of run.definitions.locations.entries()) {
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1] && counted[location]; row++) {
      if (isIt(callPaths.id[row])) byRank[rank] += callPaths.seconds?.exclusive[row] ?? 0;
    }
  }
  return { byRank, callPath: keys.filter(isIt).sort((a, b) => exclusive[b] - exclusive[a])[0] ?? ROOT };
}

/**
 * Regions in which one rank spends more than the mean while it spends less than the mean in MPI. The others
 * presumably wait for it, but by no more than either difference.
 */
async function imbalanceFindings(run: Run, runSeconds: number): Promise<Finding[]> {
  const [breakdown, totals] = await Promise.all([timeBreakdown(run), totalsByOwner(run, isOutsideMpi)]);
  const { ranks } = breakdown;
  const inMpi = byRankOf(breakdown, (timeClass) => !isOutsideMpi(timeClass));
  const { meanSeconds: meanMpi, minSeconds: leastMpi } = spread(inMpi, ranks);
  const excess = totals.max.map((max, key) => max - totals.exclusive[key] / ranks.length);
  const balance = formatPercent(loadBalanceOf(breakdown) ?? 1);
  const suspects: { keys: number[]; byRank: Float64Array; heavy: number[]; callPath: number; waited: number }[] = [];
  const heavyIn = (byRank: Float64Array): number[] => {
    const { meanSeconds, maxSeconds } = spread(byRank, ranks);
    return ranks.filter((rank) => byRank[rank] >= (meanSeconds + maxSeconds) / 2);
  };
  let explained = 0;
  for (const key of largestFirst(totals, excess).slice(0, MAX_REGIONS)) {
    const slowest = totals.maxRank[key];
    // Regions in which the same ranks are slow are one imbalance.
    const known = suspects.find(({ heavy }) => heavy.includes(slowest));
    const room = Math.min(meanMpi - inMpi[slowest] - (known?.waited ?? 0), meanMpi - leastMpi - explained);
    const waited = Math.min(excess[key], room);
    if (!(waited * ranks.length > (minShareOf(run) * runSeconds) / MAX_REGIONS)) continue;
    explained += waited;
    const { byRank, callPath } = await locate(run, run.definitions.regions.at(key) && key);
    if (known) {
      known.keys.push(key);
      known.byRank = known.byRank.map((seconds, rank) => seconds + byRank[rank]);
      known.waited += waited;
    } else suspects.push({ keys: [key], byRank, heavy: heavyIn(byRank), callPath, waited });
  }
  const nameOf = (key: number): string => {
    const name = run.definitions.regions.at(key)?.name;
    return name && name !== ".TAU application" ? plainName(name) : "code outside the measured regions";
  };
  return suspects
    .filter(({ waited }) => waited * ranks.length >= minShareOf(run) * runSeconds)
    .map(({ keys, byRank, callPath, waited }) => {
      const [seconds, heavy] = [waited * ranks.length, heavyIn(byRank)];
      const { meanSeconds, maxSeconds } = spread(byRank, ranks);
      const more = keys.length > MAX_NAMED ? [plural(keys.length - MAX_NAMED, "more function")] : [];
      const names = formatList([...keys.slice(0, MAX_NAMED).map(nameOf), ...more]);
      return {
        id: "likely-imbalance",
        title:
          `About ${formatPercent(seconds / runSeconds)} of the time after start-up is likely spent waiting for ${formatRanks(heavy)}: ${names} ` +
          `${keys.length > 1 ? "take" : "takes"} up to ${formatSeconds(maxSeconds)} there, and ${formatSeconds(meanSeconds)} on average. Load balance is ${balance}.`,
        advice: `Spread the work of ${keys.length > 1 ? "these functions" : names} more evenly. ${run.trace ? '"rankscope causes" proves the cause.' : PROOF}`,
        seconds,
        callPath: callPathNamer(run)(callPath),
        ranks: heavy,
        remedy: {
          kind: "balance",
          callPath: callPathNamer(run)(callPath),
          functions: keys.map((key) => run.definitions.regions.at(key)?.name ?? OUTSIDE),
        },
        source: sourceOf(run.definitions.regions.at(keys[0])),
      };
    });
}

/** The time in MPI that no imbalance accounts for. */
async function mpiShareFindings(run: Run, runSeconds: number, explained: number): Promise<Finding[]> {
  const totals = await totalsByOwner(run, isCommunication);
  const total = sum(totals.exclusive);
  const seconds = total - explained;
  if (!(seconds >= Math.max(NOTABLE_MPI_SHARE, minShareOf(run)) * runSeconds)) return [];
  const [top] = largestFirst(totals, totals.exclusive);
  const share = (part: number): string => formatPercent(part / runSeconds);
  const { callPath } = await locate(run, top);
  return [
    {
      id: "mpi-share",
      title:
        `${share(total)} of the time after start-up is spent in MPI, ${share(totals.exclusive[top])} in ${run.definitions.regions[top].name}. ` +
        (explained > 0
          ? `Uneven totals of work leave ${share(seconds)} unexplained.`
          : "No one region's imbalance explains it."),
      advice: `Totals cannot tell waiting from moving data. ${run.trace ? '"rankscope waits" does.' : PROOF}`,
      seconds,
      callPath: callPathNamer(run)(callPath),
    },
  ];
}

/** What totals alone say about waiting. Ranks of different programs are not held against each other. */
export async function balanceFindings(run: Run): Promise<Finding[]> {
  const { classes, ranks, seconds: whole } = await timeBreakdown(run);
  const seconds = whole - classes[TimeClass.initFinalize].seconds;
  if (!(seconds > 0)) return [];
  const selected = new Set(ranks);
  const groups = (await programsOf(run)).map((program) => program.ranks.filter((rank) => selected.has(rank)));
  const views =
    groups.length > 1
      ? groups.filter(({ length }) => length > 1).map((members) => run.narrow({ ranks: members }))
      : [run];
  const imbalances = (await Promise.all(views.map((view) => imbalanceFindings(view, seconds)))).flat();
  const explained = sum(imbalances.map((finding) => finding.seconds ?? 0));
  return [...imbalances, ...(await mpiShareFindings(run, seconds, explained))];
}

export async function balanceOf(run: Run): Promise<Outcome> {
  const onDevices = await deviceBalanceOf(run);
  const [breakdown, totals] = await Promise.all([timeBreakdown(run), totalsByOwner(run, isOutsideMpi)]);
  const { ranks, mpiFraction } = breakdown;
  const excess = totals.max.map((max, key) => max - totals.exclusive[key] / ranks.length);
  const ofHosts = largestFirst(totals, excess)
    .filter((key) => excess[key] > 0)
    .map((key) => {
      const cells = cellsOf(totals, key, run.definitions.regions[key]);
      return {
        ...cells,
        region: run.definitions.regions[key]?.name ?? OUTSIDE,
        imbalanceSeconds: excess[key],
        imbalance: cells.meanSeconds > 0 ? cells.maxSeconds / cells.meanSeconds : null,
      };
    });
  const rows = [...ofHosts, ...(onDevices?.kernels ?? [])].sort((a, b) => b.imbalanceSeconds - a.imbalanceSeconds);
  const isJudged = mpiFraction !== null && ranks.length > 1;
  return {
    tables: [
      table(
        "balance",
        "Load balance",
        {
          mpiFraction: { unit: "fraction", label: "MPI share" },
          loadBalance: "fraction",
          ...SPREAD_COLUMNS,
          maxRank: { unit: "rank", label: "Max on" },
        },
        [
          {
            mpiFraction,
            ...(mpiFraction !== null && {
              loadBalance: loadBalanceOf(breakdown),
              ...spread(byRankOf(breakdown, isOutsideMpi), ranks),
              ...onDevices?.totals,
            }),
          },
        ],
        {
          detail: !isJudged,
          note: `Of the time ${onDevices?.totals ? "in kernels and copies, since the hosts mostly wait for those" : "outside MPI"}.${run.trace ? "" : " Totals only suggest who waits for whom; a trace would prove the cause."}`,
        },
      ),
      table(
        "imbalance",
        "Likely imbalanced regions",
        {
          region: "text",
          imbalanceSeconds: { unit: "seconds", label: "Max - mean" },
          imbalance: { unit: "ratio", label: "Max / mean" },
          ...SPREAD_COLUMNS,
          minSeconds: { ...SPREAD_COLUMNS.minSeconds, detail: true },
          maxRank: { unit: "rank", label: "Max on" },
        },
        rows,
        { topRows: 3, detail: !isJudged },
      ),
    ],
    findings: mpiFraction === null ? undefined : [...(onDevices?.findings ?? []), ...(await balanceFindings(run))],
  };
}
