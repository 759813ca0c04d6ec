import fs from "node:fs";
import type { Files, OpenFile } from "../contracts/files.js";
import { InputError } from "../errors.js";
import { pause } from "../pause.js";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "a folder, where a file is needed",
  ENOTDIR: "part of the path is not a folder",
  ELOOP: "a symbolic link that leads back to itself",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file has reached the size that ulimit -f allows",
  EROFS: "the file system is read-only",
};

/** Runs a file operation, and reports the system's refusal in the user's terms. A closed pipe is no refusal. */
export function onFile<T>(path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    throw syscall && code !== "EPIPE" ? new InputError(`${path}: ${CAUSES[code ?? ""] ?? message}.`) : error;
  }
}

function open(path: string): OpenFile {
  // Opening a named pipe would otherwise wait for a writer.
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const stat = fs.fstatSync(descriptor);
  if (!stat.isFile()) {
    fs.closeSync(descriptor);
    throw new InputError(`${path}: not a regular file. Save it to a file first.`);
  }
  return {
    size: stat.size,
    async read(into, position) {
      await pause();
      let filled = 0;
      for (let got = 1; got > 0 && filled < into.length; filled += got) {
        got = onFile(path, () => fs.readSync(descriptor, into, filled, into.length - filled, position + filled));
      }
      return filled;
    },
    close: () => fs.closeSync(descriptor),
  };
}

/** Synchronous inside: a round trip through Node's thread pool costs more than reading a small cached file. */
export const diskFiles: Files = {
  async stat(path) {
    const stat = onFile(path, () => fs.statSync(path, { throwIfNoEntry: false }));
    return stat && { isFolder: stat.isDirectory(), size: stat.size };
  },
  async list(folder) {
    return onFile(folder, () => fs.readdirSync(folder, { withFileTypes: true })).map((entry) => ({
      name: entry.name,
      // A link that loops, or leads where the user may not go, has no target that exists.
      isFolder: entry.isSymbolicLink() ? fs.existsSync(`${folder}/${entry.name}/`) : entry.isDirectory(),
    }));
  },
  open: async (path) => onFile(path, () => open(path)),
};
