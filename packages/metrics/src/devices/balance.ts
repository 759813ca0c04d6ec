import { type Finding, formatPercent, formatRanks, formatSeconds, PROFILE, type Run } from "@rankscope/core";
import { minShareOf, shortName, streamWorkOf, sum } from "@rankscope/core/internal";
import { spread, timeBreakdown } from "../breakdown.js";
import { TimeClass } from "../time-classes.js";
import { hasStreams } from "./keys.js";

type Spread = ReturnType<typeof spread>;

export interface DeviceBalance {
  /** The kernels and copies that some rank runs longer than the mean. */
  readonly kernels: readonly (Spread & { region: string; imbalanceSeconds: number; imbalance: number })[];
  /** Of their sums. Set if the hosts wait for their devices more than they compute, and so all look equally busy. */
  readonly totals?: Spread & { readonly loadBalance: number };
  readonly findings: readonly Finding[];
}

/** How evenly the ranks' devices are loaded. Communication kernels are left out, since they last until the last rank comes. */
export async function deviceBalanceOf(run: Run): Promise<DeviceBalance | undefined> {
  const { locations, regions } = run.definitions;
  if (!hasStreams(run)) return undefined;
  const [{ regions: rows }, { ranks, classes, seconds }] = await Promise.all([run.get(PROFILE), timeBreakdown(run)]);
  const isWork = regions.map(streamWorkOf).map((work) => work === "kernel" || work === "copy");
  const all = new Float64Array(run.definitions.ranks);
  const byRegion = new Map<number, Float64Array>();
  for (const [location, { rank, kind }] of locations.entries()) {
    for (let row = rows.first[location]; kind === "device" && row < rows.first[location + 1]; row++) {
      if (!isWork[rows.id[row]]) continue;
      const own = byRegion.get(rows.id[row]) ?? new Float64Array(all.length);
      byRegion.set(rows.id[row], own);
      own[rank] += rows.seconds?.exclusive[row] ?? 0;
      all[rank] += rows.seconds?.exclusive[row] ?? 0;
    }
  }
  const kernels = [...byRegion].map(([region, byRank]) => {
    const cells = spread(byRank, ranks);
    const [imbalanceSeconds, imbalance] = [cells.maxSeconds - cells.meanSeconds, cells.maxSeconds / cells.meanSeconds];
    return { ...cells, region: regions[region].name, imbalanceSeconds, imbalance };
  });
  const totals = spread(all, ranks);
  const setsPace = sum(all) > 0 && classes[TimeClass.deviceWait].seconds > classes[TimeClass.computation].seconds;
  const loadBalance = totals.meanSeconds / totals.maxSeconds;
  const [worst] = kernels
    .filter(({ maxRank }) => maxRank === totals.maxRank)
    .sort((a, b) => b.imbalanceSeconds - a.imbalanceSeconds);
  const waited = worst ? Math.min(worst.imbalanceSeconds, totals.maxSeconds - totals.meanSeconds) * ranks.length : 0;
  const findings: Finding[] = [];
  if (setsPace && waited > 0 && waited >= minShareOf(run) * seconds) {
    const name = shortName(worst.region);
    findings.push({
      id: "likely-imbalance",
      title:
        `About ${formatPercent(Math.min(1, waited / seconds))} of the run is likely spent waiting for the device of ${formatRanks([worst.maxRank])}: ` +
        `${name} takes ${formatSeconds(worst.maxSeconds)} there, and ${formatSeconds(worst.meanSeconds)} on average. Load balance is ${formatPercent(loadBalance)}.`,
      advice: `Spread the work of ${name} more evenly.${run.trace ? ' "rankscope causes" proves the cause.' : ""}`,
      seconds: waited,
      callPath: [worst.region],
      ranks: [worst.maxRank],
    });
  }
  return {
    kernels: kernels.filter(({ imbalanceSeconds }) => imbalanceSeconds > 0),
    totals: setsPace ? { ...totals, loadBalance } : undefined,
    findings,
  };
}
