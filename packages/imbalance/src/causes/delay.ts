import { COMMUNICATION, type Run, SCOPE, SEGMENTS } from "@rankscope/core";
import { WAITING } from "../waits/keys.js";
import { DeviceTimes } from "./delay/device-times.js";
import { chargeDeviceWaits, withKernels } from "./delay/devices.js";
import { type Charges, sweep } from "./delay/sweep.js";
import type { Groups } from "./groups.js";
import { PERIODS, type Periods, periodsOf } from "./periods.js";

export type { HeldUp } from "./delay/sweep.js";

/** Who pays for a delay. */
export enum Payer {
  Ranks = 0,
  /** Ranks that run another program. */
  OtherGroup = 1,
  Threads = 2,
  /** Threads that stand still because their rank waits. That is no problem of its own. */
  Bystanders = 3,
}

/** A charge is filed at payer × PERIODS + period. */
export const FILINGS = 4 * PERIODS;

export interface DelayCosts extends Charges {
  readonly periods: Periods;
}

export async function findDelayCosts(run: Run, groups: Groups): Promise<DelayCosts> {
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
  if (!streams) return { ...(await sweep(sources, groups, periods, store)), periods };

  const devices = new DeviceTimes(communication, segments, streams, run.callTree);
  const onHosts = withKernels(sources, waiting, devices, store);
  const charges = await sweep({ ...sources, segments: onHosts }, groups, periods, store);
  onHosts.release();
  const { groupOfRank } = groups;
  const of = (rank: number, lateRank: number, time: number): number =>
    (groupOfRank[rank] === groupOfRank[lateRank] ? Payer.Ranks : Payer.OtherGroup) * PERIODS +
    periods.of(lateRank, time);
  chargeDeviceWaits(sources, devices, { count: FILINGS, of }, charges);
  return { ...charges, periods };
}
