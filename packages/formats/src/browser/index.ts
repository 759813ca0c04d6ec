// For the viewer's worker, which has no disk to unpack to. It is built from these sources, so this is not exported.
import { type Files, InputError, isInputError, readBytes } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { kindOf } from "../archive/kind.js";
import { BrokenGzip, streamContent } from "../bytes/content.js";

const MAX_BYTES = 1 << 30;

type Members = [name: string, content: Blob][];
/** Called with each size before that much is unpacked. */
type Admit = (bytes: number) => void;

async function tarMembers(archive: string, files: Files, admit: Admit): Promise<Members> {
  const { unpackTar } = await import("modern-tar");
  const pieces = streamContent(files, archive);
  const content = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const { done, value } = await pieces.next();
      if (done) return controller.close();
      admit(value.length);
      controller.enqueue(value);
    },
  });
  const members = new Map<string, Blob>();
  for (const { header, data = new Uint8Array() } of await unpackTar(content, { strict: true })) {
    const { name, type = "file", linkname = "" } = header;
    const blob = type === "file" ? new Blob([data as BlobPart]) : type === "link" && members.get(linkname);
    if (blob) members.set(name, blob);
  }
  return [...members];
}

async function zipMembers(archive: string, files: Files, admit: Admit): Promise<Members> {
  const { unzipSync } = await import("fflate");
  const members = unzipSync(await readBytes(files, archive), {
    filter({ name, originalSize }): boolean {
      admit(originalSize);
      return !name.endsWith("/");
    },
  });
  return Object.entries(members).map(([name, bytes]) => [name, new Blob([bytes as BlobPart])]);
}

/** The files in a tar or zip archive, by their names in it. Undefined if the file is no such archive. */
export async function archiveMembers(archive: string, files: Files): Promise<Members | undefined> {
  const kind = await kindOf(archive, files);
  if (!kind) return undefined;
  const check = (bytes = 0): void => {
    if (bytes <= MAX_BYTES) return;
    throw new InputError(
      `${archive}: it holds more than 1 GiB, the limit in a browser. Unpack it and drop the folder, or use "rankscope view".`,
    );
  };
  check((await files.stat(archive))?.size);
  let unpacked = 0;
  try {
    return await (kind === "tar" ? tarMembers : zipMembers)(archive, files, (bytes) => {
      unpacked += bytes;
      check(unpacked);
    });
  } catch (error) {
    if (isInputError(error) && !(error instanceof BrokenGzip)) throw error;
    const cause = error instanceof BrokenGzip ? error.damage : messageOf(error).replace(/\.$/, "");
    throw new InputError(`${archive}: it cannot be unpacked (${cause}). Copy it again.`);
  }
}
