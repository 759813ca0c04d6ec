import type { Plugin } from "@rankscope/core";

export const recordPlugin: Plugin = { name: "record" };
