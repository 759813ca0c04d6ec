import { COMMUNICATION, defineAnalysis, type Plugin, PROFILE } from "@rankscope/core";
import { countersOptions, isHardwareCounter, placementOptions } from "./options.js";

// Every command loads this file, so the analyses themselves are imported only when they run.

export const counters = defineAnalysis({
  name: "counters",
  description: "what hardware counters say limits the code",
  examples: ["profile.cubex", "perf.txt --machine node.json", "smt1 smt2 smt4 --threads-per-core 1,2,4"],
  inputs: { min: 1, max: Number.POSITIVE_INFINITY },
  needs: [PROFILE],
  options: countersOptions,
  summary: { when: (run) => run.definitions.counters.some(isHardwareCounter) },
  run: async (runs, options, context) =>
    runs.length > 1
      ? (await import("./counters/throughput.js")).throughputOf(runs, options, context.files)
      : (await import("./counters/counters.js")).countersOf(runs[0], options, context),
});

export const placement = defineAnalysis({
  name: "placement",
  description: "which ranks should share a node or be neighbours",
  examples: ["RUN --ranks-per-node 16 --rankfile ranks.txt", "RUN --torus 4x4x4x4x2 --mapfile map.txt"],
  needs: [COMMUNICATION],
  options: placementOptions,
  summary: false,
  run: async ([run], options, context) => (await import("./placement/placement.js")).placementOf(run, options, context),
});

export const hardwarePlugin: Plugin = { name: "hardware", analyses: [counters, placement] };
