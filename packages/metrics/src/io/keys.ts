import { key } from "@rankscope/core";
import type { Transfers } from "./transfers.js";

export const TRANSFERS = key<Transfers>("transfers");
