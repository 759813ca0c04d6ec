import { folderOf, joinPath, nameOf } from "@rankscope/core";

/** Stands for the part of their names in which the files of one run differ. */
export const WILDCARD = "*";
/** PyTorch's handler for TensorBoard puts the host, the process and the time before this. */
export const PYTORCH_SUFFIX = /\.pt\.trace\.json(\.gz)?$/;
export const RANK_IN_NAME = /(rank[-_.]?)\d+/i;

/** Where the JSON starts, below any output of the job, or -1. */
export function jsonStart(text: string): number {
  const match = /^[ \t]{0,80}(?=\[\s*[{\]]|\{\s*")/m.exec(text);
  return match ? match.index + match[0].length : -1;
}

export function isChromeTrace(text: string): boolean {
  const start = jsonStart(text);
  return start >= 0 && (text[start] === "[" ? /"ph"\s*:/ : /"traceEvents"\s*:/).test(text);
}

/**
 * The files of a folder that are named alike may be one run. A file that the user named brings its siblings
 * along only if its name says that it is one rank's.
 */
export function runOfFile(file: string, siblings?: ReadonlySet<string>): string {
  const name = nameOf(file);
  const alike = PYTORCH_SUFFIX.test(name) ? WILDCARD + PYTORCH_SUFFIX.exec(name)?.[0] : name.replace(/\d+/g, WILDCARD);
  const pattern = !siblings || RANK_IN_NAME.test(name) ? name.replace(RANK_IN_NAME, `$1${WILDCARD}`) : alike;
  return pattern === name ? file : joinPath(folderOf(file), pattern);
}
