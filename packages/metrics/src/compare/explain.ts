import { ROOT } from "@rankscope/core";
import { formatList, OUTSIDE, shortName, sum } from "@rankscope/core/internal";
import { difference } from "../statistics.js";
import type { Pairing } from "./pairing.js";
import type { Side } from "./side.js";

/** Where ranks differ more than this, the mean rank would blame the calls in which the others wait. */
const EVEN_BALANCE = 0.9;
/** Samples may miss a function that takes less of the run than this. */
const SURELY_SAMPLED = 0.05;

/** One part of the program, and its share of the wall time on each side. */
export interface Part {
  readonly part: string;
  readonly callPath?: readonly string[];
  readonly beforeSeconds: number;
  readonly afterSeconds: number;
  readonly changeSeconds: number;
  /** The change in the time that a mean rank spends in it, whatever the parts are measured along. */
  readonly meanChangeSeconds: number;
  /** Set for code that only one side runs, which no noise explains. */
  readonly isOneSided?: boolean;
  /** Set for the launch of MPI and its end, which vary from run to run whatever the program does. */
  readonly launch?: "start-up" | "shutdown";
}

export interface Explanation {
  /** What the parts were measured along, for a sentence. */
  readonly basis: string;
  /** Largest change first. */
  readonly parts: readonly Part[];
  /** The sum of the parts that launch and end MPI. */
  readonly launch: Pick<Part, "beforeSeconds" | "afterSeconds">;
}

interface Unit {
  readonly node: number;
  readonly label: string;
  readonly isOneSided?: boolean;
  readonly seconds: [number, number];
}

function chooseBasis(sides: readonly Side[]): readonly ["criticalPath" | "busiestRank" | "meanRank", string] {
  if (sides.every(({ mean }) => mean.criticalPath)) return ["criticalPath", "on the critical path"];
  if (sides.some(({ loadBalance }) => loadBalance < EVEN_BALANCE)) return ["busiestRank", "on the busiest rank"];
  return ["meanRank", "on the average rank"];
}

/** Sorts call paths into parts. Code that only one side has is one part with what stands in its place on the other. */
function unitsByCallPath(pairing: Pairing, [before, after]: readonly Side[]): (node: number) => Unit {
  const { parent, region, length } = pairing.callTree;
  const nameAt = (node: number): string => shortName(pairing.nameAt(node));
  const isMpi = (node: number): boolean => pairing.regions[region[node]]?.paradigm === "mpi";
  const leadsToMpi = new Uint8Array(length);
  for (let node = length - 1; node > ROOT; node--)
    if (leadsToMpi[node] || isMpi(node)) leadsToMpi[node] = leadsToMpi[parent[node]] = 1;
  const mayBeMissed = (node: number): boolean =>
    !leadsToMpi[node] &&
    [before, after].every(
      ({ isSampled, mean, ranks }) =>
        isSampled && (mean.callPaths.get(node) ?? 0) < SURELY_SAMPLED * ranks * mean.seconds,
    );
  const isOnBoth = (node: number): boolean => before.mean.callPaths.has(node) && after.mean.callPaths.has(node);
  const shared = new Uint8Array(length);
  for (let node = ROOT; node < length; node++)
    shared[node] = Number(node === ROOT || (shared[parent[node]] === 1 && (isOnBoth(node) || mayBeMissed(node))));
  const isShared = (node: number): boolean => shared[node] === 1;
  const top = new Int32Array(length);
  const lonely = new Map<number, number[]>();
  for (let node = ROOT + 1; node < length; node++) {
    top[node] = isShared(parent[node]) ? node : top[parent[node]];
    if (top[node] === node && !isShared(node)) lonely.get(parent[node])?.push(node) ?? lonely.set(parent[node], [node]);
  }
  const units = new Map<number, Unit>();
  for (const nodes of lonely.values()) {
    const [gone, come] = [before, after].map(({ mean: { callPaths } }) => {
      const own = nodes
        .filter((node) => callPaths.has(node))
        .sort((a, b) => (callPaths.get(b) ?? 0) - (callPaths.get(a) ?? 0));
      return own.filter((node) => (callPaths.get(node) ?? 0) >= (callPaths.get(own[0]) ?? 0) / 100);
    });
    if (gone.length === 0 || come.length === 0 || gone.length + come.length > 6) continue;
    const where = isMpi(gone[0]) && parent[gone[0]] !== ROOT ? ` in ${nameAt(parent[gone[0]])}` : "";
    const label = `${formatList(gone.map(nameAt))}${where} (replaced by ${formatList(come.map(nameAt))})`;
    const unit: Unit = { node: come[0], label, isOneSided: true, seconds: [0, 0] };
    for (const node of [...gone, ...come]) units.set(node, unit);
  }
  return (callPath) => {
    const node = top[callPath];
    const where = isMpi(node) && parent[node] !== ROOT ? ` in ${nameAt(parent[node])}` : "";
    const only = isShared(node) ? "" : before.mean.callPaths.has(node) ? " (only before)" : " (only after)";
    const unit = units.get(node) ?? {
      node,
      label: nameAt(node) + where + only,
      isOneSided: only !== "",
      seconds: [0, 0],
    };
    units.set(node, unit);
    return unit;
  };
}

function unitsByRegion(pairing: Pairing): (node: number) => Unit {
  const units = new Map<string, Unit>();
  return (node) => {
    const name = pairing.nameAt(node);
    const unit = units.get(name) ?? { node, label: shortName(name), seconds: [0, 0] };
    units.set(name, unit);
    return unit;
  };
}

/** Whether call paths can be matched: not if one tool wraps the whole program in a region that the other lacks. */
export function treesAgree({ callTree }: Pairing, sides: readonly Side[]): boolean {
  const [before, after] = sides.map(({ mean }) => mean.callPaths);
  const shared = [...before.keys()].filter((node) => callTree.parent[node] === ROOT && after.has(node));
  const isWrapped = [before, after].some((own) => {
    const outermost = [...own].filter(([node]) => callTree.parent[node] === ROOT);
    return sum(shared.map((node) => own.get(node) ?? 0)) < sum(outermost.map(([, seconds]) => seconds)) / 10;
  });
  return sides.every(({ hasCallPaths }) => hasCallPaths) && !isWrapped;
}

/** Splits the change in wall time among parts of the program. */
export function explain(pairing: Pairing, sides: readonly [Side, Side]): Explanation {
  const [quantity, basis] = chooseBasis(sides);
  const isByCallPath = treesAgree(pairing, sides);
  const unitOf = isByCallPath ? unitsByCallPath(pairing, sides) : unitsByRegion(pairing);
  const units = new Set<Unit>();
  const rest = sides.map(({ mean }, side) => {
    const amounts = mean[quantity] ?? new Map<number, number>();
    for (const [node, seconds] of amounts) {
      const unit = unitOf(node);
      unit.seconds[side] += seconds;
      units.add(unit);
    }
    return Math.max(0, difference(sum(amounts.values()), mean.seconds));
  });
  const meanChanges = new Map<Unit, number>();
  for (const [side, { mean }] of sides.entries()) {
    for (const [node, seconds] of mean.meanRank)
      meanChanges.set(unitOf(node), (meanChanges.get(unitOf(node)) ?? 0) + (side === 0 ? -seconds : seconds));
  }
  const namesOf = pairing.namer();
  const launchOf = (name = ""): Part["launch"] =>
    /^MPI_Init(_thread)?$/.test(name) ? "start-up" : name === "MPI_Finalize" ? "shutdown" : undefined;
  const part = (label: string, [beforeSeconds, afterSeconds]: readonly number[], callPath?: string[]): Part => ({
    launch: callPath ? launchOf(callPath.at(-1)) : "start-up",
    part: label === OUTSIDE ? "code outside the measured regions" : label,
    callPath,
    beforeSeconds,
    afterSeconds,
    changeSeconds: difference(beforeSeconds, afterSeconds),
    meanChangeSeconds: difference(beforeSeconds, afterSeconds),
  });
  const parts = [
    ...[...units].map((unit) => ({
      ...part(unit.label, unit.seconds, isByCallPath ? namesOf(unit.node) : [pairing.nameAt(unit.node)]),
      meanChangeSeconds: meanChanges.get(unit) ?? 0,
      isOneSided: unit.isOneSided,
    })),
    part(quantity === "criticalPath" ? "start-up and shutdown" : "the staggered start and end of the ranks", rest),
  ];
  const launched = parts.filter(({ launch }) => launch);
  return {
    basis,
    launch: {
      beforeSeconds: sum(launched.map(({ beforeSeconds }) => beforeSeconds)),
      afterSeconds: sum(launched.map(({ afterSeconds }) => afterSeconds)),
    },
    parts: parts
      .filter(({ changeSeconds }) => changeSeconds !== 0)
      .sort((a, b) => Math.abs(b.changeSeconds) - Math.abs(a.changeSeconds)),
  };
}
