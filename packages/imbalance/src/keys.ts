import { key } from "@rankscope/core";
import type { DelayCosts } from "./causes/delay.js";
import type { Groups } from "./causes/groups.js";
import type { SyncPoints } from "./causes/sync-points.js";

// Derived data that only this package uses.

export const SYNC_POINTS = key<SyncPoints>("imbalance/sync-points");
export const GROUPS = key<Groups>("imbalance/groups");
export const DELAY_COSTS = key<DelayCosts>("imbalance/delay-costs");
