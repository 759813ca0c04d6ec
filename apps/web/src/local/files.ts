import { type FileEntry, type Files, InputError } from "@rankscope/core";
import { folderOf, nameOf } from "@rankscope/core/internal";

/** A file that the user dropped or picked, with its path from the folder that they chose. */
export interface Dropped {
  readonly path: string;
  readonly file: Blob;
}

/** Dropped files, or bytes in memory, as a tree under ".". They are read piece by piece, never whole. */
export function droppedFiles(dropped: readonly { path: string; file: Blob | Uint8Array }[]): Files {
  const sizeOf = (file: Blob | Uint8Array): number => (file instanceof Uint8Array ? file.length : file.size);
  const blobs = new Map(dropped.map(({ path, file }) => [path, file]));
  const folders = new Map<string, Map<string, FileEntry>>();
  for (const { path } of dropped) {
    for (let entry = path; entry !== "." && entry !== "/"; entry = folderOf(entry)) {
      const entries = folders.get(folderOf(entry)) ?? new Map();
      folders.set(folderOf(entry), entries.set(nameOf(entry), { name: nameOf(entry), isFolder: entry !== path }));
    }
  }
  const plain = (path: string): string => path.replace(/^\.\/|\/+$/g, "");
  return {
    async stat(path) {
      const blob = blobs.get(plain(path));
      if (blob) return { isFolder: false, size: sizeOf(blob) };
      return folders.has(plain(path)) ? { isFolder: true, size: 0 } : undefined;
    },
    list: async (folder) => [...(folders.get(plain(folder))?.values() ?? [])],
    async open(path) {
      const blob = blobs.get(plain(path));
      if (!blob) throw new InputError(`${path}: not among the dropped files. Drop the run's whole folder.`);
      return {
        size: sizeOf(blob),
        async read(into, position) {
          const end = position + into.length;
          const bytes =
            blob instanceof Uint8Array
              ? blob.subarray(position, end)
              : new Uint8Array(await blob.slice(position, end).arrayBuffer());
          into.set(bytes);
          return bytes.length;
        },
        close: () => undefined,
      };
    },
  };
}
