import { type Communication, type Finding, formatCallPath, type Run } from "@rankscope/core";
import { isUnnamed, plainName, shortName } from "@rankscope/core/internal";

const CALLERS_NAMED = 3;

/** "MPI_Allreduce (main > evolve_level > agree_time_step)" */
export function place(callPath: readonly string[]): string {
  const callers = callPath
    .slice(0, -1)
    .filter((name) => !isUnnamed(name))
    .map(shortName);
  const shown = callers.length > CALLERS_NAMED ? ["…", ...callers.slice(-CALLERS_NAMED)] : callers;
  const name = plainName(callPath[callPath.length - 1]);
  return shown.length > 0 ? `${name} (${formatCallPath(shown)})` : name;
}

export function instanceOf(
  { ticksPerSecond }: Run,
  { start }: Communication,
  from: number,
  to: number,
): Finding["instance"] {
  return { startSeconds: (from - start) / ticksPerSecond, endSeconds: (to - start) / ticksPerSecond };
}
