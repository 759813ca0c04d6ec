import type { Exporter } from "@rankscope/core";

export const otf2Exporter: Exporter = {
  name: "otf2",
  description: "an OTF2 archive in a new folder, for Vampir and other trace tools",
  write: async (run, path, outputs) => (await import("./write.js")).writeOtf2(run, path, outputs),
};
