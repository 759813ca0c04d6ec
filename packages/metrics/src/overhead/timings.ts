import { type Files, InputError, isInputError } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { parseTable, readText, type UserTable } from "@rankscope/core/tables";

export interface Timing {
  readonly run: string;
  readonly seconds: number;
}

const SPEC = {
  columns: {
    run: [
      "label",
      "name",
      "configuration",
      "config",
      "variant",
      "case",
      "experiment",
      "instrumentation",
      "measurement",
      "tool",
      "mode",
    ],
    seconds: [
      "time",
      "run time",
      "wall time",
      "wall clock",
      "elapsed",
      "elapsed time",
      "execution time",
      "duration",
      "s",
      "sec",
      "secs",
      "time s",
      "time ms",
    ],
  },
  required: ["run", "seconds"],
} as const;

const TIME = String.raw`\d[\d.,:eEdD+-]* *(?:[mnuµ]?s|secs?|seconds|min|h)?`;

/** Rows typed as "call paths   1196" or "plain: 1072 s", whose labels may hold blanks, with a tab before the time. */
function withTabs(text: string): string {
  const typed = new RegExp(`^([^\\t\\n;]*?[^\\s:=,;]) *(?:[:=] *| )(${TIME})$`);
  const lines = text.split("\n").map((line) => line.trimEnd().replace(/ +/g, " "));
  const isRow = lines.map((line) => line.length < 200 && typed.test(line));
  // A title may end in a number too, so the table starts where two such rows follow each other.
  const start = isRow.findIndex((row, at) => row && isRow[at + 1]);
  if (start < 0) return text;
  return lines
    .map((line, at) =>
      at >= start && isRow[at] ? line.replace(typed, "$1\t$2") : line.replace(/ (?=\S+ ?[([])/, "\t"),
    )
    .join("\n");
}

/** The text with a header above its first row of a label and a number, if it has such a row. */
function withHeader(text: string): string | undefined {
  const row = /^(?:"[^"\n]*"|[^,;\t\n#][^,;\t\n]*)([,;\t]) *"?\d[\d.,:eEdD+-]* *[a-zµ]{0,7}"? *$/m.exec(text);
  if (!row) return undefined;
  const above = text.slice(0, row.index).trimEnd().split("\n");
  const unit = /[([][^()[\]]*[)\]](?="?$)/.exec(above.at(-1)?.split(row[1])[1] ?? "")?.[0] ?? "";
  // The header takes the line above, so that messages keep their line numbers.
  const lines = text.slice(0, row.index).split("\n").length - 1;
  return `${"\n".repeat(Math.max(0, lines - 1))}run${row[1]}seconds${unit}\n${text.slice(row.index)}`;
}

function parse(text: string, path: string): UserTable<"run" | "seconds"> {
  try {
    return parseTable(text, path, SPEC);
  } catch (error) {
    // Two columns can only be the label and the time, whatever they are called.
    const headed = isInputError(error) ? (withHeader(text) ?? withHeader(withTabs(text))) : undefined;
    if (headed === undefined) throw error;
    return parseTable(headed, path, SPEC);
  }
}

/** A table of labels and run times. */
export async function readTimings(files: Files, path: string): Promise<Timing[]> {
  const rows = parse(await readText(files, path), path);
  const labels = rows.text("run");
  const timings = rows.seconds("seconds").map((seconds, row) => {
    if (seconds === null || !(seconds > 0))
      throw rows.error(row, "a run needs a time above zero. Fill it in, or remove the row.");
    return { run: labels[row] ?? `row ${row + 1}`, seconds };
  });
  // A spreadsheet's closing sum is no run.
  const last = timings[timings.length - 1];
  const others = sum(timings.slice(0, -1).map(({ seconds }) => seconds));
  if (/^(total|sum)\b/i.test(last.run) && Math.abs(last.seconds - others) <= 0.01 * others) timings.pop();
  if (timings.length < 2) throw new InputError(`${path}: it has only the baseline. Add a row for each measured run.`);
  return timings;
}
