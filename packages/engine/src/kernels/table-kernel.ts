import { instantiate, type Layouts } from "@rankscope/core/internal";
import type { Heap } from "./heap.js";
import { type Inputs, inputHost } from "./inputs.js";
import { withGrowingMemory } from "./memory.js";
import { Outputs } from "./outputs.js";

/** What one run of a kernel is given. */
export interface Wiring {
  readonly inputs: Inputs;
  /** Of the tables that it may write. */
  readonly layouts?: Layouts;
  /** What it asks of its own host.ts. */
  readonly host?: (heap: () => Heap) => WebAssembly.ModuleImports;
}

/** Runs a kernel of stage 2, which reads the run's tables by itself. If its memory runs out, `work` begins again. */
export function runKernel<Exports, Result>(
  base64: string,
  { inputs, layouts = {}, host }: Wiring,
  work: (exports: Exports, outputs: Outputs, heap: () => Heap) => Result,
): Result {
  return withGrowingMemory((memory, heap) => {
    const outputs = new Outputs(layouts, heap);
    const imports = { ...inputHost(inputs, heap), ...outputs.host, ...host?.(heap) };
    return work(instantiate<Exports>(base64, memory, imports), outputs, heap);
  });
}
