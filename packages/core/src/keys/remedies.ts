import { key } from "../contracts/key.js";
import type { Remedy } from "../contracts/result.js";

/**
 * The seconds that a remedy saves in the selected time, or null if it cannot be replayed. `part` is where its finding
 * lies, in a run that has steps. Provided by @rankscope/ideal.
 */
export const REMEDY_GAIN =
  key<(remedy: Remedy, part?: "start-up" | "steady" | "shutdown") => Promise<number | null>>("remedy-gain");
