import type { Collected, Communication, Run } from "@rankscope/core";
import type { Extent } from "@rankscope/core/internal";
import { firstLocations } from "@rankscope/core/internal";
import { type LooseEnds, type OperationLayouts, operationCollector } from "../collectors/operations.js";
import { joinExtents } from "../run/extents.js";
import type { Passes } from "../scan/passes.js";
import { matchCollectives } from "./collectives.js";
import { instanceTimesOf } from "./instances.js";
import { matchMessages } from "./messages.js";
import { openStreams } from "./streams.js";
import { joinRequests, matchTeams } from "./threads.js";
import { warnOfUnmatched } from "./warnings.js";

async function join(
  run: Run,
  { tables, values }: Collected<OperationLayouts, LooseEnds>,
  extents: readonly Extent[],
): Promise<{ communication: Communication; backwards: number }> {
  const { start, end } = joinExtents(run, extents);
  const { ranks, locations, communicators } = run.definitions;
  const firstLocation = firstLocations(run.definitions);
  const rankOf = Int32Array.from(locations, (location) => location.rank);
  const init = new Int32Array(ranks).fill(-1);
  const finalize = new Int32Array(ranks).fill(-1);
  const measurementOff = new Float64Array(ranks).fill(Number.POSITIVE_INFINITY);
  for (const [location, loose] of values.entries()) {
    const rank = rankOf[location];
    if (loose.init >= 0) init[rank] = tables.calls.first[location] + loose.init;
    if (loose.finalize >= 0) finalize[rank] = tables.calls.first[location] + loose.finalize;
    measurementOff[rank] = Math.min(measurementOff[rank], loose.measurementOff);
  }

  joinRequests(tables, values, firstLocation);
  const { calls, sends, receives } = tables;
  const matching = matchMessages(run.host, { calls, sends, receives, rankOf, measurementOff });
  const { collectives, instances, unmatched } = matchCollectives(tables, communicators, firstLocation, measurementOff);
  const messages = await matching;
  const communication: Communication = {
    ...tables,
    sends: messages.sends,
    receives: messages.receives,
    collectives,
    instances,
    meetings: matchTeams(tables, firstLocation),
    init,
    finalize,
    rankOf,
    start,
    end,
    locationStart: Float64Array.from(extents, (extent) => extent.start),
    unmatched: {
      sends: messages.unmatchedSends,
      receives: messages.unmatchedReceives + messages.openReceives,
      collectives: unmatched,
    },
  };
  openStreams(communication, firstLocation);
  warnOfUnmatched(run, communication, messages);
  return { communication, backwards: messages.backwards };
}

/** Stage 2's first step: joins every location's operations with their partners, and checks the clocks by them. */
export async function matchCommunication(run: Run, passes: Passes): Promise<Communication> {
  let asRecorded: Communication | undefined;
  const collected = await passes.collectReviewed(operationCollector, async (operations, extents) => {
    const { communication, backwards } = await join(run, operations, extents);
    const isSuspect = backwards > 0 || instanceTimesOf(communication).mayViolate;
    const timeMaps = isSuspect ? (await import("../clocks/correct.js")).correctClocks(run, communication) : [];
    if (timeMaps.length === 0) asRecorded = communication;
    return timeMaps;
  });
  return asRecorded ?? (await join(run, collected, await passes.extents())).communication;
}
