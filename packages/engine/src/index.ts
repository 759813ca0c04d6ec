export { ChannelTable } from "./matching/channel-table.js";
export { Prefetcher } from "./prefetch.js";
export { findRuns, type OpenOptions, readRun } from "./run/open.js";
export { createRun } from "./run/run.js";
