import { type Cell, PATTERNS, ROOT, type Table, table } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { table as columnTable } from "arquero";
import { difference } from "../statistics.js";
import { TIME_CLASSES } from "../time-classes.js";
import { treesAgree } from "./explain.js";
import type { Amounts, Quantity } from "./measures.js";
import type { Pairing } from "./pairing.js";
import { noiseOf, type Side } from "./side.js";

type Sides = readonly [Side, Side];

interface Change {
  readonly id: number;
  /** Summed over ranks; absent if the side does not have it. */
  readonly beforeSeconds?: number;
  readonly afterSeconds?: number;
  readonly beforeMeanSeconds?: number;
  readonly afterMeanSeconds?: number;
  /** Of the mean over ranks, so that runs of different sizes compare. */
  readonly changeMeanSeconds: number;
  readonly noiseMeanSeconds: number;
  readonly only?: string;
}

/** A row for each id that either side has, with both sides' amounts. Undefined where a side lacks it. */
function joined(sides: Sides, quantity: Quantity): { id: number; before?: number; after?: number }[] {
  const [before, after] = ["before", "after"].map((name, side) => {
    const amounts: Amounts = sides[side].mean[quantity] ?? new Map();
    return columnTable({ id: [...amounts.keys()], [name]: [...amounts.values()] });
  });
  return before.join_full(after, "id").objects() as { id: number }[];
}

function changes(sides: Sides, quantity: Quantity, absent?: 0): Change[] {
  const hasRepeats = sides.some(({ each }) => each.length > 1);
  return joined(sides, quantity)
    .map(({ id, before = absent, after = absent }): Change => {
      const means = [before, after].map((total, side) => total && total / sides[side].ranks);
      return {
        id,
        beforeSeconds: before,
        afterSeconds: after,
        beforeMeanSeconds: means[0],
        afterMeanSeconds: means[1],
        changeMeanSeconds: difference(means[0] ?? 0, means[1] ?? 0),
        noiseMeanSeconds: hasRepeats
          ? noiseOf(sides, (measures, side) => (measures[quantity]?.get(id) ?? 0) / side.ranks)
          : Number.NaN,
        only: before === undefined ? "after" : after === undefined ? "before" : undefined,
      };
    })
    .sort((a, b) => Math.abs(b.changeMeanSeconds) - Math.abs(a.changeMeanSeconds));
}

function changeColumns(
  sides: Sides,
): Record<Exclude<keyof Change, "id" | "only">, { unit: "seconds"; label: string; detail?: boolean }> {
  return {
    beforeSeconds: { unit: "seconds", label: "Sum before", detail: true },
    afterSeconds: { unit: "seconds", label: "Sum after", detail: true },
    beforeMeanSeconds: { unit: "seconds", label: "Before" },
    afterMeanSeconds: { unit: "seconds", label: "After" },
    changeMeanSeconds: { unit: "seconds", label: "Change" },
    noiseMeanSeconds: { unit: "seconds", label: "Noise", detail: sides.every(({ each }) => each.length === 1) },
  };
}

function threadsNote(sides: Sides): string | undefined {
  const hasThreads = sides.some(({ runs: [{ definitions }] }) => definitions.locations.length > definitions.ranks);
  return hasThreads ? "A rank's time is the sum over its threads and streams." : undefined;
}

function regionsTable(pairing: Pairing, sides: Sides): Table {
  const rows = changes(sides, "regions").map((change) => ({
    ...change,
    region: pairing.regions[change.id].name,
    beforeCalls: sides[0].mean.regionCalls.get(change.id),
    afterCalls: sides[1].mean.regionCalls.get(change.id),
  }));
  const calls = { unit: "count", detail: true } as const;
  const only = { unit: "text", detail: rows.every((row) => !row.only) } as const;
  return table(
    "regions",
    "Regions (exclusive, mean over ranks)",
    { region: "text", ...changeColumns(sides), only, beforeCalls: calls, afterCalls: calls },
    rows,
    {
      topRows: Math.min(10, Math.max(3, rows.filter((row) => row.changeMeanSeconds !== 0).length)),
      note: threadsNote(sides),
    },
  );
}

function messagesTable(pairing: Pairing, sides: Sides, isByCallPath: boolean): Table {
  const [before, after] = sides.map(({ mean }) => mean);
  const namesOf = pairing.namer();
  const row = (
    callPath: string[],
    pick: (amounts: Amounts) => number,
  ): Record<string, Cell> & { beforeBytes: number; afterBytes: number } => {
    const [beforeMessages, afterMessages, beforeBytes, afterBytes] = [
      before.messages,
      after.messages,
      before.bytes,
      after.bytes,
    ].map((amounts) => (amounts ? pick(amounts) : Number.NaN));
    return { callPath, beforeMessages, afterMessages, beforeBytes, afterBytes };
  };
  const nodes = joined(sides, "messages").map(({ id }) => id);
  const rows = (isByCallPath && !nodes.includes(ROOT) ? nodes : [])
    .map((node) => row(namesOf(node), (amounts) => amounts.get(node) ?? 0))
    .sort((a, b) => Math.abs(b.afterBytes - b.beforeBytes) - Math.abs(a.afterBytes - a.beforeBytes));
  return table(
    "messages",
    "Point-to-point messages",
    {
      callPath: "callPath",
      beforeMessages: { unit: "count", label: "Before" },
      afterMessages: { unit: "count", label: "After" },
      beforeBytes: { unit: "bytes", label: "Bytes before" },
      afterBytes: { unit: "bytes", label: "Bytes after" },
    },
    [row(["(all)"], (amounts) => sum(amounts.values())), ...rows],
    { topRows: 4, detail: !before.messages || !after.messages || nodes.length === 0 },
  );
}

/** The two sides by class, region, call path, message and wait state, largest change first. */
export function changeTables(pairing: Pairing, sides: Sides): Table[] {
  const columns = changeColumns(sides);
  const namesOf = pairing.namer();
  const hasWaits = sides.every(({ mean }) => mean.waits);
  const waits = hasWaits
    ? changes(sides, "waits", 0).map((change) => ({ ...change, pattern: PATTERNS[change.id] }))
    : [];
  return [
    table(
      "breakdown",
      "Classes of time (mean over ranks)",
      { class: "text", ...columns },
      changes(sides, "classes")
        .filter((change) => change.beforeSeconds || change.afterSeconds)
        .map((change) => ({ ...change, class: TIME_CLASSES[change.id].label })),
    ),
    regionsTable(pairing, sides),
    table(
      "callPaths",
      "Call paths (inclusive, mean over ranks)",
      { callPath: "callPath", ...columns, only: "text" },
      changes(sides, "callPaths")
        .filter(({ id }) => id !== ROOT)
        .map((change) => ({ ...change, callPath: namesOf(change.id) })),
      { detail: true },
    ),
    messagesTable(pairing, sides, treesAgree(pairing, sides)),
    table("waits", "Wait states (mean over ranks)", { pattern: "text", ...columns }, waits, {
      topRows: 5,
      note: threadsNote(sides),
      detail: waits.length === 0,
    }),
  ];
}

/** The table behind the chart of both sides' time by class. */
export function sidesTable(sides: Sides): Table {
  const rows = sides.flatMap(({ mean, ranks }, side) =>
    [...mean.classes]
      .filter(([, seconds]) => seconds > 0)
      .map(([id, seconds]) => ({
        side: side === 0 ? "before" : "after",
        class: TIME_CLASSES[id].label,
        meanSeconds: seconds / ranks,
      })),
  );
  return table("sides", "Mean time of a rank", { side: "text", class: "text", meanSeconds: "seconds" }, rows, {
    detail: true,
  });
}
