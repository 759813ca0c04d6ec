import { renderText } from "@rankscope/report";

// A table may clip the name "(undefined region)" anywhere.
const NO_VALUE = /\bNaN\b|Infinity|∞|(?<!received )undefined(?! ?…| r(e|…)| entity)|\[object /;
/** Columns that are a difference of two times or sizes. */
const SIGNED = /change|difference|gain|saved|extra|drift|offset/i;

function faultOfTable({ name, columns }) {
  for (const column of columns) {
    const mustBePositive = ["seconds", "bytes"].includes(column.unit) && !SIGNED.test(column.name);
    // NaN is a column's way to say "unknown", and no renderer prints it.
    const wrong = Array.from(column.values).find(
      (value) =>
        typeof value === "number" && (Math.abs(value) === Number.POSITIVE_INFINITY || (mustBePositive && value < 0)),
    );
    if (wrong !== undefined) return `${name}.${column.name} is ${wrong}`;
  }
  return undefined;
}

/** What is wrong with a message, or undefined. */
export const faultOfText = (text) => text.split("\n").find((line) => NO_VALUE.test(line));

/** What is wrong with a result whatever its input was, or undefined. */
export function faultOfResult(result) {
  const { tables, findings = [], warnings } = result;
  const finding = findings.find(({ seconds }) => seconds !== null && !(seconds >= 0 && Number.isFinite(seconds)));
  const text = renderText(result, { details: true });
  return [
    ...tables.map(faultOfTable),
    finding && `the finding ${finding.id} has ${finding.seconds} seconds`,
    text.includes("\x1b") && "a control character reaches the terminal",
    faultOfText([text, ...warnings.map(({ message }) => message)].join("\n")),
  ].find(Boolean);
}
