import { COMMUNICATION, type Communication, formatPercent, type Run, type Warning } from "@rankscope/core";
import { formatList, ROW_MASK } from "@rankscope/core/internal";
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

function addTicks(
  { calls }: Communication,
  graph: Graph,
  location: number,
  blind: Float64Array,
  all: Float64Array,
): void {
  const { rows, keeps } = graph;
  const endRow = rows.end[location];
  let row = rows.first[location];
  let nextCall = row < endRow ? rows.call.get(row) : -1;
  for (let block = calls.first[location]; block < calls.end[location]; block += ROW_MASK + 1) {
    const enter = calls.enter.page(block);
    const leave = calls.leave.page(block);
    const callPath = calls.callPath.page(block);
    for (let at = 0; at < enter.length; at++) {
      let isBlind = nextCall !== block + at && keeps[callPath[at]] === Keeps.AllIfNoRows;
      for (; nextCall === block + at; nextCall = ++row < endRow ? rows.call.get(row) : -1) {
        isBlind ||= rows.kind.get(row) === Dependence.Unknown;
      }
      all[callPath[at]] += leave[at] - enter[at];
      if (isBlind) blind[callPath[at]] += leave[at] - enter[at];
    }
  }
}

export async function blindnessOf(run: Run, span: Span): Promise<Blindness> {
  const [communication, graph] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH)]);
  const blind = new Float64Array(run.callTree.length);
  const all = new Float64Array(run.callTree.length);
  if (graph.hasBlindCalls) {
    for (const location of communication.rankOf.keys()) addTicks(communication, graph, location, blind, all);
  }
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
