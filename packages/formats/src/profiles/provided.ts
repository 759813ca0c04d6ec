import type { Key, Provider } from "@rankscope/core";
import type { MessageTotals } from "@rankscope/core/internal";

/** Offers a profile's data under a key. It is put together only if an analysis asks. */
export function provide<T>(key: Key<T>, compute: () => T): Provider<T> {
  return { key, compute: async () => compute() };
}

export type MessageRow = Partial<Record<keyof MessageTotals, number>> & { rank: number; bytes: number };

const UNKNOWN = Number.NaN;

export function messageTotals(rows: Iterable<MessageRow>): MessageTotals {
  const defaults: Record<keyof MessageTotals, number> = {
    rank: 0,
    region: -1,
    callPath: -1,
    received: 0,
    messages: UNKNOWN,
    bytes: 0,
    minBytes: UNKNOWN,
    maxBytes: UNKNOWN,
    seconds: UNKNOWN,
  };
  const names = Object.keys(defaults) as (keyof MessageTotals)[];
  const columns = Object.fromEntries(names.map((name) => [name, [] as number[]]));
  for (const row of rows) for (const name of names) columns[name].push(row[name] ?? defaults[name]);
  return columns as Record<keyof MessageTotals, number[]>;
}
