import { type Cell, type ColumnFormat, formatSeconds, type Table, type TableColumn, table } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { type Derived, METRIC_LIST, METRICS, type MetricName } from "./derived.js";
import type { Hardware } from "./hardware.js";
import type { Tally } from "./tally.js";
import { formatMetric, formatScaled } from "./units.js";

export interface Row {
  /** What the row is about: a region, a call path, a rank or a part of the run. */
  readonly subject: Cell;
  readonly tally: Tally;
  readonly derived: Derived;
}

/** What text shows of a row, where it is known, with headings that fit. */
const HEADLINES: readonly [MetricName, string][] = [
  ["ipc", "IPC"],
  ["coreIpc", "Core IPC"],
  ["flopsPerSecond", "FLOP rate"],
  ["memoryBytesPerSecond", "Memory"],
  ["flopsPerInstruction", "FLOP/ins"],
  ["flopsPerByte", "FLOP/B"],
  ["stallFraction", "Stalled"],
  ["l1Fraction", "L1 hits"],
  ["lastLevelMpki", "LLC MPKI"],
  ["l2Mpki", "L2 MPKI"],
  ["l1Mpki", "L1 MPKI"],
  ["floatFraction", "FP share"],
  ["cyclesPerSecond", "Clock"],
];
const SHOWN_METRICS = 4;
const SHOWN_COLUMNS_WITH_COUNTS = 3;

/** A count can be negative where a tool has subtracted unlike values, and then says nothing. */
const countOf = ({ counts }: Tally, counter: number): number => (counts[counter] >= 0 ? counts[counter] : Number.NaN);

function column<T>(name: string, format: ColumnFormat, rows: readonly T[], cell: (row: T) => Cell): TableColumn {
  const known = (value: Cell): Cell => (typeof value === "number" && !Number.isFinite(value) ? null : value);
  return { name, ...format, values: rows.map((row) => known(cell(row))) };
}

function shownColumns({ run, events }: Hardware, rows: readonly Row[]): TableColumn[] {
  const metrics = HEADLINES.filter(([name]) => rows.some(({ derived }) => !Number.isNaN(derived[name])))
    .slice(0, SHOWN_METRICS)
    .map(([name, label]) => {
      const format = { label, unit: "number" } as const;
      return column(name, format, rows, ({ derived }) => formatMetric(name, derived[name]));
    });
  const known = events.counters.filter((counter) => rows.some(({ tally }) => countOf(tally, counter) >= 0));
  const counts = known.slice(0, Math.max(0, SHOWN_COLUMNS_WITH_COUNTS - metrics.length)).map((counter) => {
    const { name } = run.definitions.counters[counter];
    const text = ({ tally }: Row): Cell => (countOf(tally, counter) >= 0 ? formatScaled(tally.counts[counter]) : null);
    return column(name, { label: name, unit: "number" }, rows, text);
  });
  return [...metrics, ...counts];
}

/** One column for each counter under its recorded name, and then every derived metric. */
export function counterTable(
  hardware: Hardware,
  heading: Pick<Table, "name" | "title" | "note" | "detail">,
  subject: ColumnFormat & { readonly name: string },
  rows: readonly Row[],
): Table {
  const { counters } = hardware.run.definitions;
  const leading = [
    column(subject.name, subject, rows, (row) => row.subject),
    column("seconds", { unit: "seconds", label: "Time" }, rows, ({ tally }) => tally.seconds),
  ];
  const taken = new Set([subject.name, "seconds", ...Object.keys(METRICS)]);
  const counts = hardware.events.counters.map((counter) => {
    const { name } = counters[counter];
    const format = { unit: "count", label: name } as const;
    return column(taken.has(name) ? `counter.${name}` : name, format, rows, ({ tally }) => countOf(tally, counter));
  });
  const metrics = METRIC_LIST.map(([name, { unit, label }]) =>
    column(name, { unit, label }, rows, ({ derived }) => derived[name]),
  );
  const names = column(subject.name, subject, rows, (row) =>
    typeof row.subject === "string" ? shortName(row.subject) : row.subject,
  );
  const time = rows.some(({ tally }) => tally.seconds >= 0) ? [leading[1]] : [];
  return {
    ...heading,
    columns: [...leading, ...counts, ...metrics],
    display: { ...heading, columns: [names, ...time, ...shownColumns(hardware, rows)] },
  };
}

const PART_LABELS: Record<string, string> = { useful: "Useful", mpi: "In MPI", other: "Other", all: "All" };

/** For people, the totals are turned on their side: a row for each counter and each known metric. */
export function totalsTable(hardware: Hardware, parts: readonly Row[]): Table {
  const { run, events, machine } = hardware;
  const heading = { name: "totals", title: machine.name ? `Counters on ${machine.name}` : "Counters" };
  const isSplit = parts.length > 2;
  const shown = isSplit ? parts : parts.slice(-1);
  const lines = [
    { label: "Time, summed", cell: ({ tally }: Row) => (tally.seconds >= 0 ? formatSeconds(tally.seconds) : null) },
    ...events.counters.map((counter) => {
      const { name, unit } = run.definitions.counters[counter];
      const isScaled = /^(?:msec|ms|ns|[MG]i?B|Joules)$/i.test(unit ?? "");
      return {
        label: `${name}${isScaled && !name.includes("[") ? ` (${unit})` : ""}${events.perNode[counter] ? " (once a node)" : ""}`,
        cell: ({ tally }: Row) => (countOf(tally, counter) >= 0 ? formatScaled(tally.counts[counter]) : null),
      };
    }),
    ...METRIC_LIST.map(([name, { label }]) => ({
      label,
      cell: ({ derived }: Row) => formatMetric(name, derived[name]),
    })),
  ].filter(
    ({ cell }, index) => (index > 0 && index <= events.counters.length) || shown.some((part) => cell(part) !== null),
  );
  const columns = Object.fromEntries(
    shown.map(({ subject }) => [subject, { unit: "number", label: PART_LABELS[String(subject)] }]),
  );
  const rows = lines.map(({ label, cell }) => ({
    measure: label,
    ...Object.fromEntries(shown.map((part) => [part.subject, cell(part)])),
  }));
  return {
    ...counterTable(hardware, heading, { name: "part", unit: "text" }, parts),
    display: table("totals", heading.title, { measure: "text", ...columns }, rows, { topRows: 40 }),
  };
}
