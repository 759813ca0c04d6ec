import type { Outputs } from "@rankscope/core";
import { Gzip, strToU8 } from "fflate";

const FLUSH_LENGTH = 1 << 16;

export type WriteText = (text: string) => void;

/** Writes a text that comes in many small parts. A name that ends in .gz makes it gzipped. */
export function writeTextFile(
  outputs: Outputs,
  path: string,
  fill: (write: WriteText) => Promise<void>,
): Promise<void> {
  return outputs.file(path, async (sink) => {
    const gzip = /\.gz$/i.test(path) ? new Gzip({ level: 1, mtime: 0 }, (bytes) => sink(bytes)) : undefined;
    let pending = "";
    const flush = (isLast: boolean): void => {
      if (gzip) gzip.push(strToU8(pending), isLast);
      else sink(pending);
      pending = "";
    };
    await fill((text) => {
      pending += text;
      if (pending.length >= FLUSH_LENGTH) flush(false);
    });
    flush(true);
  });
}
