import { key, type WaitStates } from "@rankscope/core";

import type { DelayCosts } from "./causes/delay.js";
import type { Groups } from "./causes/groups.js";
import type { SyncPoints } from "./causes/sync-points.js";
import type { InstanceTimes } from "./waits/instances.js";
import type { WaitTotals } from "./waits/totals.js";

// Derived data that only this package uses.

export interface Waiting {
  readonly waits: WaitStates;
  readonly times: InstanceTimes;
  /** By call path: the ticks in calls whose waiting cannot be told. */
  readonly blindTicks: Float64Array;
}

export const WAITING = key<Waiting>("imbalance/waiting");
export const WAIT_TOTALS = key<WaitTotals>("imbalance/wait-totals");
export const SYNC_POINTS = key<SyncPoints>("imbalance/sync-points");
export const GROUPS = key<Groups>("imbalance/groups");
export const DELAY_COSTS = key<DelayCosts>("imbalance/delay-costs");
