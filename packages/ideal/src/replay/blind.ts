import { COMMUNICATION, type Communication, formatPercent, type Run, type Warning } from "@rankscope/core";
import { formatList } from "@rankscope/core/internal";
import { Dependence } from "@rankscope/engine";
import { GRAPH } from "../keys.js";
import { type Graph, Keeps } from "./dependence.js";
import type { Span } from "./span.js";

/** Of the ranks' time. */
const WARNING_SHARE = 0.02;
/** With more of its time in blind calls, we cannot tell what the network costs a run or a call path. */
export const UNKNOWN_SHARE = 0.05;
const NAMED_FUNCTIONS = 3;

/** The time in blind calls: those that communicate with partners whom the trace does not name. */
export interface Blindness {
  /** Of the ranks' time. */
  readonly share: number;
  /** Of each call path's time. */
  readonly shares: Float64Array;
  readonly warnings: Warning[];
}

/** Adds the calls of one block whose call paths `mayBeBlind`. `hint` is a row of the graph near theirs, as is the result. */
function addTicks(
  { calls }: Communication,
  { rows, keeps, mayBeBlind }: Graph,
  block: number,
  hint: number,
  { blind, all }: Record<"blind" | "all", Float64Array>,
): number {
  const end = rows.end[calls.locationOf(block)];
  const callPaths = calls.callPath.page(block);
  let row = hint;
  for (let at = 0; at < callPaths.length; at++) {
    if (mayBeBlind[callPaths[at]] === 0) continue;
    const call = block + at;
    row = rows.call.search(row, end, call, row);
    let isBlind = (row === end || rows.call.get(row) !== call) && keeps[callPaths[at]] === Keeps.AllIfNoRows;
    for (; row < end && rows.call.get(row) === call; row++) isBlind ||= rows.kind.get(row) === Dependence.Unknown;
    const ticks = calls.leave.get(call) - calls.enter.get(call);
    all[callPaths[at]] += ticks;
    if (isBlind) blind[callPaths[at]] += ticks;
  }
  return row;
}

export async function blindnessOf(run: Run, span: Span): Promise<Blindness> {
  const [communication, graph] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH)]);
  const blind = new Float64Array(run.callTree.length);
  const all = new Float64Array(run.callTree.length);
  for (const [location, first] of graph.mayBeBlind.includes(1) ? graph.rows.first.entries() : [])
    communication.calls
      .blocksOf(location)
      .reduce((row, block) => addTicks(communication, graph, block, row, { blind, all }), first);
  const share = Math.min(1, blind.reduce((sum, ticks) => sum + ticks, 0) / span.ticks / run.definitions.ranks || 0);
  const shares = blind.map((ticks, path) => ticks / all[path] || 0);
  return { share, shares, warnings: share > WARNING_SHARE ? [warningOf(run, share, blind)] : [] };
}

function warningOf({ callTree, definitions }: Run, share: number, blind: Float64Array): Warning {
  const byRegion = new Map<number, number>();
  for (const [path, ticks] of blind.entries()) {
    if (ticks > 0) byRegion.set(callTree.region[path], (byRegion.get(callTree.region[path]) ?? 0) + ticks);
  }
  const names = [...byRegion]
    .sort(([, a], [, b]) => b - a)
    .slice(0, NAMED_FUNCTIONS)
    .flatMap(([region]) => definitions.regions[region]?.name ?? []);
  const message =
    `${formatPercent(share)} of the run lies in calls whose partners the trace does not name ` +
    `(${formatList(names)}). They keep their length in a replay, so the network may cost more than is shown.`;
  return { code: "not-replayed", message };
}
