import { CANCELLED } from "@rankscope/core";
import type { Operations } from "@rankscope/core/internal";
import { grown, type Instances } from "@rankscope/core/internal";
import type { LooseEnds } from "../collectors/operations.js";
import { RequestOf } from "../collectors/request-of.js";

interface Request {
  readonly location: number;
  readonly row: number;
}

function complete(
  { calls, sends, receives, collectives }: Operations,
  type: number,
  open: Request,
  end: Request,
): void {
  if (type === RequestOf.Send) {
    sends.completeCall.set(sends.first[open.location] + open.row, calls.first[end.location] + end.row);
    return;
  }
  const table = type === RequestOf.Receive ? receives : collectives;
  const columns =
    type === RequestOf.Receive
      ? [receives.peer, receives.tag, receives.time]
      : [collectives.operation, collectives.root, collectives.sent, collectives.received, collectives.finish];
  const to = table.first[open.location] + open.row;
  const from = table.first[end.location] + end.row;
  for (const column of [table.completeCall, table.communicator, ...columns]) column.set(to, column.get(from));
  // The completion's own row only carried the data here.
  table.communicator.set(from, -1);
  if (type === RequestOf.Receive) receives.peer.set(from, CANCELLED);
}

/** Joins requests that one thread of a rank started and another completed. */
export function joinRequests(operations: Operations, loose: readonly LooseEnds[], firstLocation: Int32Array): void {
  for (let rank = 0; rank + 1 < firstLocation.length; rank++) {
    if (firstLocation[rank + 1] - firstLocation[rank] < 2) continue;
    const waiting = new Map<string, Request[]>();
    const each = (list: "open" | "orphans", visit: (name: string, type: number, request: Request) => void): void => {
      for (let location = firstLocation[rank]; location < firstLocation[rank + 1]; location++) {
        const pairs = loose[location][list];
        for (let at = 0; at < pairs.length; at += 2) {
          visit(`${pairs[at]} ${pairs[at + 1] & 3}`, pairs[at + 1] & 3, { location, row: pairs[at + 1] >> 2 });
        }
      }
    };
    each("open", (name, _, request) => waiting.get(name)?.push(request) ?? waiting.set(name, [request]));
    for (const requests of waiting.values()) requests.reverse();
    each("orphans", (name, type, end) => {
      const open = waiting.get(name)?.pop();
      if (open) complete(operations, type, open, end);
    });
  }
}

/** Joins the k-th synchronisation of a team on each thread of a rank. */
export function matchTeams({ teamSyncs }: Operations, firstLocation: Int32Array): Instances {
  let first = new Int32Array(1);
  const members = new Int32Array(teamSyncs.length);
  let length = 0;
  for (let rank = 0; teamSyncs.length > 0 && rank + 1 < firstLocation.length; rank++) {
    /** For each team, each of its threads' calls. */
    const teams = new Map<number, Map<number, number[]>>();
    for (let location = firstLocation[rank]; location < firstLocation[rank + 1]; location++) {
      for (let row = teamSyncs.first[location]; row < teamSyncs.end[location]; row++) {
        const team = teams.get(teamSyncs.team.get(row)) ?? new Map<number, number[]>();
        teams.set(teamSyncs.team.get(row), team);
        team.get(location)?.push(teamSyncs.call.get(row)) ?? team.set(location, [teamSyncs.call.get(row)]);
      }
    }
    for (const team of teams.values()) {
      const threads = [...team.values()];
      const meetings = threads.length > 1 ? Math.min(...threads.map((calls) => calls.length)) : 0;
      first = grown(first, length + meetings + 1);
      for (let meeting = 0; meeting < meetings; meeting++, length++) {
        for (const [thread, calls] of threads.entries()) members[first[length] + thread] = calls[meeting];
        first[length + 1] = first[length] + threads.length;
      }
    }
  }
  return { length, first, members };
}
