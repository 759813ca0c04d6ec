import { CallKind, formatBytes, formatCount, formatRanks } from "@rankscope/core";
import { callAt, capitalised, ROW_MASK } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import { type Diagnosis, groupOf, judge } from "../causes/diagnosis.js";
import { loadOver } from "../causes/loads.js";
import { noneByPart, type Part, partAt } from "../causes/periods.js";
import { located, NO_WORK_SECONDS } from "./calls.js";
import type { Cluster } from "./clusters.js";
import { DIFFUSE_FACTOR, mainPart, type Suspect, stakeOf, ticksOf } from "./stake.js";
import { symptomOf } from "./symptom.js";

// Findings about what is sent. Each reads the messages only once the totals show that much time is at stake.

const TINY_BYTES = 1024;
const MIN_TINY_MESSAGES_PER_RANK = 100;
/** The share of the tiny messages that must be able to travel with an earlier one. */
const MIN_JOINABLE_SHARE = 0.5;
/** So many rows at the start of a block stand for all of it. */
const SAMPLED_ROWS = 256;
/** How far back a message to the same peer is looked for. */
const [MAX_SENDS_BACK, MAX_CALLS_BACK] = [8, 32];
/** Ranks are late because of their traffic if they have this many times the mean. */
const MIN_UNEVEN_TRAFFIC = 1.5;

const isPointToPoint = (kind: number): boolean => kind >= CallKind.Send && kind <= CallKind.Wait;

/** Whether a message follows one to the same peer with neither work nor a collective between, which it might depend on. */
function isJoinable({ run, communication: { calls, sends } }: Diagnosis, location: number, row: number): boolean {
  const oldest = Math.max(sends.first[location], row - MAX_SENDS_BACK);
  let before = row - 1;
  while (before >= oldest && sends.peer.get(before) !== sends.peer.get(row)) before--;
  if (before < oldest) return false;
  const [from, to] = [sends.call.get(before), sends.call.get(row)];
  if (to - from > MAX_CALLS_BACK) return false;
  let work = 0;
  for (let call = from + 1; call <= to; call++) {
    if (!isPointToPoint(calls.kind.get(call)) && calls.kind.get(call) !== CallKind.Local) return false;
    work += calls.enter.get(call) - calls.leave.get(call - 1);
  }
  return work < NO_WORK_SECONDS * run.ticksPerSecond;
}

/** The ticks that point-to-point calls take apart from waiting, by the function that calls them. */
function transferTicks(diagnosis: Diagnosis): Map<number, number> {
  const { run, selected, totals } = diagnosis;
  const { parent, region } = run.callTree;
  const ticks = new Map<number, number>();
  const add = (node: number, added: number): void => {
    if (added !== 0 && isPointToPoint(diagnosis.kinds[node]))
      ticks.set(region[parent[node]], (ticks.get(region[parent[node]]) ?? 0) + added);
  };
  for (const [node, seconds] of selected.total.entries()) add(node, seconds * run.ticksPerSecond);
  for (const symptom of totals.symptoms) add(symptom.callPath, -symptom.ticks);
  return ticks;
}

/** Of some callers, those under which most tiny messages could travel with an earlier one. */
function joinableCallers(diagnosis: Diagnosis, callers: readonly number[]): number[] {
  const { run, communication, scope } = diagnosis;
  const { calls, sends, rankOf } = communication;
  const { parent, region } = run.callTree;
  const leads = new Map(callers.map((caller) => [caller, 0]));
  for (const [location, rank] of callers.length > 0 ? rankOf.entries() : []) {
    for (const block of sends.blocksOf(location)) {
      const bytes = sends.bytes.page(block);
      for (let at = 0; at < Math.min(bytes.length, SAMPLED_ROWS); at++) {
        if (bytes[at] > TINY_BYTES) continue;
        const callPath = calls.callPath.get(sends.call.get(block + at));
        const lead = leads.get(region[parent[callPath]]);
        if (lead === undefined || !scope.holds(rank, callPath, sends.time.get(block + at))) continue;
        leads.set(
          region[parent[callPath]],
          lead + Number(isJoinable(diagnosis, location, block + at)) - MIN_JOINABLE_SHARE,
        );
      }
    }
  }
  return callers.filter((caller) => (leads.get(caller) as number) > 0);
}

export function tinyMessageSuspects(diagnosis: Diagnosis, causes: readonly Cause[]): Suspect[] {
  const { run, communication, scope, costs } = diagnosis;
  const { calls, sends, rankOf } = communication;
  const { parent, region } = run.callTree;
  const transfers = transferTicks(diagnosis);
  const costly = [...transfers].filter(
    ([, ticks]) => stakeOf(diagnosis, ticks, { factor: DIFFUSE_FACTOR }).isSignificant,
  );
  const tallies = new Map(
    joinableCallers(
      diagnosis,
      costly.map(([caller]) => caller),
    ).map((caller) => [
      caller,
      { byPart: noneByPart(), messages: 0, bytes: 0, others: 0, callPath: 0, ranks: [] as number[] },
    ]),
  );
  if (tallies.size === 0) return [];
  const tallyAt = Array.from(parent.subarray(0, run.callTree.length), (caller) => tallies.get(region[caller]));
  for (const [location, rank] of rankOf.entries()) {
    for (let first = sends.first[location]; first < sends.end[location]; first += ROW_MASK + 1) {
      const [bytes, call, time] = [sends.bytes.page(first), sends.call.page(first), sends.time.page(first)];
      for (let at = 0; at < bytes.length; at++) {
        const callPath = calls.callPath.get(call[at]);
        const tally = tallyAt[callPath];
        if (!tally || !scope.holds(rank, callPath, time[at])) continue;
        if (bytes[at] > TINY_BYTES) {
          tally.others += bytes[at] / TINY_BYTES;
          continue;
        }
        tally.messages++;
        tally.byPart[partAt(costs.periods, rank, time[at])]++;
        tally.bytes += bytes[at];
        tally.callPath = callPath;
        if (tally.ranks.at(-1) !== rank) tally.ranks.push(rank);
      }
    }
  }
  return [...tallies].flatMap(([caller, { byPart, messages, bytes, others, callPath, ranks }]) => {
    const isMany = messages > 0 && messages >= MIN_TINY_MESSAGES_PER_RANK * ranks.length && messages >= others;
    if (!isMany) return [];
    const ticksIn = (part: Part): number => ((transfers.get(caller) as number) * byPart[part]) / messages;
    const part = mainPart(diagnosis, ticksIn);
    const own = causes.filter(
      (cause) =>
        cause.part === part &&
        isPointToPoint(diagnosis.kinds[cause.callPath]) &&
        region[parent[cause.callPath]] === caller,
    );
    const stake = stakeOf(diagnosis, ticksIn(part) + ticksOf(own), { part });
    const finding = {
      id: "tiny-messages",
      title: `${formatCount(byPart[part])} messages of ${formatBytes(Math.round(bytes / messages))} on average are sent in ${callAt(run, callPath)}, several in a row to one peer.`,
      advice:
        "Each message pays the latency once. Pack those for one peer into one message, or use a derived datatype.",
      evidence: [`Passing them costs ${stake.share}.`],
      ...stake.fields,
      ...located(diagnosis, callPath),
      ranks,
    };
    return { finding, causes: own, isDiffuse: true };
  });
}

/** By rank: the bytes that it sends and receives under the callers of some calls, with a message counting as at least a tiny one. */
function trafficByRank({ run, communication }: Diagnosis, { members }: Cluster): Float64Array {
  const { calls, sends, rankOf } = communication;
  const { parent } = run.callTree;
  const callers = new Set(members.map(({ callPath }) => parent[callPath]));
  const traffic = new Float64Array(run.definitions.ranks);
  for (const [location, rank] of rankOf.entries()) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const peer = sends.peer.get(row);
      if (peer < 0 || !callers.has(parent[calls.callPath.get(sends.call.get(row))])) continue;
      const bytes = Math.max(TINY_BYTES, sends.bytes.get(row));
      traffic[rank] += bytes;
      traffic[peer] += bytes;
    }
  }
  return traffic;
}

/** Time in MPI is no cause by itself. It is a finding here only if the late ranks do have more to transfer. */
export function unevenTrafficSuspect(diagnosis: Diagnosis, cluster: Cluster): Suspect | undefined {
  const stake = stakeOf(diagnosis, cluster.ticks, { part: cluster.part, factor: DIFFUSE_FACTOR });
  const symptom = stake.isSignificant && symptomOf(diagnosis, cluster);
  if (!symptom || !isPointToPoint(diagnosis.kinds[cluster.callPath])) return undefined;
  const { trend, ranks } = judge(diagnosis, cluster, []);
  if (trend === "moving") return undefined;
  const traffic = trafficByRank(diagnosis, cluster);
  const ratio = loadOver(traffic, ranks).mean / loadOver(traffic, groupOf(diagnosis, cluster).ranks).mean;
  if (!(ratio >= MIN_UNEVEN_TRAFFIC)) return undefined;
  const [s, them] = ranks.length === 1 ? ["s", "it"] : ["", "them"];
  const finding = {
    id: "uneven-communication",
    title: `${capitalised(formatRanks(ranks))} transfer${s} ${ratio.toFixed(1)} times the mean in ${callAt(diagnosis.run, cluster.callPath)}, and the others wait for ${them} ${symptom.where}.`,
    advice: 'Even out what the ranks send and receive there ("rankscope messages"), or overlap it with computation.',
    evidence: [`All the waiting that this causes is ${stake.share}.`],
    ...stake.fields,
    ...located(diagnosis, cluster.callPath),
    ranks,
  };
  return { finding, causes: cluster.members };
}
