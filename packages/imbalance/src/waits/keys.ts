import { key, type WaitStates } from "@rankscope/core";
import type { InstanceTimes } from "@rankscope/engine";
import type { Streams } from "./streams.js";
import type { WaitTotals } from "./totals.js";

export interface Waiting {
  readonly waits: WaitStates;
  /** As `waits`, and also those between a rank's host and its streams, and those that other work hides. */
  readonly stalls: WaitStates;
  readonly streams?: Streams;
  readonly times: InstanceTimes;
  /** By call path: the ticks in calls whose waiting cannot be told. */
  readonly blindTicks: Float64Array;
}

export const WAITING = key<Waiting>("imbalance/waiting");
export const WAIT_TOTALS = key<WaitTotals>("imbalance/wait-totals");
