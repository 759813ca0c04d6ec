import { key } from "@rankscope/core";
import type { FiledCharges } from "./causes/delay.js";
import type { Groups } from "./causes/groups.js";

// Derived data that only this package uses.

export const GROUPS = key<Groups>("imbalance/groups");
export const CHARGES = key<FiledCharges>("imbalance/charges");
