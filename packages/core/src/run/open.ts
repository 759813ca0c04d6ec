import { type Files, joinPath, readBytes } from "../contracts/files.js";
import type { Host } from "../contracts/host.js";
import type { Plugin, Reader } from "../contracts/plugin.js";
import { InputError } from "../errors.js";
import { Run, type Settings } from "./run.js";

const HEAD_BYTES = 64 << 10;
const MAX_FOLDER_DEPTH = 3;
/** A home folder given by mistake is refused after this many files, not searched to the end. */
const MAX_FILES_TRIED = 20_000;
const KINDS: readonly Reader["kind"][] = ["trace", "profile", "counters"];

export interface FoundRun {
  readonly path: string;
  readonly reader: Reader;
}

class RunFinder {
  private tried = 0;

  constructor(
    private readonly files: Files,
    private readonly readers: readonly Reader[],
  ) {}

  async inFile(path: string, size: number): Promise<FoundRun | undefined> {
    this.tried++;
    const head = await readBytes(this.files, path, HEAD_BYTES);
    const tail = (): Promise<Uint8Array> => readBytes(this.files, path, HEAD_BYTES, Math.max(0, size - HEAD_BYTES));
    for (const reader of this.readers) {
      if (await reader.recognise({ path, size, head, tail })) return { reader, path: reader.runOf?.(path) ?? path };
    }
    return undefined;
  }

  /** The runs of the best kind in a folder itself, or else those in the folders below it. */
  async inFolder(folder: string, depth: number): Promise<FoundRun[]> {
    const entries = (await this.files.list(folder)).filter(({ name }) => !name.startsWith("."));
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    const found: FoundRun[] = [];
    /** Files that differ only in their numbers and belong to a known run need no look. */
    const runOfShape = new Map<string, FoundRun>();
    for (const { name, isFolder } of entries) {
      if (isFolder || this.tried > MAX_FILES_TRIED) continue;
      const path = joinPath(folder, name);
      const shape = name.replace(/\d+/g, "0");
      const like = runOfShape.get(shape);
      if (like && like.reader.runOf?.(path) === like.path) continue;
      const size = (await this.files.stat(path))?.size;
      const run = size ? await this.inFile(path, size) : undefined;
      if (run) found.push(run);
      if (run) runOfShape.set(shape, run);
    }
    const best = Math.min(...found.map(({ reader }) => KINDS.indexOf(reader.kind)));
    const runs = found.filter(({ reader }) => reader.kind === KINDS[best]);
    for (const { name, isFolder } of found.length === 0 && depth < MAX_FOLDER_DEPTH ? entries : []) {
      if (isFolder) runs.push(...(await this.inFolder(joinPath(folder, name), depth + 1)));
    }
    return [...new Map(runs.map((run) => [run.path, run])).values()];
  }
}

/** The runs at a path, told by their content. It is empty if no reader knows what is there. */
export async function findRuns(path: string, files: Files, plugins: readonly Plugin[]): Promise<FoundRun[]> {
  const stat = await files.stat(path);
  if (!stat)
    throw new InputError(`${path}: no such file or folder. Give a trace, a profile or the folder that holds one.`);
  // Later plugins come first, so that a user's reader can take over a format.
  const finder = new RunFinder(
    files,
    plugins.toReversed().flatMap((plugin) => plugin.readers ?? []),
  );
  if (stat.isFolder) return finder.inFolder(path, 0);
  const run = await finder.inFile(path, stat.size);
  return run ? [run] : [];
}

export interface OpenOptions {
  readonly host: Host;
  readonly plugins: readonly Plugin[];
  readonly settings?: Settings;
}

/** Opens the one run at a path: a file, or the folder that holds it. */
export async function readRun(path: string, options: OpenOptions): Promise<Run> {
  const { host, plugins } = options;
  const found = await findRuns(path, host.files, plugins);
  if (found.length > 1) {
    const listed = found.slice(0, 20).map((run) => `\n  ${run.path} (${run.reader.name})`);
    const more = found.length > 20 ? `\n  and ${found.length - 20} more` : "";
    throw new InputError(`${path} holds ${found.length} runs. Give the one you mean:${listed.join("")}${more}`);
  }
  if (found.length === 0) {
    const stat = await host.files.stat(path);
    const cause = stat?.isFolder
      ? "no trace or profile in this folder"
      : stat?.size
        ? "not a trace or profile"
        : "the file is empty";
    const formats = plugins.flatMap((plugin) => plugin.readers ?? []).map((reader) => reader.name);
    throw new InputError(`${path}: ${cause}. Give a run in one of these formats: ${formats.join(", ")}.`);
  }
  const [{ reader, path: runPath }] = found;
  return Run.create({ ...options, path, format: reader.name, data: await reader.read(runPath, host) });
}
