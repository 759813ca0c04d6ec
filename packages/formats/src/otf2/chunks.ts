import type { Files } from "@rankscope/core";
import { Cursor, Malformed } from "./cursor.js";
import { CHUNK_HEADER_BYTES, LITTLE_ENDIAN, Marker } from "./records.js";

/** Takes a chunk's records, from `cursor.at` up to `limit`, and says whether it met the end of the file. */
export type ChunkVisitor = (cursor: Cursor, limit: number) => boolean;

/** Reads files chunk by chunk through one buffer, which must hold a chunk. */
export class ChunkReader {
  private readonly cursor: Cursor;

  constructor(
    private readonly files: Files,
    buffer: Uint8Array,
  ) {
    this.cursor = new Cursor(buffer);
  }

  /** Throws Malformed if the file stops before its end marker. */
  async read(path: string, chunkBytes: number, visit: ChunkVisitor): Promise<void> {
    const file = await this.files.open(path);
    try {
      const { cursor } = this;
      for (let position = 0; position < file.size; position += chunkBytes) {
        const limit = await file.read(cursor.bytes.subarray(0, Math.min(chunkBytes, file.size - position)), position);
        if (limit < CHUNK_HEADER_BYTES) break;
        if (cursor.bytes[0] !== Marker.ChunkHeader) throw new Malformed("a chunk has no header");
        cursor.isLittleEndian = cursor.bytes[1] === LITTLE_ENDIAN;
        cursor.at = CHUNK_HEADER_BYTES;
        cursor.filled = limit;
        if (visit(cursor, limit)) return;
      }
      throw new Malformed(file.size === 0 ? "it is empty" : "it is cut short");
    } finally {
      file.close();
    }
  }

  /** Shows `visit` each record of a definitions file. What it leaves unread of a record is skipped. */
  readDefinitions(path: string, chunkBytes: number, visit: (type: number, record: Cursor) => void): Promise<void> {
    return this.read(path, chunkBytes, (cursor, limit) => {
      while (cursor.at < limit) {
        const type = cursor.bytes[cursor.at++];
        if (type <= Marker.EndOfFile) return type !== Marker.EndOfChunk;
        cursor.enterRecord(limit);
        visit(type, cursor);
        cursor.at = cursor.end;
      }
      return false;
    });
  }
}
