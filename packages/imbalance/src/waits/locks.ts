import { CallKind, COMMUNICATION, firstWhere, type Run } from "@rankscope/core";
import { epochCollector } from "./lock-collector.js";

interface Epoch {
  readonly lock: number;
  readonly unlock: number;
  readonly communicator: number;
  readonly target: number;
  readonly isExclusive: boolean;
}

/**
 * Lock contention, as pairs of waiting call and cause by rank. MPI may take the lock in any call of the epoch, so the
 * wait is in the call that is under way when the previous holder starts to release it.
 */
export async function findLockWaits(run: Run): Promise<Map<number, [call: number, cause: number][]>> {
  const [{ tables }, { calls, rankOf }] = await Promise.all([
    run.collect(epochCollector, null),
    run.get(COMMUNICATION),
  ]);
  const { epochs: rows } = tables;
  const epochs: Epoch[] = [];
  for (const [location, base] of calls.first.entries()) {
    for (let row = rows.first[location]; row < rows.end[location]; row++) {
      epochs.push({
        lock: base + rows.lock.get(row),
        unlock: base + rows.unlock.get(row),
        communicator: rows.communicator.get(row),
        target: rows.target.get(row),
        isExclusive: rows.isExclusive.get(row) === 1,
      });
    }
  }
  rows.release();
  epochs.sort((a, b) => calls.leave.get(a.unlock) - calls.leave.get(b.unlock));

  const waits = new Map<number, [number, number][]>();
  const releases = new Map<string, number>();
  for (const { lock, unlock, communicator, target, isExclusive } of epochs) {
    // A target of -1 is a shared lock on all ranks.
    const conflicts = isExclusive ? [`any ${target}`, "any -1"] : [`exclusive ${target}`];
    const rank = rankOf[calls.locationOf(lock)];
    for (const cause of conflicts.flatMap((name) => releases.get(`${communicator} ${name}`) ?? [])) {
      const call = firstWhere(lock, unlock + 1, (row) => calls.leave.get(row) > calls.enter.get(cause));
      if (call > unlock || calls.kind.get(call) !== CallKind.OneSided || rankOf[calls.locationOf(cause)] === rank)
        continue;
      waits.get(rank)?.push([call, cause]) ?? waits.set(rank, [[call, cause]]);
    }
    for (const name of isExclusive ? [`any ${target}`, `exclusive ${target}`, "exclusive -1"] : [`any ${target}`]) {
      releases.set(`${communicator} ${name}`, unlock);
    }
  }
  return waits;
}
