import { PROFILE, type Run } from "@rankscope/core";
import { streamWorkOf, sum } from "@rankscope/core/internal";
import { spread, timeBreakdown } from "../breakdown.js";
import { TimeClass } from "../time-classes.js";

type Spread = ReturnType<typeof spread>;

export interface DeviceBalance {
  /** The kernels and copies that some rank runs longer than the mean. */
  readonly kernels: readonly (Spread & { region: string; imbalanceSeconds: number; imbalance: number })[];
  /** Of their sums. Set if the hosts wait for their devices more than they compute, and so all look equally busy. */
  readonly totals?: Spread & { readonly loadBalance: number };
}

/** How evenly the ranks' devices are loaded. Communication kernels are left out, since they last until the last rank comes. */
export async function deviceBalanceOf(run: Run): Promise<DeviceBalance | undefined> {
  const { locations, regions } = run.definitions;
  if (!locations.some(({ kind }) => kind === "device")) return undefined;
  const [{ regions: rows }, { ranks, classes }] = await Promise.all([run.get(PROFILE), timeBreakdown(run)]);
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
  return {
    kernels: kernels.filter(({ imbalanceSeconds }) => imbalanceSeconds > 0),
    totals: setsPace ? { ...totals, loadBalance: totals.meanSeconds / totals.maxSeconds } : undefined,
  };
}
