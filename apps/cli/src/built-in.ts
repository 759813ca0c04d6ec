import type { Plugin } from "@rankscope/core";
import { diagnosisPlugins } from "@rankscope/diagnose";
import { formatsPlugin } from "@rankscope/formats";
import { recordPlugin } from "@rankscope/record/node";
import { scalingPlugin } from "@rankscope/scaling";

/** In the order in which help lists their commands. */
export const BUILT_IN: readonly Plugin[] = [formatsPlugin, ...diagnosisPlugins, scalingPlugin, recordPlugin];
