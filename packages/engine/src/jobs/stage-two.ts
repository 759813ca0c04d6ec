import type { Host } from "@rankscope/core";
import { type Job, sum } from "@rankscope/core/internal";
import { inlineExecutor } from "./inline.js";
import { tablesIn } from "./tables.js";

/** A job reads about this share of its tables' columns. */
const USED_SHARE = 0.5;
/** Where memory leaves a thread less than this for pages, it has no room for the rest of its work either. */
const LEAST_BYTES = 32 << 20;
/** With fewer, handing each location's tables to a thread costs more than that thread saves. */
const MIN_ROWS_PER_LOCATION = 512;

/** Runs a job over the run's tables: on the cluster, or on all cores unless the run is too wide for that. */
export function runOnTables<Shared, Input, Output>(host: Host, job: Job<Shared, Input, Output>): Promise<void> {
  const { store, executor, cluster } = host;
  if (cluster && job.inputs.length > 1 && job.estimatedSeconds > cluster.startSeconds) return cluster.execute(job);
  const tables = tablesIn(job.shared);
  const mayLeave =
    store.threads > 1 &&
    tables.some(({ length, first }) => length >= MIN_ROWS_PER_LOCATION * first.length) &&
    Math.max(LEAST_BYTES, USED_SHARE * sum(tables.map(({ frontBytes }) => frontBytes))) <= store.helperCacheBytes &&
    // Nothing that another thread writes can go to disk, and a job of one input may write much.
    (job.inputs.length > 1 || !store.isOverBudget);
  return ((mayLeave && executor) || inlineExecutor(host.files))(job);
}
