import type { Files } from "@rankscope/core";
import { type Executor, loadPortable } from "@rankscope/core/internal";

export function inlineExecutor(files: Files): Executor {
  return async ({ task, shared, inputs, onOutput }) => {
    const run = await (await loadPortable(task))(shared, files);
    for (const [index, input] of inputs.entries()) onOutput((await run(input)).value, index);
  };
}
