import { InputError } from "@rankscope/core";
import { Cursor, Malformed } from "./cursor.js";
import { ANCHOR_MAGIC, CREATOR, LITTLE_ENDIAN, PROPERTY_PREFIX } from "./records.js";

export interface Anchor {
  readonly eventChunkBytes: number;
  readonly definitionChunkBytes: number;
  /** Whether rankscope wrote the archive. The metadata may name the tool that recorded the run. */
  readonly isOurs: boolean;
  readonly metadata: Record<string, string>;
}

const NEWEST_MAJOR_VERSION = 3;
const CHUNK_BYTES = { min: 256 << 10, max: 16 << 20 };
const POSIX_SUBSTRATE = 1;
const SION_SUBSTRATE = 2;
const NO_COMPRESSION = 1;

function chunkSize(cursor: Cursor): number {
  const bytes = Number(cursor.fullUint64());
  if (bytes < CHUNK_BYTES.min || bytes > CHUNK_BYTES.max)
    throw new Malformed("its chunk size is not 256 KiB to 16 MiB");
  return bytes;
}

export function parseAnchor(path: string, bytes: Uint8Array): Anchor {
  const cursor = new Cursor(bytes);
  cursor.isLittleEndian = bytes[1] === LITTLE_ENDIAN;
  cursor.at = 2 + ANCHOR_MAGIC.length;
  const anchorFormat = cursor.byte();
  cursor.byte();
  const version = [cursor.byte(), cursor.byte(), cursor.byte()];
  if (version[0] > NEWEST_MAJOR_VERSION) {
    throw new InputError(`${path}: OTF2 ${version.join(".")} is newer than this rankscope reads. Update rankscope.`);
  }
  const eventChunkBytes = chunkSize(cursor);
  const definitionChunkBytes = chunkSize(cursor);
  const substrate = cursor.byte();
  if (substrate === SION_SUBSTRATE) {
    throw new InputError(`${path}: the events are in SIONlib containers. Record with SCOREP_TRACING_USE_SION=false.`);
  }
  if (substrate !== POSIX_SUBSTRATE || cursor.byte() > NO_COMPRESSION) {
    throw new InputError(`${path}: the events are not stored as plain, uncompressed files. Record the run again.`);
  }
  cursor.fullUint64();
  cursor.fullUint64();
  const entries = ["machine", "creator", "description"].map((name) => [name, cursor.string()]);
  for (let left = anchorFormat > 1 ? cursor.fullUint32() : 0; left > 0; left--) {
    const [name, value] = [cursor.string(), cursor.string()];
    if (!name.startsWith(PROPERTY_PREFIX)) continue;
    entries.push([name.slice(PROPERTY_PREFIX.length).toLowerCase().replaceAll("_", " "), value]);
  }
  return {
    eventChunkBytes,
    definitionChunkBytes,
    isOurs: entries[1][1] === CREATOR,
    metadata: Object.fromEntries(entries.filter(([, value]) => value)),
  };
}
