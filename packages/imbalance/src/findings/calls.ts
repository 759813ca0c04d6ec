import {
  CallKind,
  CollectiveOp,
  callKindOf,
  type Finding,
  formatBytes,
  formatCount,
  formatSeconds,
  ROW_MASK,
  regionNameAt,
  sourceOf,
} from "@rankscope/core";
import type { Diagnosis } from "../causes/diagnosis.js";
import { PairTable } from "../pair-table.js";
import { DIFFUSE_FACTOR, stakeOf } from "./stake.js";
import { place } from "./wording.js";

// Findings about how MPI is called, whoever is late.

const TINY_BYTES = 1024;
const MIN_TINY_MESSAGES_PER_RANK = 100;
/** Tiny messages can be joined if several in a row go to one peer. */
const MIN_REPEATED_SHARE = 0.5;
/** A gap this short between two calls holds no work worth the name. */
const NO_WORK_SECONDS = 20e-6;

const kindAt = ({ run }: Diagnosis, callPath: number): number => {
  const region = run.definitions.regions[run.callTree.region[callPath]];
  return region ? callKindOf(region) : CallKind.None;
};

function located({ run, names }: Diagnosis, callPath: number): Pick<Finding, "callPath" | "source"> {
  return {
    callPath: names(callPath),
    source: sourceOf(run.definitions.regions[run.callTree.region[run.callTree.parent[callPath]]]),
  };
}

/** The selected ticks at each call path of some kinds of call. */
function ticksOfKinds(diagnosis: Diagnosis, accepts: (kind: number) => boolean): Map<number, number> {
  const { run, selected } = diagnosis;
  return new Map(
    [...selected.total].flatMap((seconds, node) =>
      seconds > 0 && accepts(kindAt(diagnosis, node)) ? [[node, seconds * run.ticksPerSecond] as const] : [],
    ),
  );
}

export function tinyMessageFindings(diagnosis: Diagnosis): (Finding & { caller: number })[] {
  const { run, communication, scope, totals, names } = diagnosis;
  const { calls, sends, rankOf } = communication;
  const { parent } = run.callTree;
  /** By caller: tiny messages, their bytes, those to the same peer as one of the last few, and a sending call path. */
  const tiny = new PairTable(4);
  const others = new Float64Array(run.callTree.length);
  const senders = new Map<number, Set<number>>();
  for (const [location, rank] of rankOf.entries()) {
    for (let first = sends.first[location]; first < sends.end[location]; first += ROW_MASK + 1) {
      const [bytes, peer, call, time] = [
        sends.bytes.page(first),
        sends.peer.page(first),
        sends.call.page(first),
        sends.time.page(first),
      ];
      for (let at = 0; at < bytes.length; at++) {
        if (bytes[at] > TINY_BYTES) continue;
        const callPath = calls.callPath.get(call[at]);
        if (!scope.holds(rank, callPath, time[at])) continue;
        const place = tiny.at(parent[callPath], 0);
        tiny.sums[place]++;
        tiny.sums[place + 1] += bytes[at];
        tiny.sums[place + 2] += Number(peer[at] === peer[at - 1] || peer[at] === peer[at - 2]);
        tiny.sums[place + 3] = callPath;
        if (!senders.get(parent[callPath])?.add(rank)) senders.set(parent[callPath], new Set([rank]));
      }
    }
  }
  if (tiny.length === 0) return [];
  for (const location of rankOf.keys()) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      if (sends.bytes.get(row) > TINY_BYTES)
        others[parent[calls.callPath.get(sends.call.get(row))]] += sends.bytes.get(row) / TINY_BYTES;
    }
  }
  const busy = ticksOfKinds(diagnosis, (kind) => kind >= CallKind.Send && kind <= CallKind.Wait);
  for (const { callPath, ticks } of totals.symptoms)
    if (busy.has(callPath)) busy.set(callPath, (busy.get(callPath) as number) - ticks);
  return [...senders].flatMap(([caller, ranks], row) => {
    const [messages, bytes, repeated, callPath] = tiny.sums.subarray(4 * row, 4 * row + 4);
    if (
      messages < MIN_TINY_MESSAGES_PER_RANK * ranks.size ||
      messages < others[caller] ||
      repeated < messages * MIN_REPEATED_SHARE
    )
      return [];
    const stake = stakeOf(
      diagnosis,
      [...busy].reduce((sum, [node, ticks]) => sum + (parent[node] === caller ? ticks : 0), 0),
      { factor: DIFFUSE_FACTOR },
    );
    if (!stake.isSignificant) return [];
    return {
      id: "tiny-messages",
      title: `${stake.share} is spent passing ${formatCount(messages)} messages of ${formatBytes(Math.round(bytes / messages))} on average, sent in ${place(names(callPath))}.`,
      advice:
        "Each message pays the latency once. Pack those for one peer into one message, or use a derived datatype.",
      ...stake.fields,
      ...located(diagnosis, callPath),
      ranks: [...ranks],
      caller,
    };
  });
}

export function pollingFindings(diagnosis: Diagnosis): Finding[] {
  const { run, communication, scope, names, groups, groupOfRank } = diagnosis;
  const { calls, rankOf } = communication;
  if (ticksOfKinds(diagnosis, (kind) => kind === CallKind.Test).size === 0) return [];
  const polling = new PairTable(1);
  for (const [location, rank] of rankOf.entries()) {
    for (let call = calls.first[location]; call < calls.end[location] && !groups[groupOfRank[rank]].isServer; call++) {
      if (calls.kind.get(call) !== CallKind.Test) continue;
      const [enter, callPath] = [calls.enter.get(call), calls.callPath.get(call)];
      const follows = call > calls.first[location] && calls.kind.get(call - 1) === CallKind.Test;
      const start =
        follows && enter - calls.leave.get(call - 1) < NO_WORK_SECONDS * run.ticksPerSecond
          ? calls.leave.get(call - 1)
          : enter;
      const at = polling.at(callPath, rank);
      polling.sums[at] += scope.clip(rank, callPath, start, calls.leave.get(call));
    }
  }
  const byCallPath = new Map<number, [rank: number, ticks: number][]>();
  for (let row = 0; row < polling.length; row++) {
    const entry: [number, number] = [polling.second[row], polling.sums[row]];
    byCallPath.get(polling.first[row])?.push(entry) ?? byCallPath.set(polling.first[row], [entry]);
  }
  return [...byCallPath].flatMap(([callPath, ranks]) => {
    const ticks = ranks.reduce((sum, [, own]) => sum + own, 0);
    const stake = stakeOf(diagnosis, ticks);
    if (!stake.isSignificant) return [];
    return {
      id: "polling",
      title: `${stake.share} is spent polling in ${place(names(callPath))}.`,
      advice:
        "Do useful work between the tests, or block in MPI_Wait or MPI_Probe. A blocking call also shows whom the rank waits for.",
      ...stake.fields,
      ...located(diagnosis, callPath),
      ranks: ranks.filter(([, own]) => own >= ticks / ranks.length / 2).map(([rank]) => rank),
    };
  });
}

/** A barrier is needless where, on every member, a collective that synchronises the same ranks follows at once. */
export function barrierFindings(diagnosis: Diagnosis): Finding[] {
  const { run, communication, times, scope, names } = diagnosis;
  const { calls, collectives, instances, rankOf } = communication;
  const isFollowed = (row: number): boolean => {
    const call = collectives.call.get(row);
    if (row + 1 >= collectives.end[collectives.locationOf(row)] || collectives.completeCall.get(row + 1) !== call + 1)
      return false;
    const [next, isSame] = [
      collectives.instance.get(row + 1),
      collectives.communicator.get(row + 1) === collectives.communicator.get(row),
    ];
    const isAtOnce = calls.enter.get(call + 1) - calls.leave.get(call) < NO_WORK_SECONDS * run.ticksPerSecond;
    return isSame && isAtOnce && next >= 0 && times.synchronises(next);
  };
  const tallies = new Map<number, { ticks: number; ownTicks: number; needless: number; all: number; next: number }>();
  for (let instance = 0; instance < instances.length; instance++) {
    const first = instances.members[instances.first[instance]];
    if (
      instances.first[instance] === instances.first[instance + 1] ||
      collectives.operation.get(first) !== CollectiveOp.Barrier
    )
      continue;
    if (calls.kind.get(collectives.call.get(first)) !== CallKind.Collective) continue;
    const rows = instances.members.subarray(instances.first[instance], instances.first[instance + 1]);
    const callPath = calls.callPath.get(collectives.call.get(first));
    const tally = tallies.get(callPath) ?? { ticks: 0, ownTicks: 0, needless: 0, all: 0, next: 0 };
    tallies.set(callPath, tally);
    tally.all++;
    if (rows.filter(isFollowed).length < rows.length * 0.75) continue;
    tally.needless++;
    tally.next = calls.callPath.get(collectives.call.get(rows.find(isFollowed) as number) + 1);
    for (const row of rows) {
      const [rank, call] = [rankOf[collectives.locationOf(row)], collectives.call.get(row)];
      const leave = calls.leave.get(call);
      tally.ticks += scope.clip(rank, callPath, calls.enter.get(call), leave);
      tally.ownTicks += scope.clip(rank, callPath, Math.min(times.last.time[instance], leave), leave);
    }
  }
  return [...tallies].flatMap(([callPath, { ticks, ownTicks, needless, all, next }]) => {
    const stake = stakeOf(diagnosis, ticks);
    if (!stake.isSignificant) return [];
    const mostly = needless >= all * 0.9;
    return {
      id: "needless-barrier",
      title: `${stake.share} is spent in ${place(names(callPath))}, which nothing needs${mostly ? "" : ` in ${formatCount(needless)} of ${formatCount(all)} cases`}: ${regionNameAt(run, next)} follows at once and synchronises the same ranks.`,
      advice: "Remove the barrier.",
      evidence: [
        `Its waiting would move to the next call; ${formatSeconds(ownTicks / run.ticksPerSecond)} in all is the barrier's own.`,
      ],
      ...stakeOf(diagnosis, ownTicks).fields,
      ...located(diagnosis, callPath),
      ...(mostly && { remedy: { kind: "remove", callPath: names(callPath) } as const }),
    };
  });
}
