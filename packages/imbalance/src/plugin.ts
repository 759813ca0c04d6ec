import type { Plugin } from "@rankscope/core";

export const imbalancePlugin: Plugin = { name: "imbalance" };
