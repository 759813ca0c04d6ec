import type { Run } from "../contracts/plugin.js";
import { formatRanks, formatSeconds } from "../format.js";
import { EXTENTS } from "../keys/run.js";

/** A rank whose events stop before this share of the run is left out, rather than nearly all of the run. */
const EARLY_SHARE = 0.3;

/**
 * The part of a run in which ranks can be compared. A rank whose file is cut short would seem to have less work than
 * the others, so this ends where the first such file does. It is the run itself if no file is damaged.
 */
export async function consistentPart(run: Run): Promise<Run> {
  if (!run.trace) return run;
  const { start, end, locations } = await run.get(EXTENTS);
  const { from = 0, to, steps, ranks = [...Array(run.definitions.ranks).keys()] } = run.selection;
  const stops = new Map<number, number>();
  for (const [location, { rank, kind }] of run.definitions.locations.entries()) {
    const { damage, end: stop } = locations[location];
    if (damage && kind === "thread") stops.set(rank, Math.min(stops.get(rank) ?? end, stop || start));
  }
  if (stops.size === 0) return run;

  const secondsOf = (rank: number): number => ((stops.get(rank) ?? end) - start) / run.ticksPerSecond;
  const whole = (end - start) / run.ticksPerSecond;
  const wanted = Math.min(to ?? whole, whole);
  // Steps have no place in time until they are found, so any rank that is cut is left out of them.
  const needed = steps ? whole : from + EARLY_SHARE * (wanted - from);
  const kept = ranks.filter((rank) => secondsOf(rank) >= needed);
  const until = kept.reduce((least, rank) => Math.min(least, secondsOf(rank)), wanted);
  if (kept.length === 0 || (kept.length === ranks.length && until === wanted)) return run;

  const left = ranks.filter((rank) => secondsOf(rank) < needed);
  const limits = [
    until < wanted ? `cover only the first ${formatSeconds(until)}` : "",
    left.length > 0 ? `leave out ${formatRanks(left)}` : "",
  ];
  run.warn({
    code: "consistent-part",
    message: `Causes, efficiencies and other figures that compare ranks ${limits.filter(Boolean).join(" and ")}.`,
    repair: true,
  });
  return run.narrow({ ...(left.length > 0 && { ranks: kept }), ...(until < wanted && { to: until }) });
}
