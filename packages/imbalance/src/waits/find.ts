import {
  CallKind,
  COMMUNICATION,
  callKindOf,
  createTable,
  firstLocations,
  RowWriter,
  type Run,
  WAITS,
} from "@rankscope/core";
import { Pattern } from "../patterns.js";
import { BlindTime } from "./blind.js";
import { Candidates } from "./candidates.js";
import { findCollectiveWaits, lastToEnter, offerUntil } from "./collectives.js";
import { InstanceTimes } from "./instances.js";
import type { Waiting } from "./keys.js";
import { findLockWaits } from "./locks.js";
import { findLateReceivers, findLateSenders, findProbeWaits } from "./messages.js";
import { ThreadWaits } from "./threads.js";

/** Applies every wait-state rule, rank after rank. */
export async function findWaiting(run: Run): Promise<Waiting> {
  const { definitions, callTree } = run;
  const communication = await run.get(COMMUNICATION);
  const { calls, finalize, start, end } = communication;
  // A recorder may define every MPI function, so only those that were called count.
  const called = [...new Set(callTree.region.subarray(1, callTree.length))].map(
    (region) => definitions.regions[region],
  );
  const hasProbes = called.some((region) => callKindOf(region) === CallKind.Probe);
  const lockWaits = called.some(({ name }) => /^MPI_Win_lock/i.test(name)) ? await findLockWaits(run) : undefined;
  const times = new InstanceTimes(communication, definitions.communicators);
  const lastFinalize = lastToEnter(calls, finalize);
  const threads = new ThreadWaits(communication);
  const candidates = new Candidates(calls);
  const blind = new BlindTime(run, calls);
  const waits = createTable(run.host.store, WAITS);
  const writer = new RowWriter(WAITS);

  const firstLocation = firstLocations(definitions);
  for (let rank = 0; rank < definitions.ranks; rank++) {
    const [from, to] = [firstLocation[rank], firstLocation[rank + 1]];
    candidates.begin(from, to);
    for (let location = from; location < to; location++) findLateSenders(communication, location, candidates);
    for (let location = from; location < to; location++) {
      findLateReceivers(communication, location, candidates);
      if (hasProbes) findProbeWaits(communication, location, candidates);
      findCollectiveWaits(communication, times, location, candidates);
    }
    if (to - from > 1) threads.find(from, to, candidates);
    for (const [call, cause] of lockWaits?.get(rank) ?? [])
      offerUntil(calls, candidates, call, Pattern["wait-at-lock"], cause);
    if (finalize[rank] >= 0) offerUntil(calls, candidates, finalize[rank], Pattern["wait-at-finalize"], lastFinalize);
    for (let location = from; location < to; location++) {
      blind.add(location, candidates);
      candidates.write(location, writer);
      waits.append(writer.take().blocks);
    }
  }
  blind.warn(end - start);
  return { waits, times, blindTicks: blind.ticks };
}
