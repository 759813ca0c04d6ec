import { InputError } from "@rankscope/core";
import { parseNumber } from "@rankscope/core/tables";
import Papa from "papaparse";

/** What one hardware thread measured in one region, while one group of events was switched on. */
export interface Measurement {
  seconds: number | null;
  calls: number;
  /** By event name. NaN if it was not counted. */
  readonly values: Map<string, number>;
}

export interface Section {
  /** Undefined without the marker API. */
  readonly region?: string;
  readonly group: string;
  /** By the heading of their column: "HWThread 3", or "host:rank:cpu" from likwid-mpirun. */
  readonly threads: Map<string, Measurement>;
}

/** The one metric that is kept, because its formula differs from one processor to the next. */
export const MEMORY_VOLUME = "Memory data volume [GBytes]";

const THREAD = /^(?:(?:HWThread|Core) \d+|.+[:_]\d+[:_]\d+)$/i;
const TITLE = /^(?:TABLE,)?(?:Region (.+?), ?)?Group:? (\d+)\b/i;
const RUNTIME = /^(?:RDTSC Runtime|Runtime \(RDTSC\)) \[s\]$/i;
const CALLS = /^(?:call count|Region calls)$/i;
/** A core's counters. One event on two of them has different options; on two memory channels it is to be added up. */
const CORE_COUNTER = /^(?:PMC|FIXC)/i;

function cellsOf(line: string, separator: string): string[] {
  const cells = line.startsWith("|")
    ? line.split("|").slice(1)
    : line.includes('"')
      ? Papa.parse<string[]>(line, { delimiter: separator }).data[0]
      : line.split(separator);
  return cells.map((cell) => cell.trim()).slice(0, cells.findLastIndex((cell) => cell.trim() !== "") + 1);
}

class TableParser {
  readonly sections: Section[] = [];
  /** From likwid-mpirun, which names the region on a line of its own. */
  private region?: string;
  private table?: { readonly kind: string; readonly labels: number; readonly threads: readonly Measurement[] };

  constructor(
    private readonly path: string,
    private readonly mark: "." | ",",
  ) {}

  add(cells: readonly string[], line: number): void {
    const text = cells.join(",");
    const [, region = this.region, group] = TITLE.exec(text) ?? [];
    const kind = cells[0].toLowerCase();
    if (/^Region: /i.test(text)) this.region = text.slice("Region: ".length);
    else if (group !== undefined) this.startSection(region, group);
    else if (kind === "event" || kind === "metric" || kind === "region info") this.startTable(kind, cells, line);
    else if (kind === "struct" || kind === "table" || cells.length === 1) this.table = undefined;
    else if (this.table) this.addRow(this.table, cells, line);
  }

  private startSection(region: string | undefined, group: string): void {
    const latest = this.sections.at(-1);
    // CSV repeats the title above each of a section's tables.
    if (latest?.region !== region || latest?.group !== group) this.sections.push({ region, group, threads: new Map() });
    this.table = undefined;
  }

  private startTable(kind: string, cells: readonly string[], line: number): void {
    const labels = kind === "event" ? 2 : 1;
    const headings = cells.slice(labels);
    this.table = undefined;
    // The tables of sums, minima and maxima say nothing new.
    if (headings.length === 0 || !headings.every((heading) => THREAD.test(heading))) return;
    if (this.sections.length === 0) this.startSection(undefined, "1");
    const { threads } = this.sections[this.sections.length - 1];
    const measurements = headings.map((heading) => {
      const measurement = threads.get(heading) ?? { seconds: null, calls: 1, values: new Map() };
      if (kind === "event" && measurement.values.size > 0) {
        this.refuse(line, `${heading} is reported a second time. Give each run a file of its own`);
      }
      threads.set(heading, measurement);
      return measurement;
    });
    this.table = { kind, labels, threads: measurements };
  }

  private addRow(
    { kind, labels, threads }: NonNullable<TableParser["table"]>,
    cells: readonly string[],
    line: number,
  ): void {
    const [label, counter] = cells;
    const isVolume = label.toLowerCase() === MEMORY_VOLUME.toLowerCase();
    const isEvent = kind === "event" && /^[a-z]\w*\d/i.test(counter) && /^\w+$/.test(label);
    if (!isEvent && !isVolume && !RUNTIME.test(label) && !CALLS.test(label)) return;
    if (cells.length !== labels + threads.length) {
      this.refuse(
        line,
        `${label} has ${cells.length - labels} values for ${threads.length} threads. Copy the whole file`,
      );
    }
    for (const [column, thread] of threads.entries()) {
      const cell = cells[labels + column];
      const value = /^-?(?:nan|inf)?$/i.test(cell) ? Number.NaN : parseNumber(cell, this.mark);
      if (value === undefined || value < 0)
        this.refuse(line, `"${cell}" is not a count. Give the file as LIKWID wrote it`);
      // A metric's run time has fewer digits than the region's, which comes first.
      if (RUNTIME.test(label)) thread.seconds ??= Number.isNaN(value) ? null : value;
      else if (CALLS.test(label)) thread.calls = value || 0;
      else if (isVolume) thread.values.set(MEMORY_VOLUME, value);
      else if (!thread.values.has(label)) thread.values.set(label, value);
      else if (CORE_COUNTER.test(counter)) thread.values.set(`${label} ${counter}`, value);
      // A memory channel that is not fitted has no value.
      else if (!Number.isNaN(value)) thread.values.set(label, (thread.values.get(label) || 0) + value);
    }
  }

  private refuse(line: number, cause: string): never {
    throw new InputError(`${this.path}, line ${line}: ${cause}.`);
  }
}

/** Reads both of LIKWID's layouts: tables drawn with bars, and the CSV of -O. */
export function parseSections(text: string, path: string): Section[] {
  const separator = /\bEvent"? *([,;\t]) *"?Counter/i.exec(text)?.[1] ?? ",";
  // LIKWID itself always writes a point. The run time shows whether a spreadsheet has changed that.
  const isComma = (separator === "," ? /\[s\](?:"?,"| *\| *)\d+,\d/ : /\[s\][";\t\w]*?[;\t]"?\d+,\d/).test(text);
  const parser = new TableParser(path, isComma ? "," : ".");
  for (const [index, line] of text.split("\n").entries()) {
    const cells = /^\s*\+-/.test(line) ? [] : cellsOf(line.trim(), separator);
    if (cells.length > 0) parser.add(cells, index + 1);
  }
  return parser.sections;
}
