// Values on disk. A record is what `postMessage` would carry, with its large buffers written as they are, so that no
// single buffer has to hold a whole record.
import fs from "node:fs";
import v8 from "node:v8";

const bytesOf = (numbers: Float64Array): Uint8Array => new Uint8Array(numbers.buffer);

/** The pieces to write, in order: how many buffers there are, their lengths, and the buffers. */
export function encodeRecord(value: unknown, transfer: readonly ArrayBufferLike[] = []): Uint8Array[] {
  const serializer = new v8.Serializer();
  for (const [id, buffer] of transfer.entries()) serializer.transferArrayBuffer(id, buffer as ArrayBuffer);
  serializer.writeHeader();
  serializer.writeValue(value);
  const buffers = [serializer.releaseBuffer(), ...transfer.map((buffer) => new Uint8Array(buffer))];
  return [bytesOf(Float64Array.from([buffers.length, ...buffers.map(({ length }) => length)])), ...buffers];
}

/** The file appears whole or not at all, even if the node loses power. */
export function writeAtomically(file: string, partial: string, pieces: readonly Uint8Array[]): void {
  const descriptor = fs.openSync(partial, "w");
  try {
    for (const piece of pieces) fs.writeFileSync(descriptor, piece);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
  fs.renameSync(partial, file);
}

/** One read takes less than 2 GiB. */
const MAX_READ_BYTES = 1 << 30;

/** The records from `start` on, each read when it is asked for. */
export function* readRecords(file: string, start = 0): Generator<unknown, never> {
  const descriptor = fs.openSync(file, "r");
  let position = start;
  const take = (length: number): ArrayBuffer => {
    const bytes = new Uint8Array(length);
    for (let done = 0; done < length; ) {
      const got = fs.readSync(descriptor, bytes, done, Math.min(length - done, MAX_READ_BYTES), position + done);
      if (got === 0) throw new Error(`${file} ends early`);
      done += got;
    }
    position += length;
    return bytes.buffer;
  };
  try {
    for (;;) {
      const [count] = new Float64Array(take(8));
      const [value, ...buffers] = Array.from(new Float64Array(take(8 * count)), take);
      const deserializer = new v8.Deserializer(new Uint8Array(value));
      for (const [id, buffer] of buffers.entries()) deserializer.transferArrayBuffer(id, buffer);
      deserializer.readHeader();
      yield deserializer.readValue();
    }
  } finally {
    fs.closeSync(descriptor);
  }
}
