import { CallKind, type Communication, type Run } from "@rankscope/core";
import { callKindOf, type Extents, firstLocations } from "@rankscope/core/internal";

/** `lost` is for a rank whose file is damaged, so that its last event says nothing of where it stopped. */
export type State = "blocked" | "running" | "finished" | "lost";

/** Where a rank was when its events ended. */
export interface Ending {
  readonly rank: number;
  readonly state: State;
  /** The thread that is blocked, or else the main one. */
  readonly location: number;
  readonly callPath: readonly string[];
  /** For a blocked rank: its row of `calls`. Otherwise -1. */
  readonly call: number;
}

/** Whom a blocked call waits for. */
export interface Partners {
  /** Empty if the trace does not tell. Ranks in the same collective share one array. */
  readonly ranks: readonly number[];
  /** Whether it rests on the rank's earlier calls: a source or a communicator is recorded only when a call returns. */
  readonly isInferred: boolean;
}

/** Calls that return whatever the other ranks do. */
const NEVER_BLOCK: readonly number[] = [
  CallKind.None,
  CallKind.Local,
  CallKind.Request,
  CallKind.Bsend,
  CallKind.Issend,
  CallKind.Ibsend,
  CallKind.Icollective,
];

export function findEndings(run: Run, { calls, finalize }: Communication, { locations }: Extents): Ending[] {
  const { regions, ranks } = run.definitions;
  const first = firstLocations(run.definitions);
  const openMpiKind = (location: number): number => {
    const region = locations[location].unfinished.find((open) => regions[open].paradigm === "mpi");
    return region === undefined ? CallKind.None : callKindOf(regions[region]);
  };
  const isBlocked = (location: number): boolean =>
    !locations[location].damage && !NEVER_BLOCK.includes(openMpiKind(location));
  // Some recorders write their trace from inside MPI_Finalize.
  const allFinalize = finalize.every((call) => call >= 0);

  return Array.from({ length: ranks }, (_, rank): Ending => {
    let location = first[rank];
    while (location < first[rank + 1] && !isBlocked(location)) location++;
    const blocks = location < first[rank + 1] && !allFinalize;
    if (!blocks) location = first[rank];
    const { damage, unfinished } = locations[location];
    const isFinished = finalize[rank] >= 0;
    return {
      rank,
      state: blocks ? "blocked" : isFinished ? "finished" : damage ? "lost" : "running",
      location,
      callPath: unfinished.map((region) => regions[region].name),
      // Every location's last call is its End.
      call: blocks ? calls.end[location] - 2 : -1,
    };
  });
}
