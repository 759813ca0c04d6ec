import { COMMUNICATION, type Plugin, PROFILE, type Provider, SEGMENTS, STEPS } from "@rankscope/core";
import { balance, compare, devices, io, messages, overhead, phases, profile } from "./analyses.js";

const steps: Provider = {
  key: STEPS,
  needs: [PROFILE, COMMUNICATION, SEGMENTS],
  compute: async (run) => (await import("./steps/steps.js")).findSteps(run),
};

export const metricsPlugin: Plugin = {
  name: "metrics",
  providers: [steps],
  analyses: [profile, balance, messages, phases, io, devices, compare, overhead],
};
