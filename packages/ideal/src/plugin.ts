import type { Plugin } from "@rankscope/core";

export const idealPlugin: Plugin = { name: "ideal" };
