import { key } from "@rankscope/core";
import type { Graph } from "./replay/dependence.js";
import type { Timeline } from "./replay/timeline.js";

export const GRAPH = key<Graph>("ideal/graph");
/** The run on the ideal network. */
export const IDEAL_TIMELINE = key<Timeline>("ideal/timeline");
