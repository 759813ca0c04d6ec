// Runs the kernel in ../../assembly. What these functions return is valid until the next call of any of them.
import { kernel } from "../kernel.generated.js";
import { createMemory, instantiate } from "../kernel.js";
import { BLOCK_ROWS, type Page, type PageType } from "./block.js";

/** As in assembly/index.ts. */
interface Kernel {
  readonly values: WebAssembly.Global;
  readonly packed: WebAssembly.Global;
  pack(rows: number, width: number): number;
  unpack(rows: number, width: number): void;
}

class Codec {
  readonly exports: Kernel;
  readonly packed: Uint8Array;
  /** By the bytes of a value. */
  private readonly pages: Page[] = [];
  private readonly plainPages: Page[] = [];

  constructor() {
    const memory = createMemory(192 << 10);
    this.exports = instantiate<Kernel>(kernel, memory, {});
    this.packed = new Uint8Array(memory.buffer, this.exports.packed.value);
    for (const Type of [Float64Array, Int32Array, Uint8Array]) {
      this.pages[Type.BYTES_PER_ELEMENT] = new Type(memory.buffer, this.exports.values.value, BLOCK_ROWS);
      this.plainPages[Type.BYTES_PER_ELEMENT] = new Type(memory.buffer, this.packed.byteOffset + HEADER_BYTES);
    }
  }

  plain(page: Page): Uint8Array {
    const { packed } = this;
    const length = (HEADER_BYTES + page.byteLength + 7) & ~7;
    packed[0] = length;
    packed[1] = length >> 8;
    this.plainPages[page.BYTES_PER_ELEMENT].set(page);
    return packed.subarray(0, length);
  }

  values(width: number, rows: number = BLOCK_ROWS): Page {
    return rows === BLOCK_ROWS ? this.pages[width] : this.pages[width].subarray(0, rows);
  }
}

let codec: Codec | undefined;

/** With thousands of ranks most pages are short. Packing those would cost more than it saves, so they stay as they are. */
const MAX_PLAIN_ROWS = 256;
/** Before a plain page's values, for its length. */
const HEADER_BYTES = 8;

export const isPlain = (rows: number): boolean => rows <= MAX_PLAIN_ROWS;

export function packPage(page: Page): Uint8Array {
  codec ??= new Codec();
  if (isPlain(page.length)) return codec.plain(page);
  codec.values(page.BYTES_PER_ELEMENT).set(page);
  return codec.packed.subarray(0, codec.exports.pack(page.length, page.BYTES_PER_ELEMENT));
}

/** A plain page is a view of `packed`. */
export function unpackPage(packed: Uint8Array, Type: PageType, rows: number): Page {
  if (isPlain(rows)) return new Type(packed.buffer as ArrayBuffer, packed.byteOffset + HEADER_BYTES, rows);
  codec ??= new Codec();
  codec.packed.set(packed);
  codec.exports.unpack(rows, Type.BYTES_PER_ELEMENT);
  return codec.values(Type.BYTES_PER_ELEMENT, rows);
}

/** The packed page that begins at `start`. Its first two bytes say how long it is. */
export function packedPageAt(bytes: Uint8Array, start: number): Uint8Array {
  return bytes.subarray(start, start + (bytes[start] | (bytes[start + 1] << 8)));
}
