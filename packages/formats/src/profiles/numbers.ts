import { InputError } from "@rankscope/core";
import { parseNumber } from "@rankscope/core/tables";

/** No measurement comes near this, and sums of such values stay finite. */
const MAX_VALUE = 1e100;

export function isMeasurement(value: number): boolean {
  return Math.abs(value) < MAX_VALUE;
}

/**
 * A number as printf writes it, or NaN. A comma is the decimal mark of the program's locale, since printf groups no
 * digits.
 */
export function printedNumber(text = ""): number {
  const value = /^[\d.]+([eE][+-]?\d+)?$/.test(text) ? Number(text) : parseNumber(text, text.includes(",") ? "," : ".");
  return value !== undefined && isMeasurement(value) ? value : Number.NaN;
}

/** A report's time, size or count, none of which can be negative. */
export function reportedNumber(text: string | undefined, line: string, path: string, isCount = false): number {
  const value = printedNumber(text);
  if (value >= 0 && (!isCount || Number.isInteger(value))) return value;
  const cause =
    text === undefined ? "a column is missing" : `"${text.slice(0, 40)}" is no ${isCount ? "count" : "time or size"}`;
  throw new InputError(`${path}: ${cause} in the line "${line.slice(0, 120)}". Use the report as the tool wrote it.`);
}
