import type { Communication, Host } from "@rankscope/core";
import type { Job, Quota } from "@rankscope/core/internal";
import { inlineExecutor } from "./inline.js";
import { tablesIn } from "./tables.js";

/** Copying more than this share of a job's tables would cost what other threads could save. */
const MAX_COPIED_SHARE = 0.2;

/** Runs a job over the run's tables: on all cores if those lie in shared memory, and else on this thread. */
export function runOnTables<Shared, Input, Output>(host: Host, job: Job<Shared, Input, Output>): Promise<void> {
  let slack = 0;
  for (const table of job.estimatedSeconds > 0 && host.executor ? tablesIn(job.shared) : []) {
    const { bytes, unshared } = table.byteCounts;
    slack += MAX_COPIED_SHARE * bytes - unshared;
  }
  return ((slack > 0 && host.executor) || inlineExecutor(host.files))(job);
}

/** What is derived from shared tables is shared too. */
export function quotaFor({ calls }: Pick<Communication, "calls">): Quota | undefined {
  const { bytes, unshared } = calls.byteCounts;
  return unshared < bytes ? calls.store.quota : undefined;
}
