import type { Plugin } from "@rankscope/core";
import { profile } from "./analyses.js";

export const metricsPlugin: Plugin = { name: "metrics", analyses: [profile] };
