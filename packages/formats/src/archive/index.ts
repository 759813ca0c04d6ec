import {
  type Files,
  findRuns,
  folderOf,
  InputError,
  isInputError,
  joinPath,
  type OpenOptions,
  Run,
  readRun,
} from "@rankscope/core";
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

/** As `readRun`, but a tar or zip archive opens like the folder in it. It is unpacked under `scratch`. */
export async function readRunOrArchive(path: string, options: OpenOptions, scratch?: string): Promise<Run> {
  const { host, plugins } = options;
  const archive = (await archiveOf(path, host.files)) ?? (await archiveIn(path, options));
  if (!archive) return readRun(path, options);
  const folder = await (await import("./unpack.js")).unpack(archive.file, archive.kind, scratch);
  const shown = (message: string): string => message.replaceAll(folder, () => archive.file);
  try {
    let inner = folder + (path.startsWith(archive.file) ? path.slice(archive.file.length) : "");
    // However deep the one result folder was when it was packed.
    while ((await host.files.stat(inner))?.isFolder) {
      const entries = await host.files.list(inner);
      if (entries.length !== 1 || !entries[0].isFolder) break;
      inner += `/${entries[0].name}`;
    }
    const found = await findRuns(inner, host.files, plugins);
    // With none or several, this says so.
    if (found.length !== 1) return await readRun(inner, options);
    const data = await found[0].reader.read(found[0].whole, host);
    const warnings = data.warnings?.map((warning) => ({ ...warning, message: shown(warning.message) }));
    return Run.create({ ...options, path, format: found[0].reader.name, data: { ...data, warnings } });
  } catch (error) {
    throw isInputError(error) ? new InputError(shown(error.message)) : error;
  }
}
