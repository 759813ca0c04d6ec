import type { Files } from "../contracts/files.js";
import type { Portable } from "../contracts/portable.js";
import type { EventBatch } from "./events.js";

export interface Decoded {
  /** Event records as the format counts them, skipped ones included. */
  readonly records: number;
  /** Set when the events stop early: the file, and what is wrong with it. */
  readonly damage?: string;
  /** Of `records`, those that the decoder does not know, and skipped. */
  readonly unknownRecords?: number;
  /** Regions, outermost first, that the run never left although the events close them. */
  readonly leftOpen?: readonly number[];
  /** The format's own id of the program that ran, where only the events tell it. */
  readonly program?: number;
}

/**
 * Decodes one location: fills `batch` in time order and calls `emit`, which empties it, whenever it is full and at the
 * end.
 */
export type DecodeLocation<Part> = (part: Part, batch: EventBatch, emit: () => void) => Promise<Decoded>;

export type Decoder<Shared, Part> = (shared: Shared, files: Files) => DecodeLocation<Part>;

/** How to get at a run's events. Everything in it is plain data, so that it can go to another thread or machine. */
export interface Trace {
  readonly ticksPerSecond: number;
  readonly decoder: Portable<Decoder<never, never>>;
  readonly shared: unknown;
  /** What the decoder needs for each location. */
  readonly parts: readonly unknown[];
  /** Each location's size on disk, to share out the work; all zero keeps the work on this thread. */
  readonly bytes: Float64Array;
}

/** What the walk of the call stack had to mend, or found missing, on one location. */
export interface Repairs {
  /** Leaves of regions that were never entered. */
  strayLeaves: number;
  /** How often a region was closed because one around it was left, which regions, and the ticks known to be lost. */
  overlapped: number;
  overlappedRegions: number[];
  overlappedTicks: number;
  /** The regions still open at the last event, outermost first. */
  unfinished: number[];
  backwardTimes: number;
  measurementOffTicks: number;
  flushTicks: number;
}

/** What every scan learns about a location. `start` and `end` are in ticks, and NaN if it has no events. */
export interface Extent extends Decoded, Repairs {
  readonly start: number;
  readonly end: number;
}
