import { checkLimit, type Files, InputError, streamBytes } from "@rankscope/core";
import { parseNumber } from "@rankscope/core/tables";
import { decoderFor } from "./head.js";

export function withUnixLineEnds(text: string): string {
  return text.includes("\r") ? text.replace(/\r+\n?/g, "\n") : text;
}

export async function* decodeText(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const piece of pieces) {
    decoder ??= decoderFor(piece);
    yield decoder.decode(piece, { stream: true });
  }
}

/** Shows `visit` each line that is not empty, trimmed. A last line with no line end may have been cut short. */
export async function eachLine(
  files: Files,
  path: string,
  visit: (line: string, isWhole: boolean) => void,
): Promise<void> {
  let rest = "";
  for await (const text of decodeText(streamBytes(files, path))) {
    const lines = (rest + text).split(/[\r\n]/);
    rest = lines.pop() as string;
    checkLimit("nameLength", rest.length, path);
    for (const line of lines) if (line.trim()) visit(line.trim(), true);
  }
  if (rest.trim()) visit(rest.trim(), false);
}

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
