import type { Exporter } from "@rankscope/core";

export const foldedExporter: Exporter = {
  name: "folded",
  description: "folded stacks, for flame graphs",
  write: async (run, path, outputs) => (await import("./write.js")).writeFolded(run, path, outputs),
};
