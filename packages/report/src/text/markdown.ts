import type { Result, Table } from "@rankscope/core";
import { columnHeading, formatCell, isNumeric, type RowOptions, shownPart } from "./cells.js";
import { adviceOf, shownFindings } from "./findings.js";
import { printable } from "./terminal.js";

/** An underscore inside a word and a lone ">" mean nothing in Markdown, and are too common in names to escape. */
function plain(text: string): string {
  return printable(text)
    .replace(/[\\`*[\]|~$@#]|(?<![\p{L}\d])_|_(?![\p{L}\d])|^>/gu, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;");
}

function tableBlocks(table: Table, options: RowOptions): string[] {
  const { shown, rows, notes } = shownPart(table, options);
  const { columns } = shown;
  const lines = [
    columns.map((column) => plain(columnHeading(column))),
    columns.map((column) => (isNumeric(column) ? "---:" : "---")),
    ...Array.from({ length: rows }, (_, row) =>
      columns.map(({ values, unit }) => plain(formatCell(values[row], unit))),
    ),
  ];
  const body = rows === 0 ? "None." : lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  return [`### ${plain(shown.title)}`, body, ...notes.map(plain)];
}

/** A result as GitHub-flavoured Markdown, with its warnings. */
export function renderMarkdown(result: Result, options: RowOptions = {}): string {
  const { shown, note } = shownFindings(result, options);
  const findings = shown.map((finding, index) =>
    [
      `${index + 1}. ${finding.headline ? `**${plain(finding.headline)}** ` : ""}${plain(finding.title)}`,
      ...(finding.evidence ?? []).map((line) => `   - ${plain(line)}`),
      `   - **What to do:** ${plain(adviceOf(finding))}`,
    ].join("\n"),
  );
  const blocks = [
    `## rankscope ${plain(result.analysis)}`,
    ...(result.verdict ? [plain(result.verdict)] : []),
    ...result.warnings.map(({ message }) => `> **Warning:** ${plain(message)}`),
    ...(findings.length > 0 ? ["### Findings", ...findings] : []),
    ...(note ? [note] : []),
    ...result.tables.filter(({ detail }) => options.details || !detail).flatMap((table) => tableBlocks(table, options)),
  ];
  return `${blocks.join("\n\n")}\n`;
}
