import type { Files } from "@rankscope/core";
import { MAX_COUNTERS, MAX_RECORD_BYTES, RECORD_FIELDS, RecordKind } from "./format.js";

const PIECE_BYTES = 1 << 20;
/** By kind, or -1 for a byte that is none. */
const FIELD_COUNTS = Int8Array.from({ length: 256 }, (_, kind) => Object.values(RECORD_FIELDS)[kind - 1]?.length ?? -1);

/** A record that cannot be right. */
export class Malformed extends Error {}

export interface RecordHandler {
  /** Returns false when it wants no more. */
  take(kind: number, fields: Float64Array): boolean;
}

/** Reads event files, one after another. */
export class RecordReader {
  private readonly bytes = new Uint8Array(PIECE_BYTES);
  private readonly fields = new Float64Array(1 + MAX_COUNTERS);

  constructor(private readonly files: Files) {}

  /** A last record that is not whole is left out: a job may be killed in the middle of a write. */
  async read(path: string, handler: RecordHandler): Promise<void> {
    const file = await this.files.open(path);
    try {
      for (let position = 0; position < file.size; ) {
        const length = await file.read(this.bytes, position);
        const used = this.parse(length, handler);
        if (used === 0 && length >= MAX_RECORD_BYTES) throw new Malformed("a record has no end");
        if (used <= 0) return;
        position += used;
      }
    } finally {
      file.close();
    }
  }

  /** Returns how many bytes made whole records, or -1 if the handler has had enough. */
  private parse(length: number, handler: RecordHandler): number {
    const { bytes, fields } = this;
    const { COUNTERS } = RecordKind;
    for (let at = 0; at < length; ) {
      const start = at;
      const kind = bytes[at++];
      let count = FIELD_COUNTS[kind];
      if (count < 0) throw new Malformed(`it has a record of the unknown kind ${kind}`);
      for (let field = 0; field < count; field++) {
        let byte = bytes[at++];
        let value = byte & 127;
        for (let scale = 128; byte >= 128; scale *= 128) {
          byte = bytes[at++];
          value += (byte & 127) * scale;
        }
        if (at > length) return start;
        if (!(value < 2 ** 64)) throw new Malformed("it has a number of more than 64 bits");
        fields[field] = value;
        if (kind !== COUNTERS || field > 0) continue;
        if (value > MAX_COUNTERS) throw new Malformed("it has too many counters");
        count += value;
      }
      if (!handler.take(kind, fields)) return -1;
    }
    return length;
  }
}
