import type { Plugin } from "@rankscope/core";

export const hardwarePlugin: Plugin = { name: "hardware" };
