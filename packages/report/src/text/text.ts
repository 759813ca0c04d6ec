import { type Result, rowCount } from "@rankscope/core";
import { type RowOptions, shownPart } from "./cells.js";
import { adviceOf, shownFindings } from "./findings.js";
import { tableLines } from "./table.js";
import { styles, wrap } from "./terminal.js";

export interface TextOptions extends RowOptions {
  /** 80 by default. */
  readonly width?: number;
  readonly color?: boolean;
}

/** A result for the terminal. Its warnings are left to the caller, since they belong on stderr. */
export function renderText(result: Result, options: TextOptions = {}): string {
  const { width = 80, color = false, details } = options;
  const style = styles(color);
  const sections: string[][] = result.verdict ? [wrap(result.verdict, width)] : [];

  const findings = shownFindings(result, options);
  for (const [index, finding] of findings.shown.entries()) {
    const number = `${index + 1}. `;
    const indent = " ".repeat(number.length);
    sections.push([
      ...(index === 0 ? [style.bold("Findings")] : []),
      ...(finding.headline ? wrap(finding.headline, width, number).map(style.bold) : []),
      ...wrap(finding.title, width, finding.headline ? indent : number),
      ...(finding.evidence ?? []).flatMap((line) => wrap(line, width, `${indent}- `).map(style.dim)),
      ...wrap(adviceOf(finding), width, `${indent}→ `),
    ]);
  }
  if (findings.note) sections.push(wrap(findings.note, width));

  for (const table of result.tables.filter(({ detail }) => details || !detail)) {
    const { shown, rows, notes } = shownPart(table, options);
    sections.push([
      ...wrap(shown.title, width).map(style.bold),
      ...tableLines(shown, rows, width, style),
      ...notes.flatMap((note) => wrap(note, width, "  ").map(style.dim)),
    ]);
  }
  const hidden = result.tables
    .filter((table) => table.detail && !details && rowCount(table) > 0)
    .map(({ name }) => name);
  if (hidden.length > 0) sections.push(wrap(`More with --table: ${hidden.join(", ")}.`, width).map(style.dim));
  return `${sections.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
