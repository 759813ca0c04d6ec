import {
  EXTENTS,
  formatCount,
  formatPercent,
  formatSeconds,
  PROFILE,
  plural,
  ROOT,
  type Run,
  SCOPE,
  STEPS,
  selectedSeconds,
  shortName,
  steadyPart,
  type Table,
  table,
} from "@rankscope/core";
import type { TimeBreakdown } from "@rankscope/metrics/internal";

/** A profile has no timeline, so its longest-lived location stands for the run. */
async function profileSeconds(run: Run): Promise<number | null> {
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
    seconds: run.trace ? await selectedSeconds(run) : await profileSeconds(run),
    mpiFraction,
  };
  const sizes = [
    run.format,
    row.locations > row.ranks ? plural(row.locations, "location") : "",
    row.events ? plural(row.events, "event") : "",
  ];
  const subject = `${plural(row.ranks, "rank")} (${sizes.filter(Boolean).join(", ")})`;
  const share = mpiFraction === null ? "" : `, ${formatPercent(mpiFraction)} of it in MPI`;
  const verb = scope.window ? "are shown for" : "ran for";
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
      row.seconds === null
        ? `${subject}; no time was measured.`
        : `${subject} ${verb} ${formatSeconds(row.seconds)}${share}.`,
  };
}

/** Start-up, steady steps and shutdown, where the run has a loop. A step begins when its last rank begins it. */
export async function partsOverview(run: Run): Promise<{ table: Table; verdict: string } | undefined> {
  const steady = await steadyPart(run);
  const loop = steady && (await run.get(STEPS));
  if (!loop || (await run.get(SCOPE)).window) return undefined;
  const { start, end } = await run.get(EXTENTS);
  const latest = (step: number): number =>
    Math.min(
      end,
      loop.boundaries.reduce((time, times) => Math.max(time, times?.[step] ?? time), start),
    );
  const [startUp, steps, shutdown] = [latest(0) - start, latest(loop.count) - latest(0), end - latest(loop.count)].map(
    (ticks) => ticks / run.ticksPerSecond,
  );
  const whole = startUp + steps + shutdown;
  const rows = [
    { part: "start-up", seconds: startUp, fraction: startUp / whole, productionSeconds: startUp },
    {
      part: "steady",
      steps: loop.count,
      seconds: steps,
      fraction: steps / whole,
      productionSeconds: steps * steady.weight,
    },
    { part: "shutdown", seconds: shutdown, fraction: shutdown / whole, productionSeconds: shutdown },
  ];
  const { productionSteps } = run.settings;
  const production = productionSteps
    ? ` With ${formatCount(productionSteps)} steps like these, each marked by ${shortName(loop.name)}, it would take ${formatSeconds(whole + steps * (steady.weight - 1))}.`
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
    verdict: `Start-up took ${formatSeconds(startUp)}, ${plural(loop.count, "step")} ${formatSeconds(steps)} and shutdown ${formatSeconds(shutdown)}.${production}`,
  };
}
