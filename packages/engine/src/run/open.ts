import type { Host, Plugin, Reader, RunData } from "@rankscope/core";
import { type Files, InputError, isInputError, type Run, readBytes, type Settings } from "@rankscope/core";
import { folderOf, joinPath, messageOf } from "@rankscope/core/internal";
import { createRun } from "./run.js";

const HEAD_BYTES = 64 << 10;
const MAX_FOLDER_DEPTH = 3;
/** A home folder given by mistake is refused after this many files, not searched to the end. */
const MAX_FILES_TRIED = 20_000;
const MAX_LISTED = 20;
const KINDS: readonly Reader["kind"][] = ["trace", "profile", "counters", "unreadable"];

export interface FoundRun {
  /** A file or folder that opens it. */
  readonly path: string;
  /** What its reader is given, which for a run of many files need not exist. */
  readonly whole: string;
  /** One of its files. */
  readonly file: string;
  readonly reader: Reader;
}

/** The runs of the best kind, and the profiles that cannot be theirs, each once. One piece of advice is enough. */
function best(found: readonly FoundRun[]): FoundRun[] {
  const kind = KINDS.find((one) => found.some(({ reader }) => reader.kind === one));
  const first = found.filter(({ reader }) => reader.kind === kind);
  const isOtherRun = ({ reader: { kind: own, name } }: FoundRun): boolean =>
    own === "profile" && first.every(({ reader }) => reader.companions?.includes(name) === false);
  const runs = new Map([...first, ...found.filter(isOtherRun)].map((run) => [run.whole, run]));
  return [...runs.values()].slice(0, kind === "unreadable" ? 1 : undefined);
}

const isMeasurement = ({ reader }: FoundRun): boolean => reader.kind === "trace" || reader.kind === "profile";

/** Numbers go by their value, so that a series is listed in its order. */
const sortKey = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));

class RunFinder {
  /** The first file or folder that could not be looked at. */
  obstacle?: InputError;
  private tried = 0;

  constructor(
    private readonly files: Files,
    private readonly readers: readonly Reader[],
  ) {}

  async inFile(path: string, size: number, siblings?: ReadonlySet<string>): Promise<FoundRun | undefined> {
    this.tried++;
    const head = await readBytes(this.files, path, HEAD_BYTES);
    const tail = (): Promise<Uint8Array> => readBytes(this.files, path, HEAD_BYTES, Math.max(0, size - HEAD_BYTES));
    for (const reader of this.readers) {
      if (await reader.recognise({ path, size, head, tail })) return this.runOf(reader, path, siblings);
    }
    return undefined;
  }

  /** The runs in a folder itself, or else those in the folders below it. */
  async inFolder(folder: string, depth: number): Promise<FoundRun[]> {
    const entries = (await this.files.list(folder))
      .filter(({ name }) => !name.startsWith("."))
      .map((entry) => ({ ...entry, key: sortKey(entry.name) }))
      .sort((a, b) => (a.key < b.key ? -1 : 1));
    const names = new Set(entries.map(({ name }) => name));
    const found: FoundRun[] = [];
    /** Files that differ only in their numbers and belong to a known run need no look. */
    const runOfShape = new Map<string, FoundRun>();
    for (const { name, isFolder } of entries) {
      const isCopy = name.endsWith(".gz") && names.has(name.slice(0, -3));
      if (isFolder || isCopy || this.tried > MAX_FILES_TRIED) continue;
      const path = joinPath(folder, name);
      const shape = name.replace(/\d+/g, "0");
      const like = runOfShape.get(shape);
      if (like && (await like.reader.runOf?.(path, names, this.files)) === like.whole) continue;
      const run = await this.unlessRefused(async () => {
        const size = (await this.files.stat(path))?.size;
        return size ? this.inFile(path, size, names) : undefined;
      });
      if (run) found.push(run);
      if (run) runOfShape.set(shape, run);
    }
    const isFolderItself = ({ whole }: FoundRun): boolean => joinPath(whole, "x") === joinPath(folder, "x");
    if (found.some(isMeasurement) || depth === MAX_FOLDER_DEPTH) {
      const runs = best(found);
      // The folder's name would stand for all of them again.
      return runs.map((run) => (runs.length > 1 && isFolderItself(run) ? { ...run, path: run.file } : run));
    }
    const below: FoundRun[] = [];
    for (const { name, isFolder } of entries) {
      if (!isFolder || this.tried++ > MAX_FILES_TRIED) continue;
      below.push(...((await this.unlessRefused(() => this.inFolder(joinPath(folder, name), depth + 1))) ?? []));
    }
    // Its files may lie in folders of their own, as TAU's do with several metrics.
    const own = below.find((run) => isMeasurement(run) && isFolderItself(run));
    if (own) return [{ ...own, path: folder }];
    // A trace in one folder and a profile in the next are two runs.
    const measured = new Map(below.filter(isMeasurement).map((run) => [run.whole, run]));
    return measured.size > 0 ? [...measured.values()] : best([...found, ...below]);
  }

  private async runOf(reader: Reader, file: string, siblings?: ReadonlySet<string>): Promise<FoundRun> {
    const whole = (await reader.runOf?.(file, siblings, this.files)) ?? file;
    return { reader, whole, file, path: whole === file || (await this.files.stat(whole)) ? whole : file };
  }

  /** Somebody else's file in a shared folder must not hide the run beside it. */
  private async unlessRefused<T>(look: () => Promise<T>): Promise<T | undefined> {
    try {
      return await look();
    } catch (error) {
      if (!isInputError(error)) throw error;
      this.obstacle ??= error;
      return undefined;
    }
  }
}

/** Later plugins come first, so that a user's reader can take over a format. */
const readersOf = (plugins: readonly Plugin[]): Reader[] => plugins.toReversed().flatMap(({ readers = [] }) => readers);

/** The runs at a path, told by their content. It is empty if no reader knows what is there. */
export async function findRuns(path: string, files: Files, plugins: readonly Plugin[]): Promise<FoundRun[]> {
  const stat = await files.stat(path);
  if (!stat)
    throw new InputError(`${path}: no such file or folder. Give a trace, a profile or the folder that holds one.`);
  const finder = new RunFinder(files, readersOf(plugins));
  const found = stat.isFolder ? await finder.inFolder(path, 0) : [(await finder.inFile(path, stat.size)) ?? []].flat();
  if (found.length === 0 && finder.obstacle) throw finder.obstacle;
  return found;
}

export interface OpenOptions {
  readonly host: Host;
  readonly plugins: readonly Plugin[];
  readonly settings?: Settings;
}

/** The profiles beside a file that open. */
async function profilesBeside(file: string, { host, plugins }: OpenOptions): Promise<string[]> {
  const readers = readersOf(plugins).filter(({ kind }) => kind === "profile");
  const found = await new RunFinder(host.files, readers).inFolder(folderOf(file), MAX_FOLDER_DEPTH).catch(() => []);
  const readable: string[] = [];
  for (const { reader, whole, file: path } of found.slice(0, MAX_LISTED))
    if (await reader.read(whole, host).catch(() => undefined)) readable.push(path);
  return readable;
}

/** If a trace is refused, the refusal names the profiles that can be opened in its place. */
export async function readFound({ reader, whole }: FoundRun, options: OpenOptions): Promise<RunData> {
  try {
    return await reader.read(whole, options.host);
  } catch (error) {
    const profiles = isInputError(error) && reader.kind === "trace" ? await profilesBeside(whole, options) : [];
    if (profiles.length === 0) throw error;
    throw new InputError(`${messageOf(error)} A profile beside it can be opened:\n  ${profiles.join("\n  ")}`);
  }
}

/** Opens the one run at a path: a file, or the folder that holds it. */
export async function readRun(path: string, options: OpenOptions): Promise<Run> {
  const { host, plugins } = options;
  const found = await findRuns(path, host.files, plugins);
  if (found.length > 1) {
    const listed = found.slice(0, MAX_LISTED).map((run) => `\n  ${run.path} (${run.reader.name})`);
    const more = found.length > MAX_LISTED ? `\n  and ${found.length - MAX_LISTED} more` : "";
    throw new InputError(`${path} holds ${found.length} runs. Give the one you mean:${listed.join("")}${more}`);
  }
  if (found.length === 0) {
    const stat = await host.files.stat(path);
    const cause = stat?.isFolder
      ? "no trace or profile in this folder"
      : stat?.size
        ? "not a trace or profile"
        : "the file is empty";
    const readers = plugins.flatMap((plugin) => plugin.readers ?? []).filter(({ kind }) => kind !== "unreadable");
    const formats = readers.map(({ name }) => name).join(", ");
    throw new InputError(`${path}: ${cause}. Give a run in one of these formats: ${formats}.`);
  }
  return createRun({ ...options, path, format: found[0].reader.name, data: await readFound(found[0], options) });
}
