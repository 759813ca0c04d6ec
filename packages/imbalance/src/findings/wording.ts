import { type Communication, type Finding, formatCallPath, OUTSIDE, type Run, shortName } from "@rankscope/core";

const CALLERS_NAMED = 3;

/** "MPI_Allreduce (main > evolve_level > agree_time_step, amr.c:31)", where the source is that of the caller. */
export function place(callPath: readonly string[], source?: string): string {
  const names = callPath.map(shortName);
  const callers = names.slice(0, -1);
  const shown = callers.length > CALLERS_NAMED ? ["…", ...callers.slice(-CALLERS_NAMED)] : callers;
  const name = names[names.length - 1];
  if (name === OUTSIDE) return "the code between MPI calls";
  return shown.length > 0 ? `${name} (${formatCallPath(shown)}${source ? `, ${source}` : ""})` : name;
}

export function instanceOf(
  { ticksPerSecond }: Run,
  { start }: Communication,
  from: number,
  to: number,
): Finding["instance"] {
  return { startSeconds: (from - start) / ticksPerSecond, endSeconds: (to - start) / ticksPerSecond };
}
