import type { Page } from "@rankscope/core/internal";

/** Views of a kernel's memory. Its addresses come as signed numbers, so shift them with `>>>`. */
export interface Heap {
  readonly floats: Float64Array;
  readonly ints: Int32Array;
  readonly bytes: Uint8Array;
}

const viewsOf = (buffer: ArrayBuffer): Heap => ({
  floats: new Float64Array(buffer),
  ints: new Int32Array(buffer),
  bytes: new Uint8Array(buffer),
});

export function heapOf(memory: WebAssembly.Memory): () => Heap {
  let views = viewsOf(memory.buffer);
  return () => {
    // Memory that grows leaves its old views empty.
    if (views.bytes.length === 0) views = viewsOf(memory.buffer);
    return views;
  };
}

export function viewLike({ floats, ints, bytes }: Heap, { BYTES_PER_ELEMENT: width }: Page): Page {
  if (width === 8) return floats;
  return width === 4 ? ints : bytes;
}

/** AssemblyScript keeps a string as UTF-16, after its length in bytes. */
export function stringAt({ ints, bytes }: Heap, address: number): string {
  return String.fromCharCode(...new Uint16Array(bytes.buffer, address, ints[(address >>> 2) - 1] >> 1));
}

/** A kernel and its host must agree on what a name stands for. */
export function checkWidth(name: string, expected: number, found: number | undefined): void {
  if (found !== expected)
    throw new TypeError(`A kernel asks for "${name}" with ${expected} bytes a value, not ${found}.`);
}
