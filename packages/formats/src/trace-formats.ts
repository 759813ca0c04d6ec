import type { Plugin } from "@rankscope/core";

export const traceFormats: Plugin = { name: "trace-formats" };
