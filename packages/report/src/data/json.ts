import { type Result, rowCount } from "@rankscope/core";
import { rowAt } from "@rankscope/core/internal";

/** Raised only with a way to read what earlier releases wrote. */
const SCHEMA_VERSION = 1;
const ROWS_PER_PIECE = 2048;

const list = (items: readonly unknown[]): string =>
  items.length === 0 ? "[]" : `[\n${items.map((item) => `    ${JSON.stringify(item)}`).join(",\n")}\n  ]`;

/** What `JSON.stringify` leaves as it is, although a terminal would obey it. */
const STEERING = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** A result as JSON with one row a line. It comes in pieces, because a table may not fit one string. */
export function* renderJson(result: Result): Generator<string> {
  for (const piece of pieces(result)) {
    yield piece.replace(STEERING, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }
}

function* pieces(result: Result): Generator<string> {
  const { analysis, verdict, failure, tables, findings = [], warnings } = result;
  yield `${JSON.stringify({ schema: SCHEMA_VERSION, analysis, verdict, failure }, null, 2).slice(0, -2)},\n  "tables": {`;
  for (const [index, table] of tables.entries()) {
    yield `${index > 0 ? "," : ""}\n    ${JSON.stringify(table.name)}: [`;
    const rows = rowCount(table);
    for (let first = 0; first < rows; first += ROWS_PER_PIECE) {
      let piece = "";
      for (let row = first; row < Math.min(rows, first + ROWS_PER_PIECE); row++) {
        piece += `${row > 0 ? "," : ""}\n      ${JSON.stringify(rowAt(table, row))}`;
      }
      yield piece;
    }
    yield rows > 0 ? "\n    ]" : "]";
  }
  const publicWarnings = warnings.map(({ code, message }) => ({ code, message }));
  yield `\n  },\n  "findings": ${list(findings)},\n  "warnings": ${list(publicWarnings)}\n}\n`;
}
