import { type Finding, formatPercent, formatRanks, formatSeconds, PATTERNS, type Run } from "@rankscope/core";
import { capitalised, crowdingOf, sum } from "@rankscope/core/internal";
import { IS_THREAD, type Suspect, WAIT_TOTALS } from "@rankscope/imbalance/internal";
import type { TimeBreakdown } from "@rankscope/metrics/internal";

/** The share of all ranks' time without a core that is a finding, and the share of one rank's that spoils the run. */
const [NOTABLE, GRAVE] = [0.05, 0.2];

/** Waiting of at most this share of the time without a core may be no more than where that time happened to fall. */
const DWARFED = 0.2;

/** Their order is the program's own, however slowly the ranks run. */
export const CHAINS = ["serialization", "pipeline-fill"];

const BIND =
  "Give each thread a core of its own: mpirun --map-by slot:PE=THREADS --bind-to core, or srun --cpus-per-task THREADS --cpu-bind=cores. Then record again.";
const MOVE =
  "Other processes had their cores. Record again on nodes of your own (sbatch --exclusive), with each rank bound to a core.";

/** Whether ranks were ready to run but had no core, and what follows from that. */
export interface Starvation {
  /** Summed over the selected ranks. */
  readonly seconds: number;
  readonly finding?: Finding;
  /** The times of this run say little about the program. */
  readonly isGrave: boolean;
  explains(suspect: Suspect): boolean;
}

/** By rank, over the whole run: the seconds in which it had nothing to do anyway. */
async function idleSeconds(run: Run, { classes }: TimeBreakdown): Promise<(rank: number) => number> {
  if (!run.trace) return (rank) => sum(classes.filter(({ isMpi }) => isMpi).map(({ byRank }) => byRank[rank]));
  const { byRank } = await run.whole.get(WAIT_TOTALS);
  return (rank) =>
    sum(
      PATTERNS.map((name, pattern) =>
        IS_THREAD[pattern] || name === "wait-at-finalize" ? 0 : byRank[rank * PATTERNS.length + pattern],
      ),
    ) / run.ticksPerSecond;
}

export async function starvationOf(run: Run, breakdown: TimeBreakdown): Promise<Starvation> {
  const { mainQueuedSeconds = [], mainWallSeconds = [], mainCpuSeconds = [] } = run.definitions.rankProperties ?? {};
  const crowding = crowdingOf(run);
  const measured = breakdown.ranks.filter(
    (rank) => Number(mainQueuedSeconds[rank]) >= 0 && Number(mainWallSeconds[rank]) > 0,
  );
  const unmeasured = crowding && {
    id: "starved-ranks",
    title: `${crowding.sentence} They take turns whenever they compute at the same time.`,
    advice: BIND,
    seconds: null,
    ranks: crowding.ranks,
  };
  if (measured.length === 0) {
    // Taking turns can stretch a rank by the number of threads on its core, so only a larger imbalance is the program's.
    const explains = ({ isDiffuse, slowdown = 1, finding }: Suspect): boolean =>
      crowding !== undefined &&
      !CHAINS.includes(finding.id) &&
      (isDiffuse === true || slowdown < crowding.threadsPerCore ** 0.5);
    return { seconds: 0, finding: unmeasured, isGrave: crowding !== undefined, explains };
  }

  // A rank that waits for others gives up its core at no cost, so only what its waiting cannot hold counts.
  const idle = await idleSeconds(run, breakdown);
  const lost = new Map(measured.map((rank) => [rank, Math.max(0, Number(mainQueuedSeconds[rank]) - idle(rank))]));
  const shareOf = (rank: number): number => Math.min(1, (lost.get(rank) ?? 0) / Number(mainWallSeconds[rank]));
  const wall = sum(measured.map((rank) => Number(mainWallSeconds[rank])));
  const selected = Math.min(1, breakdown.seconds / wall);
  const seconds = sum([...lost.values()]) * selected;
  const worst = measured.reduce((a, b) => (shareOf(b) > shareOf(a) ? b : a));
  const isGrave = shareOf(worst) >= GRAVE;
  const isNotable = isGrave || seconds >= NOTABLE * wall * selected;
  const explains = ({ isDiffuse, finding }: Suspect): boolean => {
    // Each moment without a core makes the other ranks wait, so even a little of it looks like an imbalance that moves.
    const isNoise = isDiffuse === true && finding.id === "load-imbalance" && (finding.seconds ?? 0) <= 2 * seconds;
    if (isNotable && isNoise) return true;
    const late = finding.ranks ?? [];
    const excess = sum(late.map((rank) => lost.get(rank) ?? 0)) / late.length - seconds / selected / measured.length;
    const isDwarfed = !CHAINS.includes(finding.id) && (finding.seconds ?? Number.NaN) <= DWARFED * seconds;
    return (
      isGrave && (isDiffuse === true || isDwarfed || excess * selected * measured.length >= (finding.seconds ?? 0) / 2)
    );
  };
  if (!isNotable) return { seconds, finding: unmeasured, isGrave, explains };

  const ranks = measured.filter((rank) => shareOf(rank) >= shareOf(worst) / 2);
  const queued = Number(mainQueuedSeconds[worst]) / Number(mainWallSeconds[worst]);
  const finding = {
    id: "starved-ranks",
    title:
      `${capitalised(formatRanks(ranks))} ${ranks.length === 1 ? "was" : "were"} ready to run but had no core, for ${ranks.length === 1 ? "" : "up to "}${formatPercent(Math.min(1, queued))} of the time between MPI_Init and MPI_Finalize.` +
      (crowding ? ` ${crowding.sentence}` : ""),
    advice: crowding ? BIND : MOVE,
    seconds,
    ranks,
    evidence: [
      `Rank ${worst} got ${formatSeconds(Number(mainCpuSeconds[worst]))} of CPU time in ${formatSeconds(Number(mainWallSeconds[worst]))}.`,
    ],
  };
  return { seconds, finding, isGrave, explains };
}
