import type { Communication } from "@rankscope/core";
import type { Rows } from "@rankscope/core/internal";

/** The locations from `first` up to `end`, which are all those of some ranks. */
export interface Band {
  readonly first: number;
  readonly end: number;
}

/** A few hundredths of a second of work, so that threads end together. */
const BAND_CALLS = 1 << 18;

/** Cuts a run into bands. They do not depend on the number of threads, so neither do sums over them. */
export function bandsOf({ calls, rankOf }: Pick<Communication, "calls" | "rankOf">): Band[] {
  const bands: Band[] = [];
  for (let first = 0, end = 1, count = 0; end <= rankOf.length; end++) {
    count += calls.end[end - 1] - calls.first[end - 1];
    if (end < rankOf.length && (count < BAND_CALLS || rankOf[end] === rankOf[end - 1])) continue;
    bands.push({ first, end });
    [first, count] = [end, 0];
  }
  return bands;
}

/** The buffers that must move to another thread with these rows. */
export function buffersOf(rows: readonly Rows[]): ArrayBufferLike[] {
  return [...new Set(rows.filter(({ bytes }) => bytes.length > 0).map(({ bytes }) => bytes.buffer))];
}
