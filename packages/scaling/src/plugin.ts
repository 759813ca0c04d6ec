import type { Plugin } from "@rankscope/core";

export const scalingPlugin: Plugin = { name: "scaling" };
