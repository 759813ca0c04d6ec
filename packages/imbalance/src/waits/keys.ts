import { key, type WaitStates } from "@rankscope/core";
import type { InstanceTimes } from "@rankscope/engine";
import type { WaitTotals } from "./totals.js";

export interface Waiting {
  readonly waits: WaitStates;
  readonly times: InstanceTimes;
  /** By call path: the ticks in calls whose waiting cannot be told. */
  readonly blindTicks: Float64Array;
}

export const WAITING = key<Waiting>("imbalance/waiting");
export const WAIT_TOTALS = key<WaitTotals>("imbalance/wait-totals");
