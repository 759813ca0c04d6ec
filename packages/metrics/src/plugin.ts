import type { Plugin } from "@rankscope/core";

export const metricsPlugin: Plugin = { name: "metrics" };
