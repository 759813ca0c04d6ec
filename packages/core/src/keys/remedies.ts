import { key } from "../contracts/key.js";
import type { Remedy } from "../contracts/result.js";

/** The seconds by which a remedy shortens the run, or null if it cannot be replayed. Provided by @rankscope/ideal. */
export const REMEDY_GAIN = key<(remedy: Remedy) => Promise<number | null>>("remedy-gain");
