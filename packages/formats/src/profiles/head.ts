/** UTF-8, or UTF-16 with a byte-order mark. */
export function decoderFor(head: Uint8Array): TextDecoder {
  const mark = (head[0] << 8) | head[1];
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8");
}

export function headText(head: Uint8Array): string {
  return decoderFor(head).decode(head);
}

export function isGzip(head: Uint8Array): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** The start of what a gzipped file holds, or nothing if that is damaged. */
export async function unzippedHead(head: Uint8Array): Promise<Uint8Array> {
  const { Gunzip } = await import("fflate");
  let start: Uint8Array = new Uint8Array(0);
  try {
    new Gunzip((piece) => {
      if (start.length === 0) start = piece;
    }).push(head.subarray(0, 2048));
  } catch {
    // No format is recognised in nothing.
  }
  return start.subarray(0, 4096);
}
