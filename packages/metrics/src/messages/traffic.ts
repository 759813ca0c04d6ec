import { CANCELLED, COMMUNICATION, ROOT, type Run, SCOPE } from "@rankscope/core";
import { MESSAGE_PAIRS, MESSAGE_TOTALS, ROW_MASK } from "@rankscope/core/internal";
import { classOfRegion, TimeClass } from "../time-classes.js";
import { Pairs } from "./pairs.js";
import { SizeHistogram } from "./sizes.js";

/** The selected point-to-point messages of a run, counted at the send. */
export interface Traffic {
  /** Null for a profile that does not know the receivers. */
  readonly pairs: Pairs | null;
  readonly sizes: SizeHistogram;
  /** By the call path of the send, which is ROOT where a profile does not say. */
  readonly messages: Float64Array;
  readonly bytes: Float64Array;
}

async function trafficOfTrace(run: Run): Promise<Traffic> {
  const [{ sends, receives, calls, rankOf }, scope] = await Promise.all([run.get(COMMUNICATION), run.get(SCOPE)]);
  const pairs = new Pairs();
  const sizes = new SizeHistogram();
  const messages = new Float64Array(run.callTree.length);
  const bytes = new Float64Array(run.callTree.length);
  // By receiver + 1: the newest pair with it. Locations come in rank order, so one of an earlier sender is finished.
  const newest = new Int32Array(run.definitions.ranks + 1).fill(-1);
  for (const [location, sender] of rankOf.entries()) {
    for (let row = sends.first[location], stop = sends.end[location]; row < stop && scope.ranks[sender] === 1; ) {
      const [peer, call, receive] = [sends.peer.page(row), sends.call.page(row), sends.receive.page(row)];
      const [time, size] = [sends.time.page(row), sends.bytes.page(row)];
      for (const end = Math.min(stop, (row | ROW_MASK) + 1); row < end; row++) {
        const at = row & ROW_MASK;
        const callPath = calls.callPath.get(call[at]);
        if (peer[at] === CANCELLED || !scope.holds(sender, callPath, time[at])) continue;
        let pair = newest[peer[at] + 1];
        if (pair < 0 || pairs.sender[pair] !== sender) pair = newest[peer[at] + 1] = pairs.add(sender, peer[at]);
        pairs.messages[pair]++;
        pairs.bytes[pair] += size[at];
        messages[callPath]++;
        bytes[callPath] += size[at];
        sizes.add(size[at], 1);
        if (receive[at] < 0) continue;
        const ticks = Math.max(0, receives.time.get(receive[at]) - time[at]);
        pairs.seconds[pair] = (pairs.seconds[pair] || 0) + ticks / run.ticksPerSecond;
        pairs.timedBytes[pair] += size[at];
      }
    }
  }
  return { pairs, sizes, messages, bytes };
}

async function pairsOfProfile(run: Run): Promise<Pairs | null> {
  const scope = await run.get(SCOPE);
  // The matrix has no call paths to narrow by.
  if (!run.has(MESSAGE_PAIRS) || scope.callPaths) return null;
  const { sender, receiver, messages, bytes } = await run.get(MESSAGE_PAIRS);
  const pairs = new Pairs();
  for (const [row, rank] of sender.entries()) {
    if (scope.ranks[rank] === 0) continue;
    const pair = pairs.add(rank, receiver[row]);
    pairs.messages[pair] = messages[row];
    pairs.bytes[pair] = bytes[row];
  }
  return pairs;
}

/** The selected rows of a profile's MESSAGE_TOTALS that count bytes sent, by kind of call. */
export async function sentRows(run: Run): Promise<{ pointToPoint: number[]; collective: number[] }> {
  const rows = { pointToPoint: [] as number[], collective: [] as number[] };
  if (!run.has(MESSAGE_TOTALS)) return rows;
  const [{ rank, region, callPath, received }, scope] = await Promise.all([run.get(MESSAGE_TOTALS), run.get(SCOPE)]);
  const classes = run.definitions.regions.map(classOfRegion);
  for (let row = 0; row < rank.length; row++) {
    if (received[row] === 1 || !scope.holds(rank[row], Math.max(ROOT, callPath[row]), 0)) continue;
    const timeClass = classes[region[row]] ?? TimeClass.pointToPoint;
    if (timeClass === TimeClass.pointToPoint) rows.pointToPoint.push(row);
    if (timeClass === TimeClass.collective) rows.collective.push(row);
  }
  return rows;
}

async function trafficOfProfile(run: Run): Promise<Traffic> {
  const pairs = await pairsOfProfile(run);
  const sizes = new SizeHistogram();
  const messages = new Float64Array(run.callTree.length);
  const bytes = new Float64Array(run.callTree.length);
  const add = (callPath: number, count: number, size: number): void => {
    messages[callPath] += count;
    bytes[callPath] += size;
    if (count > 0 && size >= 0) sizes.add(size / count, count);
  };
  const { pointToPoint } = await sentRows(run);
  if (pointToPoint.length > 0) {
    const totals = await run.get(MESSAGE_TOTALS);
    for (const row of pointToPoint) add(Math.max(ROOT, totals.callPath[row]), totals.messages[row], totals.bytes[row]);
  } else for (const [pair, count] of pairs?.messages.entries() ?? []) add(ROOT, count, pairs?.bytes[pair] ?? 0);
  return { pairs, sizes, messages, bytes };
}

/** Null for a profile that holds nothing about messages. */
export async function trafficOf(run: Run): Promise<Traffic | null> {
  if (run.trace) return trafficOfTrace(run);
  return run.has(MESSAGE_TOTALS) || run.has(MESSAGE_PAIRS) ? trafficOfProfile(run) : null;
}
