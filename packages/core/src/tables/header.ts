import Papa from "papaparse";
import { InputError } from "../errors.js";

/** A space stands for any run of blanks, as in a program's aligned output. */
const DELIMITERS = [",", ";", "\t", "|", " "];
const MAX_LINES_ABOVE = 10_000;
const MAX_HEADER_LENGTH = 100_000;

export interface Heading {
  readonly index: number;
  readonly text: string;
  /** What follows the name in brackets, as in "Time (ms)". */
  readonly unit?: string;
}

export interface Header {
  /** Counted from 0. */
  readonly line: number;
  readonly delimiter: string;
  readonly cells: readonly string[];
  readonly columns: ReadonlyMap<string, Heading>;
}

/** The rows of `text`, with trimmed cells. */
export function splitRows(text: string, delimiter: string): string[][] {
  const even = delimiter === " " ? text.replace(/[^\S\n]+/g, " ").replace(/^ | $/gm, "") : text;
  // Typed files have a blank between the delimiter and an opening quote.
  const tight = delimiter === "," || delimiter === ";" ? even.replace(/([,;]) +"(?=[^",;\n])/g, '$1"') : even;
  return Papa.parse<string[]>(tight, { delimiter, newline: "\n" }).data.map((row) => row.map((cell) => cell.trim()));
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** By column, the cells that bear its first name that occurs at all. */
function matchCells(
  cells: readonly string[],
  names: Readonly<Record<string, readonly string[]>>,
): Map<string, Heading[]> {
  const headings = cells.map((text, index) => {
    const [, name = text, unit] = /^([^([]+)[([]([^()[\]]*)[)\]]$/.exec(text) ?? [];
    return { index, text, unit: unit?.trim(), name: plain(name) };
  });
  const found = new Map<string, Heading[]>();
  for (const [column, aliases] of Object.entries(names)) {
    const name = [column, ...aliases].map(plain).find((alias) => headings.some((heading) => heading.name === alias));
    if (name !== undefined) {
      found.set(
        column,
        headings.filter((heading) => heading.name === name),
      );
    }
  }
  return found;
}

/** The first line that names every required column. Whatever is above it is a title or a job's output. */
export function findHeader(
  lines: readonly string[],
  path: string,
  names: Readonly<Record<string, readonly string[]>>,
  required: readonly string[],
): Header {
  let nearest = { line: -1, missing: required };
  let prose: Header | undefined;
  for (const [line, written] of lines.slice(0, MAX_LINES_ABOVE).entries()) {
    if (written.length > MAX_HEADER_LENGTH || !/\p{L}{2}|^\W*\p{L}\W/u.test(written)) continue;
    for (const delimiter of DELIMITERS) {
      const bare = written.replace(/^\s*#+ */, "");
      const [cells = []] = splitRows(delimiter === " " ? bare.replace(/\s(?=[([])/g, "") : bare, delimiter);
      const found = matchCells(cells, names);
      const missing = required.filter((column) => !found.has(column));
      if (missing.length < nearest.missing.length) nearest = { line, missing };
      if (missing.length > 0) continue;
      const header = { line, delimiter, cells, columns: new Map([...found].map(([name, [first]]) => [name, first])) };
      // A title such as "Seconds against ranks" names the columns too, but no row of numbers follows it.
      if (!isFollowedByData(lines, header, required)) {
        prose ??= header;
        continue;
      }
      const twice = [...found.values()].find((headings) => headings.length > 1);
      if (twice) {
        throw new InputError(
          `${path}, line ${line + 1}: two columns are named "${twice[0].text}". Rename one of them.`,
        );
      }
      return header;
    }
  }
  if (prose) return prose;
  const quoted = (columns: readonly string[]): string => columns.map((column) => `"${column}"`).join(" and ");
  throw new InputError(
    nearest.line < 0
      ? `${path}: no header row was found. Start the table with a row that names the columns ${quoted(required)}.`
      : `${path}, line ${nearest.line + 1}: the header lacks ${quoted(nearest.missing)}. Add or rename that column.`,
  );
}

/** An empty row, a comment, or a rule such as the one under a Markdown header. */
export function isFiller(row: string): boolean {
  return /^\s*#|^[\s,;|:="+-]*$/.test(row);
}

function isFollowedByData(lines: readonly string[], header: Header, required: readonly string[]): boolean {
  const next = lines.slice(header.line + 1, header.line + 100).find((line) => !isFiller(line)) ?? "";
  const [cells = []] = splitRows(next, header.delimiter);
  if (header.delimiter === " " && cells.length !== header.cells.length) return false;
  return required.some((column) => /^[+−-]?[.,]?\d/.test(cells[header.columns.get(column)?.index ?? -1] ?? ""));
}
