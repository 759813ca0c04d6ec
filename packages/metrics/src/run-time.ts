import { InputError, PROFILE, ROOT, type Run } from "@rankscope/core";
import { selectedSeconds } from "@rankscope/core/internal";

/** The wall time of the selected part: from a trace's first event to its last, or else that of the longest thread. */
export async function wallSeconds(run: Run): Promise<number> {
  if (run.trace && run.selection.within === undefined) return selectedSeconds(run);
  const { id, seconds } = (await run.get(PROFILE)).callPaths;
  if (!seconds)
    throw new InputError(`${run.path}: this run measured no time. Record it again with a timer among its metrics.`);
  let longest = 0;
  for (let row = 0; row < id.length; row++) if (id[row] === ROOT) longest = Math.max(longest, seconds.inclusive[row]);
  return longest;
}
