import type { Executor, Files } from "@rankscope/core";
import { loadPortable } from "@rankscope/core";

export function inlineExecutor(files: Files): Executor {
  return async ({ task, shared, inputs, onOutput }) => {
    const run = await (await loadPortable(task))(shared, files);
    for (const [index, input] of inputs.entries()) onOutput((await run(input)).value, index);
  };
}
