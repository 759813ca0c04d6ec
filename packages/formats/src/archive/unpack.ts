import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import zlib from "node:zlib";
import { formatCount, InputError, isInputError } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { diskFiles, scratchFolder } from "@rankscope/core/node";
import { unpackTar } from "modern-tar/fs";
import yauzl from "yauzl";
import { BrokenGzip, checkUnpackedSize, streamContent } from "../bytes/content.js";

/** Two files for each of the most locations that a run may have, and some. */
const MAX_MEMBERS = 1_100_000;
const MAX_DEPTH = 64;
const FILE_TYPE_MASK = 0o170000;
const SYMBOLIC_LINK = 0o120000;

/** Admits an archive's members one by one, each before any of it is written. */
class Admission {
  private readonly packedBytes: number;
  private readonly freeBytes: number;
  private bytes = 0;
  private members = 0;

  constructor(
    private readonly archive: string,
    folder: string,
  ) {
    const { bavail, bsize } = fs.statfsSync(folder);
    this.freeBytes = bavail * bsize;
    this.packedBytes = fs.statSync(archive).size;
  }

  /** False for what macOS adds to an archive. */
  admits(name: string, bytes: number): boolean {
    const parts = name.split(/[/\\]/);
    if (parts.includes("..")) throw this.refusal(`its member ${name} would lie outside the archive's folder`);
    if (parts.length > MAX_DEPTH)
      throw this.refusal(`its folders nest more than ${MAX_DEPTH} deep, which is the limit`);
    if (++this.members > MAX_MEMBERS)
      throw this.refusal(`it has more than ${formatCount(MAX_MEMBERS)} members, which is the limit`);
    this.bytes += bytes;
    this.checkSize(this.bytes);
    return !parts.some((part) => part === "__MACOSX" || part.startsWith("._"));
  }

  checkSize(bytes: number): void {
    checkUnpackedSize(bytes, this.packedBytes, this.archive);
    if (bytes <= this.freeBytes) return;
    throw new InputError(
      `${this.archive}: the scratch folder has no room to unpack it. Choose another with --scratch.`,
    );
  }

  refusal(cause: string): InputError {
    return new InputError(`${this.archive}: ${cause}. Unpack it yourself if you trust it, and give the folder.`);
  }
}

async function unpackTarball(archive: string, folder: string, admission: Admission): Promise<void> {
  async function* content(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const piece of streamContent(diskFiles, archive)) {
      bytes += piece.length;
      admission.checkSize(bytes);
      yield piece;
    }
  }
  await pipeline(
    content(),
    unpackTar(folder, {
      strict: true,
      // A result folder may be read-only, and its copy must be removable.
      dmode: 0o700,
      fmode: 0o600,
      // Symbolic links are left out, so nothing is written or read through one.
      filter: ({ name, size, type = "file" }) => admission.admits(name, size) && (type === "file" || type === "link"),
      map: (header) => ({ ...header, name: header.name.replace(/^\/+/, "") }),
    }),
  );
}

async function unpackZip(archive: string, folder: string, admission: Admission): Promise<void> {
  const zip = await yauzl.openPromise(archive, { autoClose: false });
  try {
    // The directory gives every size, so nothing is written unless all of it fits.
    const entries: yauzl.Entry[] = [];
    for await (const entry of zip.eachEntry()) {
      const isLink = ((entry.externalFileAttributes >>> 16) & FILE_TYPE_MASK) === SYMBOLIC_LINK;
      const isFile = !entry.fileName.endsWith("/") && !isLink;
      if (admission.admits(entry.fileName, entry.uncompressedSize) && isFile) entries.push(entry);
    }
    for (const entry of entries) {
      const target = path.join(folder, entry.fileName);
      fs.mkdirSync(path.dirname(target), { recursive: true });
      let checksum = 0;
      const content = (await zip.openReadStreamPromise(entry)).on("data", (piece: Uint8Array) => {
        // Node has had this since 20.15.
        checksum = zlib.crc32?.(piece, checksum) ?? entry.crc32;
      });
      // A damaged member fails twice, the second time after the pipeline has stopped listening.
      content.on("error", () => undefined);
      await pipeline(content, fs.createWriteStream(target));
      if (checksum !== entry.crc32) throw new Error(`${entry.fileName} fails its checksum`);
    }
  } finally {
    zip.close();
  }
}

/** Unpacks an archive into a new folder under `scratch`, which is gone when the process ends. */
export async function unpack(archive: string, kind: "tar" | "zip", scratch?: string): Promise<string> {
  // Warnings about its files then show which archive they are from.
  const folder = path.join(scratchFolder(scratch), path.basename(archive));
  fs.mkdirSync(folder);
  const admission = new Admission(archive, folder);
  try {
    await (kind === "tar" ? unpackTarball : unpackZip)(archive, folder, admission);
    return folder;
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    if (isInputError(error) && !(error instanceof BrokenGzip)) throw error;
    // The libraries throw plain errors for whatever is wrong with an archive.
    const cause = (error instanceof BrokenGzip ? error.damage : messageOf(error))
      .replaceAll(folder, "")
      .replace(/\.$/, "");
    throw new InputError(
      `${archive}: it cannot be unpacked (${cause}). Copy it again, or unpack what is left of it and give the folder.`,
    );
  }
}
