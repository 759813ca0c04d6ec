import { key } from "@rankscope/core";
import type { DelayCosts } from "./causes/delay.js";
import type { Groups } from "./causes/groups.js";

// Derived data that only this package uses.

export const GROUPS = key<Groups>("imbalance/groups");
export const DELAY_COSTS = key<DelayCosts>("imbalance/delay-costs");
