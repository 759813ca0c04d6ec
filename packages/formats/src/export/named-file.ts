import type { Outputs, Sink } from "@rankscope/core";

const FLUSH_LENGTH = 1 << 16;

async function gzipInto(sink: Sink): Promise<(data: Uint8Array | string, isLast?: boolean) => void> {
  const { Gzip, strToU8 } = await import("fflate");
  const gzip = new Gzip({ level: 1, mtime: 0 }, (bytes) => sink(bytes));
  return (data, isLast) => gzip.push(typeof data === "string" ? strToU8(data) : data, isLast);
}

/** Writes a file that may come in many small parts. A name that ends in .gz makes it gzipped. */
export function writeNamedFile(
  outputs: Outputs,
  path: string,
  fill: (write: Sink) => Promise<void> | void,
): Promise<void> {
  return outputs.file(path, async (sink) => {
    const gzip = /\.gz$/i.test(path) ? await gzipInto(sink) : undefined;
    const write = gzip ?? sink;
    let pending = "";
    await fill((data) => {
      const isText = typeof data === "string";
      if (isText) pending += data;
      if (isText && pending.length < FLUSH_LENGTH) return;
      write(pending);
      pending = "";
      if (!isText) write(data.slice());
    });
    write(pending);
    gzip?.("", true);
  });
}
