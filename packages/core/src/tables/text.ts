import { type Files, readBytes } from "../contracts/files.js";
import { InputError } from "../errors.js";

const MAX_BYTES = 64 << 20;
/** Binary files, and UTF-16 without its mark, have a zero among their first characters. */
const HEAD = 16;

/**
 * A text file that a person saved: UTF-8, or UTF-16 with a byte-order mark. Every line end becomes "\n", and
 * the fences of a Markdown code block become empty lines.
 */
export async function readText(files: Files, path: string): Promise<string> {
  if (((await files.stat(path))?.size ?? 0) > MAX_BYTES) {
    throw new InputError(`${path}: larger than 64 MiB, the limit for a table. Keep only the rows that are needed.`);
  }
  const bytes = await readBytes(files, path);
  const mark = (bytes[0] << 8) | bytes[1];
  if (mark === 0x504b && bytes[2] === 3) {
    throw new InputError(`${path}: this is a workbook or a ZIP archive, not text. Save the sheet as CSV.`);
  }
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.slice(0, HEAD).includes("\0")) throw new InputError(`${path}: this is not UTF-8 text. Save it as UTF-8.`);
  return (
    text
      .normalize()
      .replace(/\r+\n?/g, "\n")
      // Job logs have holes where two writers met. The mark keeps the digits on either side from joining.
      .replaceAll("\0", "\ufffd")
      .replace(/^```\w*$/gm, "")
  );
}
