import type { Provider, Region } from "@rankscope/core";
import {
  MESSAGE_PAIRS,
  MESSAGE_TOTALS,
  type MessagePairs,
  USER_EVENTS,
  type UserEvents,
} from "@rankscope/core/internal";
import { isMeasurement } from "../profiles/numbers.js";
import { type MessageRow, messageTotals, provide } from "../profiles/provided.js";
import type { UserEventRow } from "./trial.js";

/** TAU notes a collective and its "v" form under one name. */
const COLLECTIVES = new Map([
  ["all-gather", "MPI_Allgather"],
  ["all-reduce", "MPI_Allreduce"],
  ["all-to-all", "MPI_Alltoall"],
  ["broadcast", "MPI_Bcast"],
  ["gather", "MPI_Gather"],
  ["reduce", "MPI_Reduce"],
  ["reduce-scatter", "MPI_Reduce_scatter"],
  ["scan", "MPI_Scan"],
  ["scatter", "MPI_Scatter"],
]);

export interface EventsOfLocation {
  readonly rank: number;
  readonly rows: readonly UserEventRow[];
}

interface Row extends UserEventRow {
  readonly location: number;
  readonly rank: number;
}

function* soundRows(names: readonly string[], locations: readonly EventsOfLocation[]): Generator<Row> {
  for (const [location, { rank, rows }] of locations.entries()) {
    const seen = new Set<number>();
    for (const row of rows) {
      // A marker repeats the values of another event that were a new extreme.
      if (seen.has(row.event) || /^\[GROUP=M(AX|IN)_MARKER\]/.test(names[row.event])) continue;
      seen.add(row.event);
      if (row.count > 0 && [row.count, row.min, row.max, row.mean].every(isMeasurement))
        yield { ...row, location, rank };
    }
  }
}

function userEvents(names: readonly string[], rows: readonly Row[]): UserEvents {
  const ids = new Map<string, number>();
  const column = (name: keyof Row): number[] => rows.map((row) => row[name]);
  const event = rows.map((row) => {
    const name = names[row.event];
    return ids.get(name) ?? ids.set(name, ids.size).size - 1;
  });
  return {
    names: [...ids.keys()],
    event,
    location: column("location"),
    count: column("count"),
    min: column("min"),
    max: column("max"),
    mean: column("mean"),
    sumOfSquares: column("sumOfSquares"),
  };
}

function messageKind(name: string, regions: readonly Region[]): Partial<MessageRow> | undefined {
  if (name === "Message size sent to all nodes") return {};
  if (name === "Message size received from all nodes") return { received: 1 };
  const call = name.startsWith("Message size for ") && COLLECTIVES.get(name.slice(17));
  if (!call) return undefined;
  const regionOf = (wanted: string): number => regions.findIndex((region) => region.name === wanted);
  return { region: regionOf(call) < 0 ? regionOf(`${call}v`) : regionOf(call) };
}

function messagePairs(rows: readonly Row[], receivers: readonly number[], ranks: number): MessagePairs {
  const pairs = { sender: [] as number[], receiver: [] as number[], messages: [] as number[], bytes: [] as number[] };
  const rowOfPair = new Map<number, number>();
  for (const { rank, event, count, mean } of rows) {
    const receiver = receivers[event];
    if (!(receiver < ranks) || mean < 0) continue;
    if (rank !== pairs.sender.at(-1)) rowOfPair.clear();
    const row = rowOfPair.get(receiver) ?? pairs.sender.length;
    rowOfPair.set(receiver, row);
    pairs.sender[row] = rank;
    pairs.receiver[row] = receiver;
    pairs.messages[row] = (pairs.messages[row] ?? 0) + count;
    pairs.bytes[row] = (pairs.bytes[row] ?? 0) + Math.round(count * mean);
  }
  return pairs;
}

/** The user events themselves, and the message sizes that TAU's MPI wrappers note among them. */
export function userEventProviders(
  written: readonly string[],
  locations: readonly EventsOfLocation[],
  regions: readonly Region[],
  ranks: number,
): Provider[] {
  const names = written.map((name) => name.replace(/\s+/g, " ").trim());
  const kinds = names.map((name) => messageKind(name, regions));
  const receivers = names.map((name) => Number(/^Message size sent to node (\d+)$/.exec(name)?.[1]));
  const rows = (): Row[] => [...soundRows(names, locations)];
  const occurs = (test: (event: number) => boolean): boolean =>
    locations.some(({ rows }) => rows.some(({ event, count }) => count > 0 && test(event)));
  const totals = (): MessageRow[] =>
    rows().flatMap(({ rank, event, count, mean, min, max }) => {
      const sizes = { messages: count, bytes: Math.round(count * mean), minBytes: min, maxBytes: max };
      return kinds[event] && mean >= 0 ? [{ ...kinds[event], rank, ...sizes }] : [];
    });
  return [
    occurs(() => true) && provide(USER_EVENTS, () => userEvents(names, rows())),
    occurs((event) => kinds[event] !== undefined) && provide(MESSAGE_TOTALS, () => messageTotals(totals())),
    occurs((event) => receivers[event] < ranks) && provide(MESSAGE_PAIRS, () => messagePairs(rows(), receivers, ranks)),
  ].filter((provider) => provider !== false);
}
