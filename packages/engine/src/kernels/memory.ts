import { InputError } from "@rankscope/core";
import { createMemory } from "@rankscope/core/internal";

const MAX_BYTES = 4 * 2 ** 30;
const SMALL_BYTES = 64 << 20;

/** A kernel's memory. */
export interface Heap {
  readonly floats: Float64Array;
  readonly ints: Int32Array;
}

const tooWide = (): InputError =>
  new InputError(
    "This run has too many ranks, or pairs of ranks that communicate: they take more than 4 GiB, which is the limit.",
  );

let bound = MAX_BYTES / 8;
let spare: WeakRef<WebAssembly.Memory> | undefined;

/** For a thread that shares a limited address space with others. Few runs need more, and those begin again. */
export function beginWithSmallMemory(): void {
  bound = SMALL_BYTES;
}

function heapOf(memory: WebAssembly.Memory): () => Heap {
  let views: Heap = { floats: new Float64Array(0), ints: new Int32Array(0) };
  return () => {
    // Memory that grows leaves its old views empty.
    if (views.ints.length === 0)
      views = { floats: new Float64Array(memory.buffer), ints: new Int32Array(memory.buffer) };
    return views;
  };
}

/** Lends this thread's memory, cleared, to a kernel that cannot tell its size. If that runs out, `work` begins again. */
export function withGrowingMemory<T>(work: (memory: WebAssembly.Memory, heap: () => Heap) => T): T {
  for (; ; bound *= 2) {
    const memory = spare?.deref() ?? createMemory(1, bound);
    new Uint8Array(memory.buffer).fill(0);
    spare = new WeakRef(memory);
    try {
      return work(memory, heapOf(memory));
    } catch (error) {
      // That is how a kernel's allocator gives up.
      if (!(error instanceof WebAssembly.RuntimeError && /unreachable/i.test(error.message))) throw error;
      spare = undefined;
      if (bound === MAX_BYTES) throw tooWide();
    }
  }
}
