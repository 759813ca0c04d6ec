import { type Files, type Host, InputError, isInputError, type Run } from "@rankscope/core";
import { folderOf, joinPath } from "@rankscope/core/internal";
import { createRun, findRuns, type OpenOptions, readFound, readRun } from "@rankscope/engine";
import { type ArchiveKind, kindOf } from "./kind.js";

const ARCHIVE_NAME = /^[^.].*\.(tar|tar\.gz|tgz|zip)$/i;

interface Archive {
  readonly file: string;
  readonly kind: ArchiveKind;
}

/** The archive that a path names, or leads into as `results.tar.gz/run-8` does. */
async function archiveOf(path: string, files: Files): Promise<Archive | undefined> {
  for (let file = path; file !== folderOf(file); file = folderOf(file)) {
    const stat = await files.stat(file).catch(() => undefined);
    if (!stat) continue;
    const kind = stat.isFolder || stat.size === 0 ? undefined : await kindOf(file, files);
    return kind && { file, kind };
  }
  return undefined;
}

/** Whether a path is a tar or zip archive, or leads into one. */
export async function isArchive(path: string, files: Files): Promise<boolean> {
  return (await archiveOf(path, files)) !== undefined;
}

/** The archive in a folder that holds no run besides. */
async function archiveIn(folder: string, { host: { files }, plugins }: OpenOptions): Promise<Archive | undefined> {
  if (!(await files.stat(folder))?.isFolder) return undefined;
  const names = (await files.list(folder)).filter(({ name, isFolder }) => !isFolder && ARCHIVE_NAME.test(name));
  if (names.length === 0 || (await findRuns(folder, files, plugins)).length > 0) return undefined;
  const paths = names.map(({ name }) => joinPath(folder, name)).sort();
  if (paths.length === 1) return archiveOf(paths[0], files);
  const listed = paths.slice(0, 20).map((path) => `\n  ${path}`);
  throw new InputError(`${folder} holds ${paths.length} archives. Give the one you mean:${listed.join("")}`);
}

/** By host and archive, so that a series of runs is unpacked once. */
const unpacked = new WeakMap<Host, Map<string, Promise<string>>>();

interface Unpacked {
  /** What the user's path leads to in the scratch folder. */
  readonly inner: string;
  /** Puts the archive's path for the scratch folder's. */
  shown(text: string): string;
}

async function unpackFor(path: string, { file, kind }: Archive, host: Host, scratch?: string): Promise<Unpacked> {
  const { unpack } = await import("./unpack.js");
  const folders = unpacked.get(host) ?? new Map<string, Promise<string>>();
  const pending = folders.get(file) ?? unpack(file, kind, scratch);
  unpacked.set(host, folders.set(file, pending));
  const folder = await pending;
  let inner = folder + (path.startsWith(file) ? path.slice(file.length) : "");
  // However deep the one result folder was when it was packed.
  while ((await host.files.stat(inner))?.isFolder) {
    const entries = await host.files.list(inner);
    if (entries.length !== 1 || !entries[0].isFolder) break;
    inner += `/${entries[0].name}`;
  }
  return { inner, shown: (text) => text.replaceAll(folder, () => file) };
}

/** Gives `use` what a path stands for, which for an archive is a folder under `scratch`. */
async function inside<T>(
  path: string,
  options: OpenOptions,
  scratch: string | undefined,
  use: (place: Unpacked) => Promise<T>,
): Promise<T> {
  const archive = (await archiveOf(path, options.host.files)) ?? (await archiveIn(path, options));
  if (!archive) return use({ inner: path, shown: (text) => text });
  const place = await unpackFor(path, archive, options.host, scratch);
  return use(place).catch((error) => {
    throw isInputError(error) ? new InputError(place.shown(error.message)) : error;
  });
}

/** The paths that open each run of a folder or archive. */
export function pathsOfRuns(path: string, options: OpenOptions, scratch?: string): Promise<string[]> {
  return inside(path, options, scratch, async ({ inner, shown }) =>
    (await findRuns(inner, options.host.files, options.plugins)).map((run) => shown(run.path)),
  );
}

/** As `readRun`, but a tar or zip archive opens like the folder in it. */
export function readRunOrArchive(path: string, options: OpenOptions, scratch?: string): Promise<Run> {
  const { host, plugins } = options;
  return inside(path, options, scratch, async ({ inner, shown }) => {
    const found = inner === path ? [] : await findRuns(inner, host.files, plugins);
    // With none or several, this says so.
    if (found.length !== 1) return readRun(inner, options);
    const data = await readFound(found[0], options);
    const warnings = data.warnings?.map((warning) => ({ ...warning, message: shown(warning.message) }));
    return createRun({ ...options, path, format: found[0].reader.name, data: { ...data, warnings } });
  });
}
