import {
  type Files,
  findRuns,
  folderOf,
  InputError,
  isInputError,
  type OpenOptions,
  Run,
  readBytes,
  readRun,
} from "@rankscope/core";
import { isArchive as isCubeArchive } from "../cube/layout.js";
import { contentHead, HEAD_BYTES } from "../interleaved/content.js";

const TAR_MAGIC_AT = 257;
const ZIP_NAME_AT = 30;

interface Archive {
  readonly file: string;
  readonly kind: "tar" | "zip";
}

async function kindOf(file: string, files: Files): Promise<Archive["kind"] | undefined> {
  const head = await readBytes(files, file, HEAD_BYTES);
  const textAt = (bytes: Uint8Array, at: number): string => String.fromCharCode(...bytes.subarray(at, at + 20));
  // Spreadsheets are zip files, and CUBE profiles are tar files.
  if (textAt(head, 0).startsWith("PK\x03\x04"))
    return /^(\[Content_Types|mimetype|_rels|docProps|xl\/)/.test(textAt(head, ZIP_NAME_AT)) ? undefined : "zip";
  return !isCubeArchive(head) && textAt(await contentHead({ head }), TAR_MAGIC_AT).startsWith("ustar")
    ? "tar"
    : undefined;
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

export async function isArchive(path: string, files: Files): Promise<boolean> {
  return (await archiveOf(path, files)) !== undefined;
}

/** As `readRun`, but a tar or zip archive opens like the folder in it. It is unpacked under `scratch`. */
export async function readRunOrArchive(path: string, options: OpenOptions, scratch?: string): Promise<Run> {
  const { host, plugins } = options;
  const archive = await archiveOf(path, host.files);
  if (!archive) return readRun(path, options);
  const folder = await (await import("./unpack.js")).unpack(archive.file, archive.kind, scratch);
  const shown = (message: string): string => message.replaceAll(folder, () => archive.file);
  try {
    let inner = folder + path.slice(archive.file.length);
    // However deep the one result folder was when it was packed.
    while ((await host.files.stat(inner))?.isFolder) {
      const entries = await host.files.list(inner);
      if (entries.length !== 1) break;
      inner += `/${entries[0].name}`;
    }
    const found = await findRuns(inner, host.files, plugins);
    // With none or several, this says so.
    if (found.length !== 1) return await readRun(inner, options);
    const data = await found[0].reader.read(found[0].path, host);
    const warnings = data.warnings?.map((warning) => ({ ...warning, message: shown(warning.message) }));
    return Run.create({ ...options, path, format: found[0].reader.name, data: { ...data, warnings } });
  } catch (error) {
    throw isInputError(error) ? new InputError(shown(error.message)) : error;
  }
}
