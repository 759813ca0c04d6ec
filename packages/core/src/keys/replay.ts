import { key } from "../contracts/key.js";
import type { Run } from "../contracts/plugin.js";

/** A run as it would have gone on another network, or after a change to the program. */
export interface Replay {
  /** From the first rank leaving MPI_Init to the last entering MPI_Finalize. */
  readonly seconds: number;
  /** The same stretch as it was recorded. */
  readonly recordedSeconds: number;
  /** The same events at their replayed times. */
  retimed(): Promise<Run>;
}

/**
 * Replays the whole run on the ideal network, or with the options of `predict`, such as
 * `{ latency: "4us", bandwidth: "10Gb/s", balance: "solve" }`. Of a list, the first value counts.
 * `{ remedy }` replays a finding's remedy. Provided by @rankscope/ideal.
 */
export const REPLAY = key<(request: "ideal" | Readonly<Record<string, unknown>>) => Promise<Replay>>("replay");
