import { COMMUNICATION, formatList, formatPercent, type Run, type Warning } from "@rankscope/core";
import { Dependence, type Graph, Keeps } from "./dependence.js";

/** Of the ranks' time. */
const WARNING_SHARE = 0.02;
const NAMED_FUNCTIONS = 3;

/** Says so if much time lies in calls that communicate with partners whom the trace does not name. */
export async function blindWarnings(run: Run, { rows, keeps, hasBlindCalls }: Graph): Promise<Warning[]> {
  if (!hasBlindCalls) return [];
  const { calls, start, end } = await run.get(COMMUNICATION);
  const byRegion = new Map<number, number>();
  for (let location = 0; location < calls.first.length; location++) {
    let row = rows.first[location];
    for (let call = calls.first[location]; call < calls.end[location]; call++) {
      const callPath = calls.callPath.get(call);
      const firstRow = row;
      let isBlind = false;
      for (; row < rows.end[location] && rows.call.get(row) === call; row++) {
        isBlind ||= rows.kind.get(row) === Dependence.Unknown;
      }
      if (!isBlind && (row > firstRow || keeps[callPath] !== Keeps.AllIfNoRows)) continue;
      const region = run.callTree.region[callPath];
      byRegion.set(region, (byRegion.get(region) ?? 0) + calls.leave.get(call) - calls.enter.get(call));
    }
  }
  const share = [...byRegion.values()].reduce((sum, ticks) => sum + ticks, 0) / (end - start) / run.definitions.ranks;
  if (!(share > WARNING_SHARE)) return [];
  const names = [...byRegion]
    .sort(([, a], [, b]) => b - a)
    .slice(0, NAMED_FUNCTIONS)
    .flatMap(([region]) => run.definitions.regions[region]?.name ?? []);
  const message =
    `${formatPercent(Math.min(1, share))} of the run lies in calls whose partners the trace does not name ` +
    `(${formatList(names)}). They keep their length in a replay, so the network may cost more than is shown.`;
  return [{ code: "not-replayed", message }];
}
