import { InputError } from "@rankscope/core";
import { createMemory } from "@rankscope/core/internal";
import { type Heap, heapOf } from "./heap.js";

/** With more, the end of a kernel's next allocation could wrap around. */
const MAX_BYTES = 3 * 2 ** 30;
const SMALL_BYTES = 96 << 20;
/** A kernel's static data lies in this, and must begin as zeros. */
const STATIC_BYTES = 640 << 10;
/** New memory is slow to touch, so the last one is kept this long for the next kernel. */
const KEPT_MILLISECONDS = 1000;

const tooWide = (): InputError =>
  new InputError(
    "This run has too many ranks, or one rank has too many messages: they take more than 3 GiB, which is the limit.",
  );

let bound = MAX_BYTES / 8;
let spare: WebAssembly.Memory | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

/** For a thread that shares a limited address space with others. Few runs need more, and those begin again. */
export function beginWithSmallMemory(): void {
  bound = SMALL_BYTES;
}

function keep(memory: WebAssembly.Memory): void {
  spare = memory;
  clearTimeout(timer);
  timer = setTimeout(() => (spare = undefined), KEPT_MILLISECONDS);
  // A browser's timer is a number, and holds nothing open.
  timer.unref?.();
}

/**
 * Lends this thread's memory to a kernel that cannot tell its size. What the kernel allocates is not cleared. If the
 * memory runs out, `work` begins again.
 */
export function withGrowingMemory<T>(work: (memory: WebAssembly.Memory, heap: () => Heap) => T): T {
  for (; ; bound *= 2) {
    const memory = spare ?? createMemory(STATIC_BYTES, bound);
    spare = undefined;
    new Uint8Array(memory.buffer, 0, STATIC_BYTES).fill(0);
    try {
      const result = work(memory, heapOf(memory));
      keep(memory);
      return result;
    } catch (error) {
      // That is how a kernel's allocator gives up.
      if (!(error instanceof WebAssembly.RuntimeError && /unreachable/i.test(error.message))) throw error;
      if (bound === MAX_BYTES) throw tooWide();
    }
  }
}
