import { COMMUNICATION, type Run, SCOPE, SEGMENTS } from "@rankscope/core";
import { WAITING } from "../waits/keys.js";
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
  const [communication, segments, { waits, times }, scope, periods] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(WAITING),
    run.get(SCOPE),
    periodsOf(run),
  ]);
  const sources = { communication, tree: run.callTree, segments, waits, times, scope };
  return { ...(await sweep(sources, groups, periods, run.host.store)), periods };
}
