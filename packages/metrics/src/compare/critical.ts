import { CRITICAL_PATH, type Run } from "@rankscope/core";
import { criticalPathProfile } from "@rankscope/engine";

/** The selected seconds of the critical path, by call path. Null where it would not add up to what is selected. */
export async function criticalProfile(run: Run): Promise<Float64Array | null> {
  const { ranks, within } = run.selection;
  if (!run.trace || !run.has(CRITICAL_PATH) || ranks || within !== undefined) return null;
  if ((await run.get(CRITICAL_PATH)).length === 0) return null;
  const { length, first, sums } = await criticalPathProfile(run);
  const seconds = new Float64Array(run.callTree.length);
  for (let row = 0; row < length; row++) seconds[first[row]] += sums[row] / run.ticksPerSecond;
  return seconds;
}
