import { COMMUNICATION, formatRanks, type Run, type Warning } from "@rankscope/core";
import { EXTENTS, LACKS_CONTEXT } from "@rankscope/core/internal";
import type { Side } from "./side.js";

/** The warnings of readers that say that the end of a run, or some of its ranks, are missing. */
const CUT_SHORT = new Set([
  "incomplete-events",
  "missing-ranks",
  "profile-dump",
  "recording-lacks-ranks",
  "recording-unfinished",
  "recording-write-failed",
  "truncated",
]);

const has = (run: Run, code: string): boolean => run.warnings.some((warning) => warning.code === code);
const isCutOnPurpose = (run: Run): boolean =>
  ["partial-trace", LACKS_CONTEXT, "measurement-off"].some((code) => has(run, code));

/** Why a run's time is not that of the whole job. `mayBePart` is set if like parts of runs are meant. */
async function whyUnfinished(run: Run, mayBePart: boolean): Promise<string | undefined> {
  if (run.warnings.some(({ code }) => CUT_SHORT.has(code))) return "did not finish, or was not recorded to its end";
  if (!run.trace) return undefined;
  const [{ init, finalize }, { locations }] = await Promise.all([run.get(COMMUNICATION), run.get(EXTENTS)]);
  if (locations.some(({ damage }) => damage)) return "is damaged, so its end is missing";
  if (isCutOnPurpose(run) || has(run, "recording-bounded")) return mayBePart ? undefined : "is only a part of a run";
  const stopped = [...init.keys()].filter((rank) => init[rank] >= 0 && finalize[rank] < 0);
  return stopped.length > 0 ? `did not finish: ${formatRanks(stopped)} never reached MPI_Finalize` : undefined;
}

/** A sentence about the first run that is not whole, if there is one. */
export async function unfinishedRun(runs: readonly Run[]): Promise<string | undefined> {
  const { selection, settings } = runs[0];
  const mayBePart =
    selection.steps !== undefined || settings.productionSteps !== undefined || runs.every(isCutOnPurpose);
  for (const run of runs) {
    const reason = await whyUnfinished(run, mayBePart);
    if (reason) return `${run.path} ${reason}`;
  }
  return undefined;
}

/** Several files of a run each open all of it, so two inputs may be one run without the user's knowing. */
export function sameRunWarning(sides: readonly Side[]): (Warning & { isAcrossSides: boolean }) | undefined {
  const seen = new Map<string, Side>();
  for (const side of sides) {
    for (const [index, run] of side.runs.entries()) {
      const { seconds, regionCalls, meanRank } = side.each[index];
      const identity = JSON.stringify([seconds, [...regionCalls], [...meanRank]]);
      const earlier = seen.get(identity);
      seen.set(identity, side);
      if (!earlier) continue;
      const isAcrossSides = earlier !== side;
      const effect = isAcrossSides ? "it is compared with itself" : "the noise is too low";
      const message = `${run.path} is the same run as another of the inputs, so ${effect}. Any file of a run opens all its ranks.`;
      return { code: "same-run", message, isAcrossSides };
    }
  }
  return undefined;
}
