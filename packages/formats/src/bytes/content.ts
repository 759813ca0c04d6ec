import { type Files, formatBytes, InputError, isInputError, readBytes, streamBytes } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";

const PACKED_PIECE_BYTES = 64 << 10;
export const HEAD_BYTES = 64 << 10;
/** Traces pack to a tenth of their size or so, and a file of zeros to a thousandth. */
const MAX_RATIO = 500;
const ALWAYS_ALLOWED_BYTES = 256 << 20;

type Pieces = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

/** Whether a file is the gzipped copy of another in its folder. */
export const isCopy = (name: string, siblings: ReadonlySet<string>): boolean =>
  name.endsWith(".gz") && siblings.has(name.slice(0, -3));

/** Gzip data that ends early or fails its checksum. A reader that can use what came before catches it. */
export class BrokenGzip extends InputError {
  readonly damage = "its gzip data is cut short or damaged";

  constructor(path: string) {
    super(`${path}: its gzip data is cut short or damaged. Copy the file again.`);
  }
}

/** Refuses a file that unpacks to far more than any measurement of its size does. */
export function checkUnpackedSize(bytes: number, packedBytes: number, path: string): void {
  const limit = Math.max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * packedBytes);
  if (bytes <= limit) return;
  throw new InputError(
    `${path}: it unpacks to more than ${formatBytes(limit)}, the limit for a file of its size. ` +
      "Unpack it yourself if you trust it, and give the result.",
  );
}

export async function* gunzip(pieces: Pieces, packedBytes: number, path: string): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new DecompressionStream("gzip");
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  // A pipe would not do: Node's takes in thousands of pieces before it holds back.
  const feed = async (): Promise<void> => {
    for await (const piece of pieces) await writer.write(piece as BufferSource);
    await writer.close();
  };
  let readError: unknown;
  feed().catch((error) => {
    readError = error;
    return writer.abort(error).catch(() => undefined);
  });
  let bytes = 0;
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      bytes += piece.value.length;
      checkUnpackedSize(bytes, packedBytes, path);
      yield piece.value;
    }
  } catch (error) {
    throw [error, readError].find(isInputError) ?? new BrokenGzip(path);
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

/** A file's content piece by piece, unpacked if it is gzipped. */
export async function* streamContent(files: Files, path: string): AsyncGenerator<Uint8Array> {
  if (!isGzip(await readBytes(files, path, 2))) return yield* streamBytes(files, path);
  yield* gunzip(streamBytes(files, path, PACKED_PIECE_BYTES), (await files.stat(path))?.size ?? 0, path);
}

export function joinBytes(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(sum(pieces.map(({ length }) => length)));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** All of a file's content, unpacked if it is gzipped. */
export async function readContent(files: Files, path: string, maxMebibytes: number): Promise<Uint8Array> {
  const check = (bytes = 0, state = ""): void => {
    if (bytes <= maxMebibytes * 2 ** 20) return;
    throw new InputError(`${path}: larger than ${maxMebibytes} MiB${state}, the limit for a file of this kind.`);
  };
  check((await files.stat(path))?.size);
  const stored = await readBytes(files, path);
  if (!isGzip(stored)) return stored;
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of gunzip([stored], stored.length, path)) {
    bytes += piece.length;
    check(bytes, " when unpacked");
    pieces.push(piece);
  }
  return joinBytes(pieces);
}

/** What the first bytes of a file unpack to, or they themselves. Unlike `gunzip`, it loses nothing at their end. */
export async function contentHead(head: Uint8Array): Promise<Uint8Array> {
  if (!isGzip(head)) return head;
  const { Gunzip } = await import("fflate");
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  const inflater = new Gunzip((piece) => {
    bytes += piece.length;
    pieces.push(piece);
  });
  try {
    for (let at = 0; at < head.length && bytes < HEAD_BYTES; at += 1024) inflater.push(head.subarray(at, at + 1024));
  } catch {
    // What came before the damage still tells the format.
  }
  return joinBytes(pieces).subarray(0, HEAD_BYTES);
}

export const textAt = (bytes: Uint8Array, at: number, length: number): string =>
  String.fromCharCode(...bytes.subarray(at, at + length));

export const isTar = (content: Uint8Array): boolean => textAt(content, 257, 5) === "ustar";
export const isZip = (head: Uint8Array): boolean => textAt(head, 0, 4) === "PK\x03\x04";
