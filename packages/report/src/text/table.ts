import { type Cell, formatCallPath, type Table, type TableColumn } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { columnHeading, formatCell, isNumeric } from "./cells.js";
import { printable, type Styles, wrap } from "./terminal.js";

const GAP = "  ";
/** Columns go to a second block before a name gets narrower than this. */
const MIN_TEXT_WIDTH = 24;
/** A table of one row and more columns than this is shown as a list. */
const MAX_INLINE_COLUMNS = 6;

interface LaidOut {
  readonly column: TableColumn;
  readonly heading: string;
  readonly cells: readonly string[];
  width: number;
}

const longest = (texts: readonly string[]): number => texts.reduce((most, text) => Math.max(most, text.length), 0);

function cut(text: string, width: number): string {
  return text.length <= width ? text : `${text.slice(0, width - 1)}…`;
}

/** A cell that is too wide loses its signature first, and a call path its outer callers. */
function shorten(cell: Cell, column: TableColumn, width: number): string {
  if (column.unit !== "callPath" || !Array.isArray(cell)) {
    const text = printable(formatCell(cell, column.unit));
    return cut(/^[^ ]*[(<]|::/.test(text) ? shortName(text.padEnd(41)).trimEnd() : text, width);
  }
  const names = cell.map((name) => printable(shortName(name)));
  let kept = names.slice(-width);
  const text = (): string => formatCallPath(kept.length < names.length ? ["…", ...kept] : kept);
  while (kept.length > 1 && text().length > width) kept = kept.slice(1);
  return cut(text(), width);
}

/** A column's cells within its width. Names that would come out alike keep the place at which they first differ. */
function shortened({ column, cells, width }: LaidOut): string[] {
  const short = cells.map((cell, row) => (cell.length <= width ? cell : shorten(column.values[row], column, width)));
  const rowsOf = new Map<string, number[]>();
  for (const [row, text] of short.entries()) rowsOf.get(text)?.push(row) ?? rowsOf.set(text, [row]);
  for (const rows of column.unit === "text" ? rowsOf.values() : []) {
    const first = cells[rows[0]];
    let differ = 0;
    while (differ < first.length && rows.every((row) => cells[row][differ] === first[differ])) differ++;
    if (rows.every((row) => cells[row] === first)) continue;
    const head = cut(short[rows[0]], width >> 1).replace(/…?$/, "…");
    const room = width - head.length;
    for (const row of rows) {
      const from = Math.max(0, Math.min(differ - (room >> 2), cells[row].length - room));
      if (cells[row].length > width) short[row] = head + cut(cells[row].slice(from), room);
    }
  }
  return short;
}

function layOut(column: TableColumn, rows: number): LaidOut {
  const given = Array.from({ length: rows }, (_, row) => printable(formatCell(column.values[row], column.unit)));
  // A mangled name is kept where nothing else tells it from another.
  const demangled = given.map((text) => (text.startsWith("_Z") ? shortName(text) : text));
  const cells = new Set(demangled).size === new Set(given).size ? demangled : given;
  const heading = printable(columnHeading(column));
  return {
    column,
    heading,
    cells,
    width: Math.max(longest(cells), Math.min(longest(heading.split(" ")), MIN_TEXT_WIDTH)),
  };
}

const leastWidth = ({ column, width }: LaidOut): number =>
  isNumeric(column) ? width : Math.min(width, MIN_TEXT_WIDTH);
const total = (widths: readonly number[]): number => widths.reduce((sum, width) => sum + GAP.length + width, 0);

/** Columns in groups that each fit the width; every group starts with the first column. */
function inBlocks([first, ...others]: readonly LaidOut[], width: number): LaidOut[][] {
  const blocks = [[{ ...first }]];
  for (const column of others) {
    const block = blocks[blocks.length - 1];
    if (block.length > 1 && total([...block, column].map(leastWidth)) > width) blocks.push([{ ...first }, column]);
    else block.push(column);
  }
  return blocks;
}

function fit(block: LaidOut[], width: number): void {
  const used = (): number => total(block.map((column) => column.width));
  const texts = block.filter(({ column }) => !isNumeric(column));
  for (const column of texts) column.width = Math.min(column.width, width);
  while (texts.length > 0 && used() > width) texts.reduce((a, b) => (b.width > a.width ? b : a)).width--;
  // Headings take one line where there is room.
  for (const column of block) {
    if (used() + column.heading.length - column.width <= width)
      column.width = Math.max(column.width, column.heading.length);
  }
}

function blockLines(block: LaidOut[], rows: number, { dim }: Styles): string[] {
  const line = (text: (column: LaidOut, index: number) => string): string =>
    block
      .map((laid, index) => GAP + text(laid, index)[isNumeric(laid.column) ? "padStart" : "padEnd"](laid.width))
      .join("")
      .trimEnd();
  const short = block.map(shortened);
  const headings = block.map(({ heading, width }) => wrap(heading, width));
  const height = Math.max(...headings.map((lines) => lines.length));
  return [
    ...Array.from({ length: height }, (_, k) =>
      dim(line((_, index) => headings[index][k - height + headings[index].length] ?? "")),
    ),
    ...Array.from({ length: rows }, (_, row) =>
      block.map(({ column, cells, width }, index) =>
        column.wraps && cells[row].length > width ? wrap(cells[row], width) : [short[index][row]],
      ),
    ).flatMap((cells) =>
      Array.from({ length: Math.max(...cells.map((lines) => lines.length)) }, (_, k) =>
        line((_, index) => cells[index][k] ?? ""),
      ),
    ),
  ];
}

/** The first `rows` rows of a table, within `width` columns. */
export function tableLines({ columns }: Table, rows: number, width: number, style: Styles): string[] {
  if (rows === 0) return [`${GAP}None.`];
  const laidOut = columns.map((column) => layOut(column, rows));
  if (columns[0].values.length === 1 && (columns.length > MAX_INLINE_COLUMNS || inBlocks(laidOut, width).length > 1)) {
    const labelWidth = Math.min(longest(laidOut.map(({ heading }) => heading)), width >> 1);
    return laidOut.flatMap(({ heading, cells }) =>
      wrap(cells[0], width, GAP + cut(heading, labelWidth).padEnd(labelWidth) + GAP),
    );
  }
  return inBlocks(laidOut, width).flatMap((block, index) => {
    fit(block, width);
    return [...(index > 0 ? [""] : []), ...blockLines(block, rows, style)];
  });
}
