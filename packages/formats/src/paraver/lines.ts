import { type Files, InputError } from "@rankscope/core";
import { grown } from "@rankscope/core/internal";
import { BrokenGzip } from "../bytes/content.js";
import { streamUtf8 } from "../bytes/text.js";

/** A header or communicator of the most tasks allowed is a tenth of this. */
const MAX_LINE_BYTES = 64 << 20;
const [TAB, NEWLINE, RETURN, SPACE, MINUS, ZERO, NINE, COLON] = [..."\t\n\r -09:"].map((text) => text.charCodeAt(0));

export interface LineListener {
  /** A line of integers between colons. The array is reused. */
  numbers(fields: Float64Array, count: number): void;
  /** Any other line that is not empty. */
  text(line: string): void;
}

/** Splits lines into numbers straight from their bytes, since a trace has gigabytes of them. */
class LineSplitter {
  private fields = new Float64Array(64);
  private readonly decoder = new TextDecoder();

  constructor(private readonly listener: LineListener) {}

  /** `end` lies just past a line end. */
  split(bytes: Uint8Array, start: number, end: number): void {
    for (let at = start; at < end; ) at = this.line(bytes, at) + 1;
  }

  /** Returns where the line's end is. */
  private line(bytes: Uint8Array, start: number): number {
    let { fields } = this;
    let at = start;
    let count = 0;
    let byte = bytes[at];
    while (byte === SPACE || byte === TAB) byte = bytes[++at];
    if (byte === NEWLINE || byte === RETURN) return at;
    for (;;) {
      const sign = byte === MINUS ? -1 : 1;
      if (sign < 0) byte = bytes[++at];
      if (byte < ZERO || byte > NINE) break;
      let value = 0;
      for (; byte >= ZERO && byte <= NINE; byte = bytes[++at]) value = value * 10 + (byte - ZERO);
      if (value === Number.POSITIVE_INFINITY) break;
      if (count === fields.length) fields = this.fields = grown(fields, count + 1);
      fields[count++] = sign * value;
      if (byte === COLON) {
        byte = bytes[++at];
        continue;
      }
      while (byte === SPACE || byte === TAB) byte = bytes[++at];
      if (byte !== NEWLINE && byte !== RETURN) break;
      this.listener.numbers(fields, count);
      return at;
    }
    while (bytes[at] !== NEWLINE && bytes[at] !== RETURN) at++;
    this.listener.text(this.decoder.decode(bytes.subarray(start, at)).trim());
    return at;
  }
}

const isLineEnd = (byte: number): boolean => byte === NEWLINE || byte === RETURN;

/** Gives the listener every whole line. `lastLine` is asked for one that has no line end, and may be cut short. */
export async function readLines(
  files: Files,
  path: string,
  listener: LineListener,
): Promise<{ damage?: string; lastLine?(): void }> {
  const splitter = new LineSplitter(listener);
  let rest = new Uint8Array(256);
  let restLength = 0;
  const keep = (bytes: Uint8Array): void => {
    if (restLength + bytes.length > MAX_LINE_BYTES) {
      throw new InputError(`${path}: a line is longer than 64 MiB, which is the limit. The file is probably damaged.`);
    }
    rest = grown(rest, restLength + bytes.length);
    rest.set(bytes, restLength);
    restLength += bytes.length;
  };
  try {
    for await (const piece of streamUtf8(files, path)) {
      const first = piece.findIndex(isLineEnd) + 1;
      const last = first && piece.findLastIndex(isLineEnd) + 1;
      if (first > 0) {
        keep(piece.subarray(0, first));
        splitter.split(rest, 0, restLength);
        restLength = 0;
        splitter.split(piece, first, last);
      }
      keep(piece.subarray(last));
    }
  } catch (error) {
    if (error instanceof BrokenGzip) return { damage: error.damage };
    throw error;
  }
  if (restLength === 0) return {};
  keep(Uint8Array.of(NEWLINE));
  return { lastLine: () => splitter.split(rest, 0, restLength) };
}
