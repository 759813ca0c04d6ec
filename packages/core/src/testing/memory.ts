import type { Files } from "../contracts/files.js";
import type { Host, WriteFile } from "../contracts/host.js";
import { InputError } from "../errors.js";
import { Store } from "../store/store.js";

const encode = (data: Uint8Array | string): Uint8Array =>
  typeof data === "string" ? new TextEncoder().encode(data) : Uint8Array.from(data);

/** A host whose files are in memory, by path. What is written through its outputs can be read from it. */
export function memoryHost(initial: Readonly<Record<string, Uint8Array | string>> = {}): Host {
  const contents = new Map(Object.entries(initial).map(([path, data]) => [path, encode(data)]));
  const below = (folder: string): string[] => {
    const prefix = folder === "." ? "" : `${folder}/`;
    return [...contents.keys()].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  };
  const files: Files = {
    async stat(path) {
      const size = contents.get(path)?.length;
      if (size !== undefined) return { isFolder: false, size };
      return below(path).length > 0 ? { isFolder: true, size: 0 } : undefined;
    },
    async list(folder) {
      const entries = new Map(below(folder).map((path) => [path.split("/")[0], path.includes("/")]));
      return [...entries].map(([name, isFolder]) => ({ name, isFolder }));
    },
    async open(path) {
      const bytes = contents.get(path);
      if (!bytes) throw new InputError(`${path}: no such file or folder.`);
      return {
        size: bytes.length,
        async read(into, position) {
          const piece = bytes.subarray(position, position + into.length);
          into.set(piece);
          return piece.length;
        },
        close: () => undefined,
      };
    },
  };
  const file: WriteFile = async (path, fill) => {
    const pieces: Uint8Array[] = [];
    await fill((data) => pieces.push(encode(data)));
    contents.set(path, new Uint8Array(await new Blob(pieces as BlobPart[]).arrayBuffer()));
  };
  return {
    files,
    store: new Store(),
    outputs: { file, folder: (path, fill) => fill((name, fillFile) => file(`${path}/${name}`, fillFile)) },
  };
}
