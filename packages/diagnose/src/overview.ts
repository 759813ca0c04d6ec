import {
  formatCount,
  formatPercent,
  formatSeconds,
  PROFILE,
  plural,
  ROOT,
  type Run,
  SCOPE,
  type Table,
  table,
} from "@rankscope/core";
import { EXTENTS, formatList, functionAt, plainName, selectedSeconds } from "@rankscope/core/internal";
import { busiestOnOtherThreads } from "@rankscope/imbalance/internal";
import type { TimeBreakdown } from "@rankscope/metrics/internal";
import { type Account, secondsOf } from "./account/account.js";
import type { Basis } from "./account/basis.js";
import { itemsOf } from "./findings/loss.js";

/** A profile has no timeline, so its longest-lived location stands for the run. */
export async function runSeconds(run: Run): Promise<number | null> {
  if (run.trace) return selectedSeconds(run);
  const { id, seconds } = (await run.get(PROFILE)).callPaths;
  return seconds?.inclusive.reduce((most, time, row) => (id[row] === ROOT ? Math.max(most, time) : most), 0) ?? null;
}

/** The table `run`, and the sentence that says the same. */
export async function runOverview(
  run: Run,
  { mpiFraction }: TimeBreakdown,
): Promise<{ table: Table; verdict: string }> {
  const scope = await run.get(SCOPE);
  const isSelected = (location: number): boolean => scope.ranks[run.definitions.locations[location].rank] === 1;
  const extents = run.trace && (await run.get(EXTENTS)).locations;
  const row = {
    format: run.format,
    ranks: scope.rankCount,
    locations: run.definitions.locations.filter((_, location) => isSelected(location)).length,
    events: extents?.reduce((sum, { records }, location) => sum + (isSelected(location) ? records : 0), 0) ?? null,
    seconds: await runSeconds(run),
    mpiFraction,
  };
  const sizes = [
    run.format,
    row.locations > row.ranks ? plural(row.locations, "location") : "",
    row.events ? plural(row.events, "event") : "",
  ];
  const subject = `${plural(row.ranks, "rank")} (${sizes.filter(Boolean).join(", ")})`;
  const verb = scope.window ? "are shown for" : run.metadata["traced share"] ? "were traced for" : "ran for";
  const columns = {
    format: "text",
    ranks: "count",
    locations: "count",
    events: "count",
    seconds: "seconds",
    mpiFraction: { unit: "fraction", label: "In MPI" },
  } as const;
  return {
    table: table("run", "Run", columns, [row], { detail: true }),
    verdict:
      row.seconds === null ? `${subject}; no time was measured.` : `${subject} ${verb} ${formatSeconds(row.seconds)}.`,
  };
}

/** Start-up, the steady part and shutdown. The table is there only if the run has steps. */
export function phasesOverview(run: Run, { edges, loop, weight }: Basis): { table?: Table; verdict?: string } {
  if (!edges) return {};
  const [startUp, steps, shutdown] = [edges.from - edges.start, edges.to - edges.from, edges.end - edges.to].map(
    (ticks) => ticks / run.ticksPerSecond,
  );
  const middle = `${loop ? plural(loop.count, "step") : "the part between MPI_Init and MPI_Finalize"} ${formatSeconds(steps)}`;
  const hasEdges = startUp + shutdown > steps / 1000;
  const took = `Start-up took ${formatSeconds(startUp)}, ${middle} and shutdown ${formatSeconds(shutdown)}.`;
  if (!loop) return hasEdges ? { verdict: took } : {};
  const verdict = hasEdges ? took : `It made ${plural(loop.count, "step")}.`;
  const whole = startUp + steps + shutdown;
  const rows = [
    { part: "start-up", seconds: startUp, fraction: startUp / whole, productionSeconds: startUp },
    {
      part: "steady",
      steps: loop.count,
      seconds: steps,
      fraction: steps / whole,
      productionSeconds: steps * weight,
    },
    { part: "shutdown", seconds: shutdown, fraction: shutdown / whole, productionSeconds: shutdown },
  ];
  const { productionSteps } = run.settings;
  const production = productionSteps
    ? ` With ${formatCount(productionSteps)} steps like these, each marked by ${plainName(loop.name)}, it would take ${formatSeconds(whole + steps * (weight - 1))}.`
    : "";
  const columns = {
    part: "text",
    steps: "count",
    seconds: "seconds",
    fraction: { unit: "fraction", label: "Share" },
    productionSeconds: "seconds",
  } as const;
  return {
    table: table("parts", "Start-up, steps and shutdown", columns, rows, { detail: true }),
    verdict: verdict + production,
  };
}

/** How much of the steady part is useful, and for a run without findings where that time goes. */
export async function accountVerdict(
  run: Run,
  account: Account,
  isHealthy: boolean,
  ranks: readonly number[],
): Promise<string> {
  const useful = account.in("steady", "useful");
  const total = secondsOf(account.in("steady"));
  const share = `${formatPercent(secondsOf(useful) / total)} of ${account.basis.name} is useful work`;
  if (!isHealthy) return `${share}.`;
  const top = itemsOf(run, useful).filter(({ seconds }, at) => at < 3 && seconds >= total / 20);
  const list = formatList(
    top.map(({ callPath, seconds }) => `${functionAt(run, callPath, true)} with ${formatPercent(seconds / total)}`),
  );
  const other = await busiestOnOtherThreads(run, ranks);
  const isParallel = run.definitions.regions.some(({ paradigm }) => ["mpi", "openmp", "device"].includes(paradigm));
  return [
    isParallel ? `The run is healthy: ${share}.` : "No MPI calls were recorded, so no waiting can be seen.",
    list && `Most of the time goes into ${list}.`,
    other &&
      other.seconds >= total / 20 &&
      `Other threads spend ${formatSeconds(other.seconds)} in ${functionAt(run, other.callPath, true)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
