import { type Files, InputError } from "@rankscope/core";
import { streamContent } from "./bytes/content.js";
import { decodeText, NOISE, withUnixLineEnds } from "./bytes/text.js";

const MAX_LENGTH = 64 * 2 ** 20;

/** The text of a file that holds a tool's report, perhaps amid a job's output or pasted from a web page. */
export async function readReport(files: Files, path: string): Promise<string> {
  let text = "";
  for await (const piece of decodeText(streamContent(files, path))) {
    text += piece;
    if (text.length > MAX_LENGTH)
      throw new InputError(`${path}: larger than 64 MiB, the limit. Copy the report into a file of its own.`);
  }
  return withUnixLineEnds(text).replace(NOISE, "").replaceAll("\u00a0", " ");
}
