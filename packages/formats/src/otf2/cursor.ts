import { ESCAPE } from "./records.js";

/** Thrown where bytes cannot be what the format says. The message completes "the file is damaged: …". */
export class Malformed extends Error {}

const utf8 = new TextDecoder();

/** Reads the fields of a record, and refuses to leave it. */
export class Cursor {
  readonly view: DataView;
  at = 0;
  end: number;
  /** Where the bytes that were read from the file end. */
  filled: number;
  isLittleEndian = true;

  constructor(readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.end = this.filled = bytes.length;
  }

  /** Later versions of the format added fields at the end of records. */
  get hasMore(): boolean {
    return this.at < this.end;
  }

  byte(): number {
    return this.bytes[this.advance(1)];
  }

  /** A compressed unsigned integer, or -1 for "undefined". Above 2^53 it is rounded. */
  uint(): number {
    const size = this.size();
    if (size === ESCAPE) return -1;
    const start = this.advance(size);
    let value = 0;
    for (let k = 0; k < size; k++)
      value = value * 256 + this.bytes[this.isLittleEndian ? start + size - 1 - k : start + k];
    return value;
  }

  /** A compressed integer with all of its 64 bits. */
  bigUint(): bigint {
    const size = this.size();
    if (size === ESCAPE) return BigInt.asUintN(64, -1n);
    const start = this.advance(size);
    let value = 0n;
    for (let k = 0; k < size; k++) {
      value = (value << 8n) | BigInt(this.bytes[this.isLittleEndian ? start + size - 1 - k : start + k]);
    }
    return value;
  }

  bigInt(): bigint {
    return BigInt.asIntN(64, this.bigUint());
  }

  /** A compressed integer that counts the items after it, each of which takes a byte or more. */
  count(): number {
    const count = this.uint();
    if (count < 0 || count > this.end - this.at) throw new Malformed("a list is longer than its record");
    return count;
  }

  fullUint32(): number {
    return this.view.getUint32(this.advance(4), this.isLittleEndian);
  }

  fullUint64(): bigint {
    return this.view.getBigUint64(this.advance(8), this.isLittleEndian);
  }

  string(): string {
    const zero = this.bytes.indexOf(0, this.at);
    const start = this.advance(zero < 0 ? Number.POSITIVE_INFINITY : zero + 1 - this.at);
    return utf8.decode(this.bytes.subarray(start, zero));
  }

  /** Reads a record's length and confines the cursor to that record, which must end by `limit`. */
  enterRecord(limit: number): void {
    this.end = limit;
    const short = this.byte();
    const length = short === ESCAPE ? Number(this.fullUint64()) : short;
    if (length > limit - this.at) throw new Malformed("it is cut short");
    this.end = this.at + length;
  }

  private size(): number {
    const size = this.byte();
    if (size > 8 && size !== ESCAPE) throw new Malformed("a number has more than 8 bytes");
    return size;
  }

  private advance(bytes: number): number {
    const start = this.at;
    if (bytes > this.end - start) {
      throw new Malformed(this.end === this.filled ? "it is cut short" : "a record is shorter than its fields");
    }
    this.at += bytes;
    return start;
  }
}
