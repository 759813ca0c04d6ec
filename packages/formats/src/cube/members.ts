import { type Files, InputError, type OpenFile, readBytes } from "@rankscope/core";
import { folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { contentHead, HEAD_BYTES, isGzip, readContent } from "../bytes/content.js";
import { isArchive } from "./layout.js";

export const ANCHOR = "anchor.xml";
const BLOCK = 512;
const MAX_MEMBER = 2 ** 31 - 1;
const MAX_MEMBERS = 100_000;
/** A gzipped archive cannot be read out of order, so all of it is held. */
const MAX_GZIPPED_MIB = 1024;

/** A member's bytes, or undefined if there is none of that name. */
export type ReadMember = (name: string) => Promise<Uint8Array | undefined>;

/**
 * Where each member of the tar archive lies. A streaming tar library would read every metric, gigabytes of them, to
 * reach the definitions at the end. Checksums are not checked, because Score-P 9 writes wrong ones.
 */
async function listMembers(file: OpenFile, path: string): Promise<Map<string, { start: number; size: number }>> {
  const members = new Map<string, { start: number; size: number }>();
  const header = new Uint8Array(BLOCK);
  const text = (from: number, to: number): string => String.fromCharCode(...header.subarray(from, to)).split("\0")[0];
  for (let at = 0; (await file.read(header, at)) === BLOCK && header[0] !== 0; ) {
    const name = nameOf(text(0, 100));
    const size = /^ *[0-7]+ *$/.test(text(124, 136)) ? Number.parseInt(text(124, 136), 8) : Number.NaN;
    if (!(at + BLOCK + size <= file.size)) {
      throw new InputError(
        `${path}: cut short or damaged at byte ${at}, in its member ${JSON.stringify(name)}. Copy it again.`,
      );
    }
    if (members.size === MAX_MEMBERS) throw new InputError(`${path}: more than 100,000 members, which is the limit.`);
    members.set(name, { start: at + BLOCK, size });
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  return members;
}

function inMemory(bytes: Uint8Array): OpenFile {
  return {
    size: bytes.length,
    async read(into, position) {
      const part = bytes.subarray(position, position + into.length);
      into.set(part);
      return part.length;
    },
    close: () => undefined,
  };
}

/** Lends `use` the members of a .cubex archive, or the files beside the anchor.xml of an unpacked one. */
export async function withMembers<T>(path: string, files: Files, use: (read: ReadMember) => Promise<T>): Promise<T> {
  const head = await readBytes(files, path, HEAD_BYTES);
  if (!isArchive(await contentHead(head))) {
    return use(async (name) => {
      const member = name === ANCHOR ? path : joinPath(folderOf(path), name);
      return (await files.stat(member)) && readBytes(files, member);
    });
  }
  const file = isGzip(head) ? inMemory(await readContent(files, path, MAX_GZIPPED_MIB)) : await files.open(path);
  try {
    const members = await listMembers(file, path);
    return await use(async (name) => {
      const member = members.get(name);
      if (!member) return undefined;
      if (member.size > MAX_MEMBER)
        throw new InputError(`${path}: ${name} is larger than 2 GiB, the limit for one metric.`);
      const bytes = new Uint8Array(member.size);
      await file.read(bytes, member.start);
      return bytes;
    });
  } finally {
    file.close();
  }
}
