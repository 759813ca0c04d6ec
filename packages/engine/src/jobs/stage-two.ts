import type { Host } from "@rankscope/core";
import { type Job, sum } from "@rankscope/core/internal";
import { inlineExecutor } from "./inline.js";
import { tablesIn } from "./tables.js";

/** A job reads about this share of its tables' columns. */
const USED_SHARE = 0.5;

/** Runs a job over the run's tables: on all cores, unless their caches would be too small for a run of this width. */
export function runOnTables<Shared, Input, Output>(host: Host, job: Job<Shared, Input, Output>): Promise<void> {
  const { store, executor } = host;
  const bytes = USED_SHARE * sum(tablesIn(job.shared).map(({ frontBytes }) => frontBytes));
  // Nothing that another thread writes can go to disk, and a job of one input may write much.
  const mayLeave = store.threads > 1 && bytes <= store.helperCacheBytes && (job.inputs.length > 1 || !store.hasSpilled);
  return ((mayLeave && executor) || inlineExecutor(host.files))(job);
}
