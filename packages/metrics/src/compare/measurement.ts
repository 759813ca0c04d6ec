import { type Finding, formatCount, formatSeconds, ROOT } from "@rankscope/core";
import { formatList, shortName, sum } from "@rankscope/core/internal";
import type { Part } from "./explain.js";
import type { Pairing } from "./pairing.js";
import type { Side } from "./side.js";

/** A function this short, and called this often on a rank, is what filters are written for. */
const SHORT_CALL = 10e-6;
const MANY_CALLS = 1000;
/** The most that measuring a call costs, with hardware counters. */
const MAX_CALL_COST = 5e-6;

/** Functions that one side measured and the other ran unmeasured, because of a filter, inlining or the tool. */
export interface Unmeasured {
  /** The side that measured them. */
  readonly side: 0 | 1;
  readonly names: readonly string[];
  /** On a mean rank. */
  readonly calls: number;
  /** The functions that have their time on the other side. */
  readonly callers: ReadonlySet<string>;
}

function unmeasuredOn(pairing: Pairing, sides: readonly Side[], side: 0 | 1): Unmeasured | undefined {
  const [own, other] = [sides[side], sides[1 - side]];
  const onlyOn = ({ mean }: Side, { mean: without }: Side): number[] =>
    [...mean.regions.keys()].filter((id) => pairing.regions[id].paradigm === "user" && !without.regions.has(id));
  const secondsOf = ({ mean, ranks }: Side, ids: readonly number[]): number =>
    sum(ids.map((id) => mean.regions.get(id) ?? 0)) / ranks;
  const gone = onlyOn(own, other);
  const seconds = secondsOf(own, gone);
  // New functions in their place are a change of the program.
  if (gone.length === 0 || secondsOf(other, onlyOn(other, own)) * 10 > seconds) return undefined;

  const { parent, region, length } = pairing.callTree;
  const isGone = new Set(gone);
  const kept = new Int32Array(length);
  for (let node = ROOT + 1; node < length; node++) kept[node] = isGone.has(region[node]) ? kept[parent[node]] : node;
  const callers = new Set(
    [...own.mean.callPaths.keys()].filter((node) => isGone.has(region[node])).map((node) => pairing.nameAt(kept[node])),
  );
  const [ownInCallers, otherInCallers] = [own, other].map(({ mean }) =>
    sum([...mean.meanRank].map(([node, spent]) => (callers.has(pairing.nameAt(node)) ? spent : 0))),
  );
  const calls = sum(gone.map((id) => own.mean.regionCalls.get(id) ?? 0)) / own.ranks;
  const isFrequent = calls >= MANY_CALLS && seconds < SHORT_CALL * calls;
  const isAbsorbed = seconds >= own.mean.seconds / 100 && otherInCallers - ownInCallers >= seconds / 2;
  if (!isFrequent && !isAbsorbed) return undefined;
  const names = gone
    .sort((a, b) => (own.mean.regions.get(b) ?? 0) - (own.mean.regions.get(a) ?? 0))
    .map((id) => pairing.regions[id].name);
  return { side, names, calls, callers };
}

export function findUnmeasured(pairing: Pairing, sides: readonly Side[]): Unmeasured | undefined {
  if (sides.every(({ isSampled }) => isSampled)) return undefined;
  return unmeasuredOn(pairing, sides, 0) ?? unmeasuredOn(pairing, sides, 1);
}

/** Whether measuring those calls can account for a part's change. */
export function isCostOfMeasuring({ side, calls, callers }: Unmeasured, { callPath, changeSeconds }: Part): boolean {
  const cost = side === 0 ? -changeSeconds : changeSeconds;
  return callers.has(callPath?.at(-1) ?? "") && cost > 0 && cost <= calls * MAX_CALL_COST;
}

/** `parts` are those whose change is the cost of measuring. */
export function measurementFinding(
  { side, names, calls, callers }: Unmeasured,
  parts: readonly Part[],
  ranks: number,
): Finding {
  const listed = (all: readonly string[]): string =>
    formatList([...all.slice(0, 3).map(shortName), ...(all.length > 3 ? [`${all.length - 3} more`] : [])]);
  const seconds = Math.abs(sum(parts.map(({ changeSeconds }) => changeSeconds)));
  const cost =
    parts.length > 0
      ? ` Measuring ${formatCount(Math.round(calls))} calls on a rank can account for the ${formatSeconds(seconds)} that ${side === 0 ? "is gained" : "is lost"} there.`
      : "";
  return {
    id: "measurement-changed",
    title:
      `The measurement changed: only the run ${side === 0 ? "before" : "after"} measured ${listed(names)}. ` +
      `In the other, that time counts for ${listed([...callers])}.${cost}`,
    advice: "Record both runs with the same filter, tool and level, and compare again.",
    seconds: seconds * ranks,
  };
}

/** A sentence if the two sides were recorded in different ways. */
export function otherRecording(sides: readonly Side[]): string | undefined {
  const [before, after] = sides.map(({ runs: [run] }) => {
    const level = run.metadata["recording level"];
    return level ? `at the level "${level}"` : `as ${run.trace ? "a trace" : "a profile"}`;
  });
  return before === after
    ? undefined
    : `One run was recorded ${before} and the other ${after}, which costs time differently.`;
}
