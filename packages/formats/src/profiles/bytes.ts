import { InputError } from "@rankscope/core";
import { isGzip } from "./head.js";

const MAX_UNPACKED_GIB = 8;

export function joinBytes(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** The pieces themselves, or what they unpack to if they are gzipped. */
export async function* unzipped(
  pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  path: string,
): AsyncGenerator<Uint8Array> {
  const { Gunzip } = await import("fflate");
  const ready: Uint8Array[] = [];
  const gunzip = new Gunzip((piece) => ready.push(piece));
  let isZipped: boolean | undefined;
  let unpacked = 0;
  const push = (piece: Uint8Array, isLast: boolean): Uint8Array[] => {
    try {
      gunzip.push(piece, isLast);
    } catch {
      throw new InputError(`${path}: the compressed data is damaged or cut short. Copy the file again.`);
    }
    for (const { length } of ready) unpacked += length;
    if (unpacked <= MAX_UNPACKED_GIB * 2 ** 30) return ready.splice(0);
    throw new InputError(`${path}: unpacks to more than ${MAX_UNPACKED_GIB} GiB, which is the limit for a profile.`);
  };
  for await (const piece of pieces) {
    isZipped ??= isGzip(piece);
    if (!isZipped) yield piece;
    // Deflate packs up to a thousandfold, so small steps keep what one step yields small.
    for (let at = 0; isZipped && at < piece.length; at += 1 << 14)
      yield* push(piece.subarray(at, at + (1 << 14)), false);
  }
  if (isZipped) yield* push(new Uint8Array(0), true);
}
