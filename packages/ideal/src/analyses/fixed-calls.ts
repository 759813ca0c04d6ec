import { CallKind, PROFILE, type Run, SCOPE } from "@rankscope/core";
import { callKindOf, firstLocations } from "@rankscope/core/internal";
import { secondsOn } from "../replay/accounts.js";

/** MPI calls that no network shortens. They are not useful time either, so they count against serialization. */
export interface FixedCalls {
  readonly name: string;
  /** On the rank that spends the least in them. */
  readonly seconds: number;
}

/** File calls or, in a whole run, MPI_Init and MPI_Finalize: whichever take longer. */
export async function fixedCallsOf(run: Run, isWholeRun: boolean): Promise<FixedCalls> {
  const [profile, scope] = await Promise.all([run.get(PROFILE), run.get(SCOPE)]);
  const kinds = run.definitions.regions.map(callKindOf);
  const locations = firstLocations(run.definitions).filter((_, rank) => scope.ranks[rank] === 1);
  const leastIn = (name: string, ...wanted: CallKind[]): FixedCalls => {
    const callPaths = run.callTree.under((region) => wanted.includes(kinds[region]));
    const times = Float64Array.from(locations, (location) => secondsOn(profile.callPaths, location, callPaths));
    return { name, seconds: times.sort()[0] ?? 0 };
  };
  const files = leastIn("file calls", CallKind.File);
  if (!isWholeRun) return files;
  const edges = leastIn("MPI_Init and MPI_Finalize", CallKind.Init, CallKind.Finalize);
  return edges.seconds > files.seconds ? edges : files;
}
