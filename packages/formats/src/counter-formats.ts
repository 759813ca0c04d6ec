import type { Plugin } from "@rankscope/core";

export const counterFormats: Plugin = { name: "counter-formats" };
