import type { Plugin } from "@rankscope/core";

export const summaryPlugin: Plugin = { name: "summary" };
