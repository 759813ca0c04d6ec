import { defineAnalysis, type Plugin } from "@rankscope/core";
import { scaleOptions } from "./scale/options.js";

export const scale = defineAnalysis({
  name: "scale",
  description: "Predict the run time at more ranks, from several runs or a table of times",
  examples: ["runs/p4 runs/p8 runs/p16 runs/p32 runs/p64 --at 256,1024", "times.csv --at 1024"],
  inputs: { min: 1, max: Number.POSITIVE_INFINITY, tables: true },
  options: scaleOptions,
  summary: false,
  run: async (runs, options, context) => (await import("./scale/run.js")).runScale(runs, options, context),
});

export const scalingPlugin: Plugin = { name: "scaling", analyses: [scale] };
