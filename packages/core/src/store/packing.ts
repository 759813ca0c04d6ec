// Runs the kernel in ../../assembly. What `packPage` and `unpackPage` return is valid until the next call of either.
import { kernel } from "../kernel.generated.js";
import { createMemory, instantiate } from "../kernel.js";
import type { Page, PageType } from "./block.js";
import { BLOCK_ROWS, Form, HEADER_BYTES, MAX_PLAIN_ROWS } from "./page-format.js";

/** As in assembly/index.ts. */
interface Kernel {
  readonly values: WebAssembly.Global;
  readonly packed: WebAssembly.Global;
  pack(values: number, rows: number, width: number, packed: number): number;
  unpack(packed: number, rows: number, width: number, values: number): void;
}

class Codec {
  readonly packed: Uint8Array;
  private readonly exports: Kernel;
  /** By the bytes of a value. */
  private readonly pages: Page[] = [];

  constructor() {
    const memory = createMemory(192 << 10);
    this.exports = instantiate<Kernel>(kernel, memory, {});
    this.packed = new Uint8Array(memory.buffer, this.exports.packed.value);
    for (const Type of [Float64Array, Int32Array, Uint8Array])
      this.pages[Type.BYTES_PER_ELEMENT] = new Type(memory.buffer, this.exports.values.value, BLOCK_ROWS);
  }

  pack(page: Page): Uint8Array {
    const { packed } = this;
    const values = this.pages[page.BYTES_PER_ELEMENT];
    values.set(page);
    const length = this.exports.pack(values.byteOffset, page.length, page.BYTES_PER_ELEMENT, packed.byteOffset);
    return packed.subarray(0, length);
  }

  unpack(packed: Uint8Array, width: number, rows: number): Page {
    const values = this.pages[width];
    this.packed.set(packed);
    this.exports.unpack(this.packed.byteOffset, rows, width, values.byteOffset);
    return rows === BLOCK_ROWS ? values : values.subarray(0, rows);
  }
}

let codec: Codec | undefined;

export const isPlain = (rows: number): boolean => rows <= MAX_PLAIN_ROWS;

export function packPage(page: Page): Uint8Array {
  codec ??= new Codec();
  return codec.pack(page);
}

/** A plain page is a view of `packed`. */
export function unpackPage(packed: Uint8Array, Type: PageType, rows: number): Page {
  if (isPlain(rows)) return new Type(packed.buffer as ArrayBuffer, packed.byteOffset + HEADER_BYTES, rows);
  codec ??= new Codec();
  return codec.unpack(packed, Type.BYTES_PER_ELEMENT, rows);
}

/** Of the packed page that begins at `start`. */
export const packedLength = (bytes: Uint8Array, start: number): number => bytes[start] | (bytes[start + 1] << 8);

/** A packed page in which all is 0, or all is -1. */
export const blankPage = (value: 0 | -1): Uint8Array => Uint8Array.of(HEADER_BYTES, 0, Form.Blank, 0, value, 0, 0, 0);

/** Adds `base` to the rows' ids in the packed page that begins at `start`. */
export function rebasePage(bytes: DataView, start: number, rows: number, base: number): void {
  const values = start + HEADER_BYTES;
  if (!isPlain(rows)) bytes.setInt32(values - 4, base, true);
  for (let at = values; isPlain(rows) && at < values + 4 * rows; at += 4) {
    const row = bytes.getInt32(at, true);
    if (row >= 0) bytes.setInt32(at, row + base, true);
  }
}
