import type { Plugin } from "@rankscope/core";
import { balance, compare, devices, io, messages, overhead, phases, profile } from "./analyses.js";
import { providers } from "./providers.js";

export const metricsPlugin: Plugin = {
  name: "metrics",
  providers,
  analyses: [profile, balance, messages, phases, io, devices, compare, overhead],
};
