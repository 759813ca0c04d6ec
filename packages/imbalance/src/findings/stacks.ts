import { ROOT, type Run } from "@rankscope/core";
import type { Cause } from "../causes/causes.js";

/** Stacks at MPI calls show who called MPI, so a function's own time includes all its callees that did not. */
export const hasOnlyCallers = ({ metadata }: Run): boolean => metadata["recording level"] === "callpath";

const hasSamples = ({ metadata }: Run): boolean => /\bsamples$/.test(metadata["recording level"] ?? "");

const nameOf = ({ callPath, part, payer }: Cause): string => `${callPath} ${part} ${payer}`;

function mainSymptom({ symptoms }: Cause): number | undefined {
  return [...symptoms].sort(([, a], [, b]) => b.ticks - a.ticks)[0]?.[0];
}

/** A cause that is only ever a sliver of a wait has no symptom of its own. */
function hasSameEffect(larger: Cause, cause: Cause): boolean {
  const symptom = mainSymptom(cause);
  const onSameRanks = [...cause.byRank].reduce(
    (sum, [rank, ticks]) => sum + Math.min(ticks / cause.ticks, (larger.byRank.get(rank) ?? 0) / larger.ticks),
    0,
  );
  return (symptom === undefined || symptom === mainSymptom(larger)) && onSameRanks >= 0.5;
}

function joined(into: Cause, other: Cause): Cause {
  const [byRank, symptoms] = [new Map(into.byRank), new Map(into.symptoms)];
  for (const [rank, ticks] of other.byRank) byRank.set(rank, (byRank.get(rank) ?? 0) + ticks);
  for (const [place, added] of other.symptoms) {
    const known = symptoms.get(place);
    const worse = known && known.worstTicks > added.worstTicks ? known : added;
    symptoms.set(place, { ...worse, ticks: added.ticks + (known?.ticks ?? 0) });
  }
  const byPeriod = into.byPeriod.map((ticks, period) => ticks + other.byPeriod[period]);
  return { ...into, ticks: into.ticks + other.ticks, byRank, byPeriod, symptoms };
}

/**
 * Stacks scatter one piece of work over a function and those below it. So a function of a system library counts for
 * its caller, and a cause joins a larger one above it by which the same ranks hold up the same call.
 * `causes` come costliest first, and so does the result.
 */
export function joinScattered(run: Run, causes: readonly Cause[]): readonly Cause[] {
  if (!hasOnlyCallers(run) && !hasSamples(run)) return causes;
  const { parent, region } = run.callTree;
  const { regions } = run.definitions;
  const isLibrary = (callPath: number): boolean => /\.so(\.\d+)*$/.test(regions[region[callPath]]?.file ?? "");
  const kept = new Map<string, Cause>();
  const hostOf = (cause: Cause): Cause | undefined => {
    const own = kept.get(nameOf(cause));
    if (own || regions[region[cause.callPath]]?.paradigm === "mpi") return own;
    for (let above = cause.callPath; above !== ROOT; above = parent[above]) {
      const larger = kept.get(nameOf({ ...cause, callPath: above }));
      if (larger && hasSameEffect(larger, cause)) return larger;
    }
    return undefined;
  };
  for (const found of causes) {
    const cause = isLibrary(found.callPath) ? { ...found, callPath: parent[found.callPath] } : found;
    const host = hostOf(cause);
    const result = host ? joined(host, cause) : cause;
    kept.set(nameOf(result), result);
  }
  return [...kept.values()].sort((a, b) => b.ticks - a.ticks);
}
