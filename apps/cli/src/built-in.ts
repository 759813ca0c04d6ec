import type { Plugin } from "@rankscope/core";
import { formatsPlugin } from "@rankscope/formats";
import { idealPlugin } from "@rankscope/ideal";
import { imbalancePlugin } from "@rankscope/imbalance";
import { metricsPlugin } from "@rankscope/metrics";
import { hardwarePlugin } from "@rankscope/metrics/hardware";
import { summaryPlugin } from "@rankscope/metrics/summary";
import { recordPlugin } from "@rankscope/record/node";
import { scalingPlugin } from "@rankscope/scaling";

/** In the order in which help lists their commands. */
export const BUILT_IN: readonly Plugin[] = [
  formatsPlugin,
  summaryPlugin,
  imbalancePlugin,
  idealPlugin,
  metricsPlugin,
  hardwarePlugin,
  scalingPlugin,
  recordPlugin,
];
