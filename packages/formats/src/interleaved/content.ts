import { type Candidate, type Files, isInputError, readBytes, streamBytes } from "@rankscope/core";

/** Small, because each piece that fails to unpack takes what was unpacked from it along. */
const PACKED_PIECE_BYTES = 64 << 10;
export const HEAD_BYTES = 64 << 10;

export const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

/** Gzip data that ends early or fails its checksum. */
export class BrokenGzip extends Error {}

async function* gunzip(pieces: AsyncIterator<Uint8Array> | Iterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  const source = new ReadableStream<BufferSource>({
    async pull(controller) {
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(value as BufferSource);
    },
    cancel: async () => void (await pieces.return?.()),
  });
  const reader = source.pipeThrough(new DecompressionStream("gzip")).getReader();
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) yield piece.value;
  } catch (error) {
    throw isInputError(error) ? error : new BrokenGzip("its gzip data is cut short or damaged");
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

/** A file's content piece by piece, unpacked if it is gzipped. Damaged gzip data ends in a BrokenGzip. */
export async function* streamContent(files: Files, path: string): AsyncGenerator<Uint8Array> {
  const isPacked = isGzip(await readBytes(files, path, 2));
  yield* isPacked ? gunzip(streamBytes(files, path, PACKED_PIECE_BYTES)) : streamBytes(files, path);
}

/** How a file's content begins, unpacked if it is gzipped. */
export async function contentHead({ head }: Pick<Candidate, "head">): Promise<Uint8Array> {
  if (!isGzip(head)) return head;
  const content = new Uint8Array(HEAD_BYTES);
  let length = 0;
  try {
    for await (const piece of gunzip([head].values())) {
      content.set(piece.subarray(0, HEAD_BYTES - length), length);
      length = Math.min(HEAD_BYTES, length + piece.length);
      if (length === HEAD_BYTES) break;
    }
  } catch (error) {
    // The head of a long file is always cut short.
    if (!(error instanceof BrokenGzip)) throw error;
  }
  return content.subarray(0, length);
}
