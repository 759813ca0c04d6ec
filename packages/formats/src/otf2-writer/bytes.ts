import type { Sink } from "@rankscope/core";
import { CHUNK_HEADER_BYTES, ESCAPE, LITTLE_ENDIAN, Marker } from "../otf2/records.js";

/** Stands for OTF2's undefined reference or rank. */
export const UNDEFINED = -1;

const END_OF_FILE = [Marker.EndOfFile, Marker.EndOfBuffer];
const TWO_32 = 2 ** 32;

/** Writes OTF2's field types into a buffer that the caller has made large enough. */
export class FieldWriter {
  readonly bytes: Uint8Array;
  position = 0;
  protected readonly view: DataView;

  constructor(capacity: number) {
    // Numbers are stored as whole words, which may reach past their last byte.
    this.bytes = new Uint8Array(capacity + 8);
    this.view = new DataView(this.bytes.buffer);
  }

  byte(value: number): this {
    this.bytes[this.position++] = value;
    return this;
  }

  /** A compressed 32-bit number: its count of bytes, then those. */
  uint32(value: number): this {
    if ((value | 0) === UNDEFINED) return this.byte(ESCAPE);
    const size = (39 - Math.clz32(value)) >> 3;
    this.bytes[this.position] = size;
    this.view.setUint32(this.position + 1, value, true);
    this.position += 1 + size;
    return this;
  }

  /** A compressed 64-bit number. What is negative or unknown becomes undefined. */
  uint64(value: number): this {
    if (!(value >= 0 && value < 2 ** 64)) return this.byte(ESCAPE);
    if (value < TWO_32 - 1) return this.uint32(value);
    return this.byte(8).fixed64(value);
  }

  fixed32(value: number): this {
    this.view.setUint32(this.position, value, true);
    this.position += 4;
    return this;
  }

  fixed64(value: number): this {
    return this.fixed32(value).fixed32(Math.floor(value / TWO_32));
  }

  /** A metric's value, which is stored as the compressed number that has its bits. */
  double(value: number): this {
    this.byte(8).view.setFloat64(this.position, value, true);
    this.position += 8;
    return this;
  }

  text(encoded: Uint8Array): this {
    this.bytes.set(encoded, this.position);
    this.position += encoded.length;
    return this.byte(0);
  }

  /** The mark of a file or chunk. */
  header(): this {
    return this.byte(Marker.ChunkHeader).byte(LITTLE_ENDIAN);
  }

  endOfFile(): Uint8Array {
    for (const byte of END_OF_FILE) this.byte(byte);
    return this.bytes.subarray(0, this.position);
  }
}

/** Text as OTF2 stores it, where a zero byte would end it early. */
export function encodeText(text: string): Uint8Array {
  return new TextEncoder().encode(text.replaceAll("\0", "\ufffd"));
}

/** Writes a file of records, in chunks of one size that no record crosses. */
export class ChunkWriter extends FieldWriter {
  /** Events in this file so far. Definitions are not counted. */
  events = 0;
  private firstEvent = 1;
  private lengthAt = 0;
  private sink: Sink = () => undefined;

  constructor(private readonly chunkBytes: number) {
    super(chunkBytes);
  }

  startFile(sink: Sink): void {
    this.sink = sink;
    this.events = 0;
    this.firstEvent = 1;
    this.position = CHUNK_HEADER_BYTES;
  }

  /** Makes room for `bytes`, and says whether that began a new chunk. */
  reserve(bytes: number): boolean {
    if (this.position + bytes + END_OF_FILE.length < this.chunkBytes) return false;
    this.bytes.fill(0, this.position);
    this.writeHeader();
    this.sink(this.bytes.subarray(0, this.chunkBytes));
    this.firstEvent = this.events + 1;
    this.position = CHUNK_HEADER_BYTES;
    return true;
  }

  /** Starts a record that states its length, which `endRecord` fills in. A short one has under 255 bytes. */
  record(id: number, isLong = false): this {
    this.lengthAt = this.byte(id).position;
    return isLong ? this.byte(ESCAPE).fixed64(0) : this.byte(0);
  }

  endRecord(): void {
    const { lengthAt, position } = this;
    if (this.bytes[lengthAt] === ESCAPE) this.view.setUint32(lengthAt + 1, position - lengthAt - 9, true);
    else this.bytes[lengthAt] = position - lengthAt - 1;
  }

  finishFile(): void {
    this.writeHeader();
    this.sink(this.endOfFile());
  }

  private writeHeader(): void {
    const { position } = this;
    this.position = 0;
    this.header().fixed64(this.firstEvent).fixed64(this.events);
    this.position = position;
  }
}
