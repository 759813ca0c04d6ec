import type { Files } from "../contracts/files.js";
import { InputError } from "../errors.js";
import { findHeader, type Header, isFiller, splitRows } from "./header.js";
import { type DecimalMark, parseNumber, provenMark } from "./numbers.js";
import { readText } from "./text.js";

export interface TableSpec<Column extends string> {
  /** The columns to look for, each with its other names. Letter case, blanks and punctuation do not count. */
  readonly columns: Readonly<Record<Column, readonly string[]>>;
  /** The header is the first row that has all of these. */
  readonly required: readonly NoInfer<Column>[];
}

const MISSING = /^(|-+|n\/?a|#n\/a|nan|null|none)$/i;
const SUMMARY = /^((grand )?totals?|sum|mean|average):?$/i;
const SECONDS: readonly [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/i, 1],
  [/^(ms|msecs?|milliseconds?)$/i, 1e-3],
  [/^([uµμ](s|secs?)|microseconds?)$/i, 1e-6],
  [/^(ns|nsecs?|nanoseconds?)$/i, 1e-9],
  [/^(mins?|minutes?)$/i, 60],
  [/^(h|hrs?|hours?)$/i, 3600],
];

function secondsIn(unit: string): number | undefined {
  return SECONDS.find(([spelling]) => spelling.test(unit))?.[1];
}

/** Slurm's elapsed time, [D-]HH:MM:SS. */
function clockSeconds(cell: string): number | undefined {
  const [match, days = 0, hours, minutes, seconds] = /^(?:(\d+)-)?(\d+):(\d\d):(\d\d(?:[.,]\d+)?)$/.exec(cell) ?? [];
  return match ? ((+days * 24 + +hours) * 60 + +minutes) * 60 + +seconds.replace(",", ".") : undefined;
}

/** A table that a person saved or typed. A column that is absent, or a cell that is empty, reads as null. */
export class UserTable<Column extends string> {
  constructor(
    readonly path: string,
    private readonly header: Header,
    private readonly rows: readonly (readonly string[])[],
    private readonly lines: readonly number[],
  ) {}

  get rowCount(): number {
    return this.rows.length;
  }

  has(column: Column): boolean {
    return this.header.columns.has(column);
  }

  /** The column's heading as it is written. */
  heading(column: Column): string | undefined {
    return this.header.columns.get(column)?.text;
  }

  /** An error that names the file and the row's line. */
  error(row: number, message: string): InputError {
    return new InputError(`${this.path}, line ${this.lines[row]}: ${message}`);
  }

  text(column: Column): (string | null)[] {
    const index = this.header.columns.get(column)?.index ?? -1;
    return this.rows.map((row) => row[index] || null);
  }

  numbers(column: Column): (number | null)[] {
    return this.parse(column, this.text(column));
  }

  /** Whole numbers of 0 or more. Here 1,024 and 1.024 can only mean 1024. */
  counts(column: Column): (number | null)[] {
    return this.text(column).map((cell, row) => {
      if (cell === null || MISSING.test(cell)) return null;
      const readings = [parseNumber(cell, "."), parseNumber(cell, ",")].map((value) =>
        Number.isSafeInteger(value) && Number(value) >= 0 ? value : undefined,
      );
      const [withPoint, withComma] = readings;
      const value =
        withPoint !== undefined && withComma !== undefined && withPoint !== withComma
          ? this.choose(column, cell, row, this.markOf([cell]))
          : (withPoint ?? withComma);
      if (value === undefined) throw this.error(row, `"${cell}" under "${this.heading(column)}" is no whole number.`);
      return value;
    });
  }

  /** Times, in the unit that a cell ("3 ms") or the heading ("time (ms)", "time_ms") gives, or as HH:MM:SS. */
  seconds(column: Column): (number | null)[] {
    const { text = "", unit } = this.header.columns.get(column) ?? {};
    const lastWord = text.split(/[\s_/-]+|(?<=[a-z])(?=[A-Z])/).at(-1) ?? "";
    const headed = unit ? secondsIn(unit) : (secondsIn(lastWord) ?? 1);
    if (headed === undefined) {
      throw new InputError(`${this.path}: the unit in "${text}" is not known. Use s, ms, us, ns, min or h.`);
    }
    const cells = this.text(column).map((cell) => {
      const clock = clockSeconds(cell ?? "");
      const suffix = /(?<![a-zµμ])[a-zµμ]+$/i.exec(cell ?? "")?.[0] ?? "";
      const factor = secondsIn(suffix);
      const digits = cell && factor && cell !== suffix ? cell.slice(0, -suffix.length).trim() : cell;
      return { clock, digits: clock === undefined ? digits : null, factor: factor ?? headed };
    });
    const values = this.parse(
      column,
      cells.map(({ digits }) => digits),
    );
    return values.map((value, row) => cells[row].clock ?? (value === null ? null : value * cells[row].factor));
  }

  private parse(column: Column, cells: readonly (string | null)[]): (number | null)[] {
    const mark = this.markOf(cells);
    return cells.map((cell, row) =>
      cell === null || MISSING.test(cell) ? null : this.choose(column, cell, row, mark),
    );
  }

  private choose(column: Column, cell: string, row: number, mark: DecimalMark | undefined): number {
    const [withPoint, withComma] = [parseNumber(cell, "."), parseNumber(cell, ",")];
    const where = `"${cell.slice(0, 40)}" under "${this.heading(column)}"`;
    const only = withPoint ?? withComma;
    if (only === undefined) throw this.error(row, `${where} is no number. Correct the cell, or remove the row.`);
    if (withPoint === undefined || withComma === undefined || withPoint === withComma) return only;
    if (mark) return mark === "." ? withPoint : withComma;
    throw this.error(
      row,
      `${where} may mean ${withPoint} or ${withComma}. Write numbers with a decimal point and no thousands separator.`,
    );
  }

  /** The decimal mark of some cells: from what they prove, else the rest of the table, else its delimiter. */
  private markOf(cells: readonly (string | null)[]): DecimalMark | undefined {
    const own = marksIn(cells);
    this.tableMarks ??= marksIn(this.rows.flat());
    const marks = own.size > 0 ? own : this.tableMarks;
    if (marks.size > 0) return marks.size === 1 ? [...marks][0] : undefined;
    if (!cells.some((cell) => cell?.includes(","))) return ".";
    // Spreadsheets separate by semicolons where the comma is the decimal mark.
    const allHaveCommas = cells.length > 1 && cells.every((cell) => cell === null || cell.includes(","));
    return this.header.delimiter === ";" && allHaveCommas ? "," : undefined;
  }

  private tableMarks?: Set<DecimalMark>;
}

function marksIn(cells: readonly (string | null)[]): Set<DecimalMark> {
  return new Set(cells.flatMap((cell) => (cell && /[.,]/.test(cell) && provenMark(cell)) || []));
}

/** Finds the table in `text`, which has "\n" for line ends. `path` is for messages. */
export function parseTable<Column extends string>(
  text: string,
  path: string,
  { columns, required }: TableSpec<Column>,
): UserTable<Column> {
  if (text.trim() === "") throw new InputError(`${path}: the file is empty.`);
  const written = text.split("\n");
  const header = findHeader(written, path, columns, required);
  const body = written.slice(header.line + 1).map((line) => (isFiller(line) ? "" : line));
  const [rows, lines]: [string[][], number[]] = [[], []];
  const headings = header.cells.join();
  let next = header.line + 2;
  for (const cells of splitRows(body.join("\n"), header.delimiter)) {
    const line = next;
    const joined = cells.join();
    // A quoted cell may span lines.
    next += joined.split("\n").length;
    // Files that were joined repeat their header.
    if (cells.every((cell) => cell === "") || joined === headings) continue;
    const width = cells.findLastIndex((cell) => cell !== "") + 1;
    if (width > header.cells.length) {
      const hint =
        header.delimiter === "," ? "If numbers have decimal commas, separate the columns by semicolons." : "";
      throw new InputError(
        `${path}, line ${line}: ${width} cells under a header of ${header.cells.length}. ${hint || "Correct the row."}`,
      );
    }
    if (next - line > 1 && cells.length < header.cells.length) {
      throw new InputError(`${path}, line ${line}: a quotation mark is not closed. Close it or remove it.`);
    }
    rows.push(cells);
    lines.push(line);
  }
  // A spreadsheet's closing row of totals is no measurement.
  const isSummary = (cells: readonly string[]): boolean => SUMMARY.test(cells.find(Boolean) ?? "");
  if (rows.length > 2 && rows.findIndex(isSummary) === rows.length - 1) rows.pop();
  if (rows.length === 0) throw new InputError(`${path}: no rows follow the header on line ${header.line + 1}.`);
  return new UserTable(path, header, rows, lines);
}

/** Reads a table as spreadsheets save it and as people type it. Where a number is ambiguous, it says so. */
export async function readTable<Column extends string>(
  files: Files,
  path: string,
  spec: TableSpec<Column>,
): Promise<UserTable<Column>> {
  return parseTable(await readText(files, path), path, spec);
}
