import type { DelayCost } from "@rankscope/core";
import { COMMUNICATION, type Run, SCOPE } from "@rankscope/core";
import { SEGMENTS } from "@rankscope/core/internal";
import { PairTable } from "@rankscope/engine";
import { PAYERS, Payer } from "../pattern-traits.js";
import { WAITING } from "../waits/keys.js";
import { DeviceTimes } from "./delay/device-times.js";
import { chargeDeviceWaits, withKernels } from "./delay/devices.js";
import { type Charges, sweep } from "./delay/sweep.js";
import type { Groups } from "./groups.js";
import { PERIODS, type Periods, periodAt, periodsOf } from "./periods.js";

export { Payer } from "../pattern-traits.js";
export type { HeldUp } from "./delay/sweep.js";

/** A charge is filed at payer × PERIODS + period. */
export const FILINGS = PAYERS * PERIODS;

export interface FiledCharges extends Charges {
  readonly periods: Periods;
}

export async function findDelayCosts(run: Run, groups: Groups): Promise<FiledCharges> {
  const [communication, segments, waiting, scope, periods] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(WAITING),
    run.get(SCOPE),
    periodsOf(run),
  ]);
  const { waits, times, streams } = waiting;
  const { store } = run.host;
  const sources = { communication, tree: run.callTree, segments, waits, times, scope };
  if (!streams) return { ...(await sweep(sources, groups, periods, run.host)), periods };

  const devices = new DeviceTimes(communication, segments, streams, run.callTree);
  const onHosts = withKernels(sources, waiting, devices, store);
  const charges = await sweep({ ...sources, segments: onHosts }, groups, periods, run.host);
  onHosts.release();
  const { groupOfRank } = groups;
  const of = (rank: number, lateRank: number, time: number): number =>
    (groupOfRank[rank] === groupOfRank[lateRank] ? Payer.Ranks : Payer.OtherGroup) * PERIODS +
    periodAt(periods, lateRank, time);
  chargeDeviceWaits(sources, devices, { count: FILINGS, of }, charges);
  return { ...charges, periods };
}

export function delayCostsOf({ definitions, ticksPerSecond }: Run, { charges }: Charges): DelayCost[] {
  const byRank = new PairTable(2);
  for (let row = 0; row < charges.length; row++) {
    const at = byRank.at(charges.first[row], definitions.locations[Math.floor(charges.second[row] / FILINGS)].rank);
    byRank.sums[at] += charges.sums[2 * row];
    byRank.sums[at + 1] += charges.sums[2 * row + 1];
  }
  const total = (cost: DelayCost): number => cost.directSeconds + cost.indirectSeconds;
  return Array.from({ length: byRank.length }, (_, row) => ({
    callPath: byRank.first[row],
    rank: byRank.second[row],
    directSeconds: byRank.sums[2 * row] / ticksPerSecond,
    indirectSeconds: byRank.sums[2 * row + 1] / ticksPerSecond,
  }))
    .filter((cost) => total(cost) > 0)
    .sort((a, b) => total(b) - total(a) || a.callPath - b.callPath || a.rank - b.rank);
}
