import { type Cell, type Chart, type Finding, type Result, rowCount, type Table, type Unit } from "@rankscope/core";
import { messageOf, shortName } from "@rankscope/core/internal";
import type { Palette } from "../charts/palette.js";
import { columnHeading, formatCell, isNumeric } from "../text/cells.js";
import { adviceOf, shownFindings } from "../text/findings.js";
import type { AccountView, LoopView } from "./shape.js";

export interface ShownCell {
  readonly text: string;
  /** The callers of a call path, whose `text` is its last region. */
  readonly callers?: string;
  /** The whole of a name that was shortened. */
  readonly title?: string;
  /** A region's colour. */
  readonly colour?: string;
  /** Its level in a tree. */
  readonly depth?: number;
}

export interface ShownTable {
  readonly name: string;
  readonly title: string;
  readonly note?: string;
  readonly isDetail: boolean;
  readonly columns: readonly { readonly name: string; readonly heading: string; readonly isNumeric: boolean }[];
  /** The first of `rowCount` rows, of which `topRows` are in sight at once. */
  readonly rows: readonly (readonly ShownCell[])[];
  readonly rowCount: number;
  readonly topRows: number;
}

export interface Figure {
  readonly name: string;
  readonly title: string;
  readonly svg: string;
  readonly isWide?: boolean;
}

/** One analysis of one or more runs as people see it: plain data, of a size that does not grow with the runs. */
export interface Section {
  readonly analysis: string;
  readonly description: string;
  /** Why there is no result. */
  readonly problem?: { readonly message: string; readonly isFailure: boolean };
  readonly verdict?: string;
  /** Only a summary has these two. */
  readonly account?: AccountView;
  readonly loops?: readonly LoopView[];
  readonly findings: readonly Finding[];
  readonly findingsNote?: string;
  /** One of the analysis' own flags that its text asks for, without the dashes. */
  readonly flag?: string;
  readonly warnings: readonly string[];
  readonly figures: readonly Figure[];
  readonly tables: readonly ShownTable[];
}

export const NO_CONTENT = { findings: [], warnings: [], figures: [], tables: [] } as const;

const MAX_ROWS = 60;
const TOP_ROWS = 10;
const MAX_TOP_ROWS = 16;
/** Of the columns that are marked as detail, a table with more than this loses all, and another its numbers. */
const MAX_COLUMNS = 9;
const MAX_FINDINGS = 12;
const MAX_WARNINGS = 20;
const MAX_CALLERS = 4;
const MAX_TEXT = 400;
const CHART_WIDTH = 560;

export function clipped(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT - 1)}…` : text;
}

function showCell(cell: Cell, unit: Unit, palette: Palette): ShownCell {
  const whole = formatCell(cell, unit);
  // Tables for the terminal draw a tree with one such mark for each level.
  const indent = /^([·|] )+/.exec(whole)?.[0].length;
  if (indent) return { ...showCell(whole.slice(indent), "text", palette), depth: indent / 2 };
  const path = unit === "callPath" && Array.isArray(cell) ? cell.map(String) : [whole];
  const name = path.at(-1) ?? "";
  if (path.length < 2 && (typeof cell === "number" || !palette.knows(name))) return { text: clipped(whole) };
  const callers = path.slice(0, -1).map(shortName);
  const shown = callers.length > MAX_CALLERS ? ["…", ...callers.slice(1 - MAX_CALLERS)] : callers;
  const text = shortName(name);
  return {
    text,
    callers: shown.length > 0 ? `${shown.join(" > ")} > ` : undefined,
    title: [...shown, text].join(" > ") === whole ? undefined : clipped(whole),
    colour: palette.knows(name) ? palette.region(name) : undefined,
  };
}

function showTable(table: Table, palette: Palette): ShownTable {
  const { title, note, columns: all, topRows = TOP_ROWS } = table.display ?? table;
  const count = rowCount(table.display ?? table);
  const listed = Array.from({ length: Math.min(count, MAX_ROWS) }, (_, row) => row);
  const known = all.filter(({ values, unit }) => listed.some((row) => !/^-?$/.test(formatCell(values[row], unit))));
  const columns = known.filter(
    (column) => !column.detail || (known.length <= MAX_COLUMNS && (table.detail || !isNumeric(column))),
  );
  return {
    name: table.name,
    title,
    note,
    isDetail: table.detail === true,
    columns: columns.map((column) => ({
      name: column.name,
      heading: columnHeading(column),
      isNumeric: isNumeric(column),
    })),
    rows: listed.map((row) => columns.map(({ values, unit }) => showCell(values[row], unit, palette))),
    rowCount: count,
    topRows: Math.min(topRows, MAX_TOP_ROWS),
  };
}

/** A chart that cannot be drawn becomes a warning, and the rest of its result still shows. */
export async function showResult(result: Result, description: string, palette: Palette): Promise<Section> {
  const { shown, note } = shownFindings(result, { top: Number.POSITIVE_INFINITY });
  const warnings = result.warnings.slice(0, MAX_WARNINGS).map(({ message }) => message);
  if (result.warnings.length > MAX_WARNINGS) warnings.push(`${result.warnings.length - MAX_WARNINGS} more warnings.`);
  const draw = async (chart: Chart): Promise<Figure[]> => {
    const { drawChart } = await import("../charts/draw.js");
    try {
      const svg = drawChart(chart, { result, palette, width: CHART_WIDTH });
      return svg ? [{ name: chart.name, title: chart.title, isWide: chart.kind === "graph", svg }] : [];
    } catch (error) {
      warnings.push(`The chart "${chart.title}" could not be drawn: ${messageOf(error)}`);
      return [];
    }
  };
  const smaller = shown.length - MAX_FINDINGS;
  return {
    analysis: result.analysis,
    description,
    verdict: result.verdict,
    findings: shown.slice(0, MAX_FINDINGS).map((finding) => ({ ...finding, advice: adviceOf(finding) })),
    findingsNote: smaller > 0 ? `${smaller} more, all smaller, are not shown.` : note,
    warnings,
    figures: (await Promise.all(result.charts.map(draw))).flat(),
    tables: result.tables.map((table) => showTable(table, palette)).filter(({ columns }) => columns.length > 0),
  };
}
