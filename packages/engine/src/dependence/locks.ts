import { CallKind, type Communication } from "@rankscope/core";
import { Access, firstWhere } from "@rankscope/core/internal";
import type { Entries } from "./entries.js";
import { Handovers } from "./handovers.js";
import type { Joins } from "./joins.js";
import { Dependence, Pattern } from "./rows.js";

/** From a window's lock to its release. Both are rows of `calls`. */
interface Epoch {
  readonly lock: number;
  readonly unlock: number;
  readonly communicator: number;
  readonly target: number;
  readonly isExclusive: boolean;
}

/** In the order of their ends. */
function epochsOf({ calls, accesses }: Communication): Epoch[] {
  const epochs: Epoch[] = [];
  for (const [location, first] of accesses.first.entries()) {
    const open = new Map<string, number>();
    for (let row = first; row < accesses.end[location]; row++) {
      const access = accesses.access.get(row);
      if (access < Access.Lock) continue;
      const [communicator, target] = [accesses.communicator.get(row), accesses.peer.get(row)];
      const name = `${communicator} ${target}`;
      const start = open.get(name);
      if (access !== Access.Unlock) open.set(name, row);
      else if (start !== undefined) {
        open.delete(name);
        const isExclusive = accesses.access.get(start) === Access.ExclusiveLock;
        epochs.push({
          lock: accesses.call.get(start),
          unlock: accesses.call.get(row),
          communicator,
          target,
          isExclusive,
        });
      }
    }
  }
  return epochs.sort((a, b) => calls.leave.get(a.unlock) - calls.leave.get(b.unlock));
}

/**
 * Lock contention. MPI may take the lock in any call of the epoch, so the wait is in the call that is under way when
 * the previous holder starts to release it.
 */
export class Locks {
  readonly handovers: Handovers;

  constructor(
    private readonly communication: Communication,
    joins: Joins,
  ) {
    this.handovers = new Handovers(communication, joins, Pattern["wait-at-lock"]);
    const { calls, rankOf } = communication;
    const rankAt = (call: number): number => rankOf[calls.locationOf(call)];
    const releases = new Map<string, number>();
    for (const { lock, unlock, communicator, target, isExclusive } of epochsOf(communication)) {
      // A target of -1 is a shared lock on all ranks.
      const conflicts = isExclusive ? [`any ${target}`, "any -1"] : [`exclusive ${target}`];
      for (const cause of conflicts.flatMap((name) => releases.get(`${communicator} ${name}`) ?? [])) {
        const released = calls.enter.get(cause);
        const call = firstWhere(lock, unlock + 1, (row) => calls.leave.get(row) > released);
        if (call > unlock || calls.kind.get(call) !== CallKind.OneSided) continue;
        if (rankAt(cause) === rankAt(lock) || calls.enter.get(call) >= released) continue;
        this.handovers.add(cause, call);
      }
      for (const name of isExclusive ? [`any ${target}`, `exclusive ${target}`, "exclusive -1"] : [`any ${target}`]) {
        releases.set(`${communicator} ${name}`, unlock);
      }
    }
  }

  /** A lock that nobody handed over waited only for the network. */
  addRequests(entries: Entries, location: number): void {
    const { accesses } = this.communication;
    for (let row = accesses.first[location]; row < accesses.end[location]; row++) {
      const access = accesses.access.get(row);
      if (access === Access.Lock || access === Access.ExclusiveLock)
        entries.add(accesses.call.get(row), Dependence.None);
    }
  }
}
