import { ROOT, type Run } from "@rankscope/core";
import { firstLocations } from "@rankscope/core/internal";
import { collectiveOf } from "@rankscope/ideal";
import { collectiveBytes, membersOf } from "../bytes.js";
import { entryOf } from "../collections.js";
import { offsetOf } from "../grid.js";
import { Timeline } from "../timeline.js";
import { type Part, type Parts, PartTable } from "./parts.js";

/** Gives each part the traffic of this location, unless another one has more. */
function addTraffic(
  { communication, run }: Timeline,
  location: number,
  ranksPerNode: number,
  partAt: (call: number) => Part | undefined,
): void {
  const { calls, sends, receives, collectives, rankOf } = communication;
  const own = new Map<Part, Pick<Part, "operations" | "bytes" | "linkBytes" | "members">>();
  const add = (part: Part | undefined, bytes: number, linkBytes: number, members: number): void => {
    if (!part) return;
    const sum = entryOf(own, part, () => ({ operations: 0, bytes: 0, linkBytes: 0, members: 0 }));
    sum.operations++;
    sum.bytes += bytes;
    sum.linkBytes += linkBytes;
    sum.members += members;
  };

  const [first, count] = [calls.first[location], calls.end[location] - calls.first[location]];
  const [out, into] = [0, 1].map(() => ({ bytes: new Float64Array(count), linkBytes: new Float64Array(count) }));
  const hasMessage = new Uint8Array(count);
  const note = (way: typeof out, call: number, peer: number, bytes: number): void => {
    if (call < first || call >= first + count || peer < 0) return;
    // Of a node's ranks, as many have their partner outside it as the partner is ranks away.
    const sharers = Math.min(ranksPerNode, Math.abs(offsetOf(rankOf[location], peer, run.definitions.ranks)));
    hasMessage[call - first] = 1;
    way.bytes[call - first] += bytes || 0;
    way.linkBytes[call - first] += sharers * bytes || 0;
  };
  for (let row = sends.first[location]; row < sends.end[location]; row++) {
    const [call, completeCall] = [sends.call.get(row), sends.completeCall.get(row)];
    note(out, call, sends.peer.get(row), sends.bytes.get(row));
    if (completeCall !== call) note(out, completeCall, sends.peer.get(row), sends.bytes.get(row));
  }
  for (let row = receives.first[location]; row < receives.end[location]; row++) {
    const send = receives.send.get(row);
    if (send >= 0) note(into, receives.completeCall.get(row), receives.peer.get(row), sends.bytes.get(send));
  }
  for (let at = 0; at < count; at++) {
    if (!hasMessage[at]) continue;
    const way = into.bytes[at] > out.bytes[at] ? into : out;
    add(partAt(first + at), way.bytes[at], way.linkBytes[at], 0);
  }
  for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
    const part = partAt(collectives.completeCall.get(row));
    const members = membersOf(communication, row, run.definitions);
    add(part, collectiveBytes(communication, row, members), 0, members);
    if (part) part.collective = collectiveOf(collectives.operation.get(row));
  }
  for (const [part, sum] of own) {
    if ((sum.bytes - part.bytes || sum.operations - part.operations) > 0) Object.assign(part, sum);
  }
}

/** Splits a trace's critical path by call path. */
export async function partsOfTrace(run: Run, isWhole: boolean, ranksPerNode: number): Promise<Parts> {
  const timeline = await Timeline.of(run, isWhole);
  const { calls } = timeline.communication;
  const { ranks, locations } = run.definitions;
  const first = firstLocations(run.definitions);
  const table = new PartTable(run);
  const secondsPerTick = 1 / run.ticksPerSecond;
  // By call path. `visits` is of the present location.
  const [visits, ownTicks, ownVisits, mostVisits, criticalTicks, criticalVisits] = Array.from(
    { length: 6 },
    () => new Float64Array(run.callTree.length),
  );
  for (const [location, { rank }] of locations.entries()) {
    const share = location === first[rank] ? 1 / ranks : 0;
    if (share === 0 && !timeline.isOnCriticalPath(location)) continue;
    const visited: number[] = [];
    const visit = (callPath: number, ticks: number, critical: number): void => {
      ownTicks[callPath] += ticks * share;
      if (visits[callPath]++ === 0) visited.push(callPath);
      if (critical === 0) return;
      criticalTicks[callPath] += critical;
      criticalVisits[callPath]++;
    };
    timeline.walk(location, {
      compute: visit,
      call: (_, callPath, ticks, critical) => (ticks > 0 ? visit(callPath, ticks, critical) : undefined),
    });
    for (const callPath of visited) {
      ownVisits[callPath] += visits[callPath] * share;
      mostVisits[callPath] = Math.max(mostVisits[callPath], visits[callPath]);
      visits[callPath] = 0;
    }
    const isReported = timeline.selector(location);
    addTraffic(timeline, location, ranksPerNode, (call) =>
      call >= 0 && isReported(call) ? table.at(calls.callPath.get(call)) : undefined,
    );
  }
  for (const [callPath, most] of mostVisits.entries()) {
    if (most === 0) continue;
    const part = table.at(callPath);
    part.seconds += criticalTicks[callPath] * secondsPerTick;
    part.visits += criticalVisits[callPath];
    part.ownSeconds += ownTicks[callPath] * secondsPerTick;
    part.ownVisits += ownVisits[callPath];
    part.mostVisits = Math.max(part.mostVisits, most);
  }
  // The path may start on a rank that entered MPI_Init after another had left it.
  const [from, to] = timeline.span;
  const lacking = [...table.parts.values()].reduce((rest, { seconds }) => rest - seconds, (to - from) * secondsPerTick);
  if (timeline.scope.isWhole && lacking > 1e-9) table.at(ROOT).seconds += lacking;
  return table.parts;
}
