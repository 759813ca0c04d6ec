import type { Candidate, Files } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { contentHead, isTar, isZip, streamContent } from "./content.js";

/** UTF-8, or UTF-16 with a byte-order mark. */
export function decoderFor(head: Uint8Array): TextDecoder {
  const mark = (head[0] << 8) | head[1];
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8");
}

export const textOf = (bytes: Uint8Array): string => decoderFor(bytes).decode(bytes);

/** Every reader asks about every file. */
const headTexts = new WeakMap<Uint8Array, Promise<string>>();

/** How a file's text begins, gzipped or not. It is empty for an archive, whose members would show through. */
export function headText(head: Uint8Array): Promise<string> {
  const text =
    headTexts.get(head) ??
    contentHead(head).then((content) => (isTar(content) || isZip(content) ? "" : textOf(content)));
  headTexts.set(head, text);
  return text;
}

/** For a report that any amount of a job's output may stand above. */
export async function isInHeadOrTail(sign: RegExp, { size, head, tail }: Candidate): Promise<boolean> {
  const text = await headText(head);
  return sign.test(text) || (text !== "" && size > head.length && sign.test(decoderFor(head).decode(await tail())));
}

export function withUnixLineEnds(text: string): string {
  return text.includes("\r") ? text.replace(/\r+\n?/g, "\n") : text;
}

export async function* decodeText(pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const piece of pieces) {
    decoder ??= decoderFor(piece);
    yield decoder.decode(piece, { stream: true });
  }
}

/** A file's text as UTF-8, for a reader that scans bytes. */
export async function* streamUtf8(files: Files, path: string): AsyncGenerator<Uint8Array> {
  let decoder: TextDecoder | undefined;
  for await (const piece of streamContent(files, path)) {
    decoder ??= decoderFor(piece);
    yield decoder.encoding === "utf-8" ? piece : new TextEncoder().encode(decoder.decode(piece, { stream: true }));
  }
}

/** A terminal's colours, and the zeros that a file system leaves where two ranks wrote to one log. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
export const NOISE = /\x1b\[[\d;]{0,40}m|\0/g;

/** Shows `visit` each line that is not empty, trimmed. A last line with no line end may have been cut short. */
export async function eachLine(
  files: Files,
  path: string,
  visit: (line: string, isWhole: boolean) => void,
): Promise<void> {
  const show = (written: string, isWhole: boolean): void => {
    const line = written.replace(NOISE, "").trim();
    if (line) visit(line, isWhole);
  };
  let rest = "";
  for await (const text of decodeText(streamContent(files, path))) {
    const lines = text.split(/[\r\n]+/);
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    checkLimit("nameLength", rest.length, path);
    for (const line of lines) show(line, true);
  }
  show(rest, false);
}
