import { type Host, InputError, isInputError, type Plugin, type Reader, type Run } from "@rankscope/core";
import { findRuns, readRun } from "@rankscope/engine";
import { withArchivesUnpacked } from "./archives.js";
import { type Dropped, droppedFiles } from "./files.js";

export interface Opened {
  /** With their archives unpacked, so that they open again at once. */
  readonly drops: readonly Dropped[][];
  /** What of the last drop could not be opened, and why. */
  readonly problems: readonly string[];
}

/** A file manager hands over its files by the alphabet, in which "after" comes first. */
const EARLIER = /(?<![a-z])(before|old|orig(inal)?|base(line)?)(?![a-z])/i;

const isReadable = ({ reader }: { reader: Reader }): boolean => reader.kind !== "unreadable";
const topOf = ({ path }: Dropped): string => path.split("/")[0];
/** The files of one run differ only in their endings, as "traces.otf2", "traces.def" and "traces" do. */
const stemOf = (name: string): string => name.replace(/(?<=.)\..*/s, "");

/** The runs of one drop, in the order in which they were given. */
export async function openDrop(
  given: readonly Dropped[],
  plugins: readonly Plugin[],
  shared: Omit<Host, "files">,
): Promise<{ dropped: Dropped[]; runs: Run[]; problems: string[] }> {
  const problems: string[] = [];
  const attempt = <T>(action: Promise<T>): Promise<T | undefined> =>
    action.catch((error) => {
      if (!isInputError(error)) throw error;
      problems.push(error.message);
      return undefined;
    });
  const dropped = await withArchivesUnpacked(given, attempt);
  const host = { ...shared, files: droppedFiles(dropped) };
  const tops = [...new Set(dropped.map(topOf))].sort((a, b) => Number(EARLIER.test(b)) - Number(EARLIER.test(a)));
  const files = new Set(dropped.map(({ path }) => path));
  const looseFiles = droppedFiles(dropped.filter(({ path }) => !path.includes("/")));
  const loose = (await findRuns(".", looseFiles, plugins).catch(() => [])).filter(isReadable);
  const stems = new Set(loose.map(({ path }) => stemOf(path)));

  const paths = new Map<string, string>();
  for (const top of tops) {
    const found = await findRuns(top, host.files, plugins).catch(() => []);
    const own = files.has(top) && loose.find(({ whole }) => whole === found[0]?.whole);
    // A run of many loose files is named after the first.
    if (own) paths.set(own.whole, own.path === "." ? (paths.get(own.whole) ?? top) : own.path);
    // These belong to a loose run: its other files and folders, and its own profile.
    else if (files.has(top) ? stems.has(stemOf(top)) || found.some(isReadable) : stems.has(top)) continue;
    // Where none is found, opening it says why.
    else for (const path of found.length > 1 ? found.map((run) => run.path) : [top]) paths.set(path, path);
  }
  const runs: Run[] = [];
  for (const path of paths.values()) {
    const run = await attempt(readRun(path, { host, plugins }));
    if (run) runs.push(run);
  }
  if (runs.length === 0) {
    const nothing = "There is no file in that. Drop a trace, a profile or the folder that holds one.";
    throw new InputError(problems.slice(0, 5).join("\n") || nothing);
  }
  return { dropped, runs, problems };
}
