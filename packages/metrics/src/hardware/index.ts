import { COMMUNICATION, defineAnalysis, type Plugin, type Provider, READ_PLACEMENT } from "@rankscope/core";
import { placementOptions } from "./options.js";

// Every command loads this file, so the analyses themselves are imported only when they run.

export const placement = defineAnalysis({
  name: "placement",
  description: "Which ranks should share a node, and where they belong on a torus",
  examples: ["RUN --ranks-per-node 16 --rankfile ranks.txt", "RUN --torus 4x4x4x4x2 --mapfile map.txt"],
  needs: [COMMUNICATION],
  options: placementOptions,
  summary: false,
  run: async ([run], options, context) => (await import("./placement/placement.js")).placementOf(run, options, context),
});

const placementReader: Provider = {
  key: READ_PLACEMENT,
  compute: async (run) => (await import("./placement/read.js")).readPlacement.bind(undefined, run),
};

export const hardwarePlugin: Plugin = { name: "hardware", analyses: [placement], providers: [placementReader] };
