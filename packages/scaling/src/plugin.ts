import { COMMUNICATION, defineAnalysis, type Plugin, PROFILE } from "@rankscope/core";
import { consistentPart, SEGMENTS } from "@rankscope/core/internal";
import { count } from "@rankscope/core/schema";
import { idealPlugin } from "@rankscope/ideal";
import { imbalancePlugin } from "@rankscope/imbalance";
import { metricsPlugin } from "@rankscope/metrics";
import * as z from "zod";
import { scaleOptions } from "./scale/options.js";

/** The critical path, replays and steps. */
const providers = [imbalancePlugin, idealPlugin, metricsPlugin].flatMap((plugin) => plugin.providers ?? []);

export const graph = defineAnalysis({
  name: "graph",
  description: "the program's structure: its loops, calls and ranks",
  examples: ["RUN", "RUN --output graph.svg"],
  requires: "trace",
  needsContext: true,
  needs: [COMMUNICATION, SEGMENTS, PROFILE],
  options: z.object({ maxTasks: count().default(40).describe("merge small tasks until this many are left") }),
  providers,
  summary: false,
  run: async ([run], options) => (await import("./graph/run.js")).runGraph(await consistentPart(run), options),
});

export const scale = defineAnalysis({
  name: "scale",
  description: "the time at more ranks, from runs or a table",
  examples: ["runs/p4 runs/p8 runs/p16 runs/p32 runs/p64 --at 256,1024", "times.csv --at 1024"],
  inputs: { min: 1, max: Number.POSITIVE_INFINITY, tables: true, series: true },
  options: scaleOptions,
  providers,
  summary: false,
  run: async (runs, options, context) => (await import("./scale/run.js")).runScale(runs, options, context),
});

export const scalingPlugin: Plugin = { name: "scaling", analyses: [graph, scale] };
