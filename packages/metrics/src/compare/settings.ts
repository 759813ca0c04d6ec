import { formatRanks, type Run, type Table, table } from "@rankscope/core";
import type { Side } from "./side.js";

/** Names of what differs between any two runs, and so tells nothing. */
const INCIDENTAL =
  /\b(time ?stamp|date|(start|stop|end|local|utc|recording)(ing)? time|[pt]id|hostname|(node|processor) name|cwd|uuid|trace id(entifier)?|recorded at|job (\d+|shown)|usage|(cpu|wall|queued|recorder) seconds|peak memory)\b/i;

function describeByRank(values: readonly (string | undefined)[]): string {
  const ranksOf = new Map<string, number[]>();
  for (const [rank, value = "unknown"] of values.entries())
    ranksOf.get(value)?.push(rank) ?? ranksOf.set(value, [rank]);
  if (ranksOf.size === 1) return [...ranksOf.keys()][0];
  const shown = [...ranksOf].slice(0, 4).map(([value, ranks]) => `${value} on ${formatRanks(ranks, 3)}`);
  return [...shown, ...(ranksOf.size > 4 ? ["…"] : [])].join("; ");
}

interface Setting {
  readonly shown: string;
  /** Differs even where the difference is too far down a list to be shown. */
  readonly whole: string;
}

function settingsOf({
  format,
  metadata,
  definitions: { ranks, locations, system, rankProperties = {} },
}: Run): Map<string, Setting> {
  const plain = {
    ranks,
    "threads in all": locations.filter(({ kind }) => kind === "thread").length,
    ...(system.nodes.length > 0 && { nodes: system.nodes.length }),
    format,
    ...metadata,
  };
  const isTelling = (name: string): boolean => !INCIDENTAL.test(name.replace(/_|(?<=[a-z])(?=[A-Z])/g, " "));
  return new Map([
    ...Object.entries(rankProperties)
      .filter(([name]) => isTelling(name))
      .map(([name, values]): [string, Setting] => [
        name,
        { shown: describeByRank(values), whole: new Set(values).size === 1 ? String(values[0]) : values.join("\n") },
      ]),
    ...Object.entries(plain)
      .filter(([name]) => isTelling(name))
      .map(([name, value]): [string, Setting] => [name, { shown: String(value), whole: String(value) }]),
  ]);
}

/** The settings in which the first run of each side differs. Between formats, only those that both record. */
export function settingsTable(sides: readonly [Side, Side]): Table {
  const [first, second] = sides.map(({ runs }) => runs[0]);
  const [before, after] = [settingsOf(first), settingsOf(second)];
  const hasThreads = sides.some(
    ({ runs: [run] }) => settingsOf(run).get("threads in all")?.whole !== String(run.definitions.ranks),
  );
  const rows = [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name)?.whole !== after.get(name)?.whole)
    .filter(
      (name) =>
        (first.format === second.format || (before.has(name) && after.has(name))) &&
        (hasThreads || name !== "threads in all"),
    )
    .map((setting) => ({ setting, before: before.get(setting)?.shown, after: after.get(setting)?.shown }));
  return table("settings", "Settings that differ", { setting: "text", before: "text", after: "text" }, rows, {
    detail: rows.length === 0,
  });
}
