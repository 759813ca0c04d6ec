import { key } from "@rankscope/core";
import type { Graph } from "./replay/dependence.js";
import type { OneSided } from "./replay/one-sided.js";
import type { Timeline } from "./replay/timeline.js";

export const GRAPH = key<Graph>("ideal/graph");
export const ONE_SIDED = key<OneSided | null>("ideal/one-sided");
/** The run on the ideal network. */
export const IDEAL_TIMELINE = key<Timeline>("ideal/timeline");
