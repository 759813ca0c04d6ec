import { InputError } from "../errors.js";

export interface FileEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

export interface OpenFile {
  readonly size: number;
  /** Fills `into` from `position`, and returns how many bytes there were. */
  read(into: Uint8Array, position: number): Promise<number>;
  close(): void;
}

/** Where readers get their bytes: a disk, files dropped on a page, or memory. Paths are separated by "/". */
export interface Files {
  /** Undefined if there is nothing at `path`. */
  stat(path: string): Promise<{ readonly isFolder: boolean; readonly size: number } | undefined>;
  list(folder: string): Promise<FileEntry[]>;
  /** Throws an InputError if the file cannot be read. */
  open(path: string): Promise<OpenFile>;
}

export function joinPath(folder: string, name: string): string {
  return folder === "." || folder === "" ? name : `${folder.replace(/\/+$/, "")}/${name}`;
}

export function folderOf(path: string): string {
  const slash = path.replace(/\/+$/, "").lastIndexOf("/");
  return slash < 0 ? "." : path.slice(0, slash) || "/";
}

export function nameOf(path: string): string {
  return path.replace(/\/+$/, "").replace(/^.*\//s, "");
}

const MAX_WHOLE_FILE = 2 ** 31 - 1;

/** `length` bytes of a file from `start`, or all of it. */
export async function readBytes(
  files: Files,
  path: string,
  length = Number.POSITIVE_INFINITY,
  start = 0,
): Promise<Uint8Array> {
  const file = await files.open(path);
  try {
    const size = Math.max(0, Math.min(length, file.size - start));
    if (size > MAX_WHOLE_FILE) throw new InputError(`${path}: larger than 2 GiB, the limit for a file of this kind.`);
    const bytes = new Uint8Array(size);
    return bytes.subarray(0, await file.read(bytes, start));
  } finally {
    file.close();
  }
}

/** A file piece by piece. Each piece is the caller's to keep. */
export async function* streamBytes(files: Files, path: string, pieceBytes = 1 << 20): AsyncGenerator<Uint8Array> {
  const file = await files.open(path);
  try {
    for (let position = 0; position < file.size; position += pieceBytes) {
      const piece = new Uint8Array(Math.min(pieceBytes, file.size - position));
      yield piece.subarray(0, await file.read(piece, position));
    }
  } finally {
    file.close();
  }
}
