import type { Communication, Region } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";
import { Handovers } from "./handovers.js";
import type { Joins } from "./joins.js";
import { Pattern } from "./rows.js";

enum Role {
  None = 0,
  Start = 1,
  Complete = 2,
  Post = 3,
  Wait = 4,
}

export function epochRoleOf({ name }: Region): number {
  return (
    ["start", "complete", "post", "wait"].indexOf(/^p?mpi_win_([a-z]+)_*$/i.exec(name)?.[1].toLowerCase() ?? "") + 1
  );
}

/**
 * MPI_Win_start may wait for its targets' MPI_Win_post, and MPI_Win_wait waits for its origins' MPI_Win_complete. Their
 * groups are not recorded, so partners are known by the accesses between them. `roles` has an `epochRoleOf` by call path.
 */
export function findEpochWaits(
  communication: Communication,
  firstLocation: Int32Array,
  joins: Joins,
  roles?: Uint8Array,
): Handovers {
  const { calls, accesses, rankOf } = communication;
  const found = new Handovers(communication, joins, Pattern["wait-at-epoch"], true);
  if (!roles) return found;
  const roleOf = (call: number): number => roles[calls.callPath.get(call)];
  const addPartner = (start: number, complete: number, location: number): void => {
    const firstFrom = (time: number): number =>
      firstWhere(calls.first[location], calls.end[location], (call) => calls.enter.get(call) >= time);
    for (let call = firstFrom(calls.enter.get(start)), end = firstFrom(calls.leave.get(start)); call < end; call++)
      if (roleOf(call) === Role.Post) found.add(call, start);
    const completed = calls.enter.get(complete);
    const wait = firstFrom(completed) - 1;
    if (wait >= calls.first[location] && roleOf(wait) === Role.Wait && calls.leave.get(wait) >= completed)
      found.add(complete, wait);
  };
  for (const [location, rank] of rankOf.entries()) {
    const targets = new Set<number>();
    let [row, start] = [accesses.first[location], -1];
    for (let call = calls.first[location]; call < calls.end[location]; call++) {
      for (; row < accesses.end[location] && accesses.call.get(row) <= call; row++) targets.add(accesses.peer.get(row));
      const role = roleOf(call);
      if (role !== Role.Start && role !== Role.Complete) continue;
      for (const target of role === Role.Complete && start >= 0 ? targets : [])
        if (target !== rank && firstLocation[target] < firstLocation[target + 1])
          addPartner(start, call, firstLocation[target]);
      start = role === Role.Start ? call : -1;
      targets.clear();
    }
  }
  return found;
}
