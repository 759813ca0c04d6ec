import { sum } from "@rankscope/core/internal";
import { entryOf } from "../collections.js";
import type { Loop, Step, Task } from "./fold.js";
import { END } from "./program.js";
import type { Arrival, TaskUsage, Usage } from "./usage.js";

/** What is drawn as one box, or as one for each class of ranks. */
export interface Leaf {
  readonly kind: "computation" | "communication" | "group";
  /** Null for a mixture. */
  readonly callPath: number | null;
  readonly usages: readonly Usage[];
  /** Computation before it that is too short to be drawn. */
  readonly minor: readonly Usage[];
  /** The task that it is, or comes before. */
  readonly task: number;
  /** For computation: the ways into the task on which it lies. */
  readonly arrivals?: ReadonlySet<Arrival>;
  /** For a group: what it stands for. */
  readonly merged?: readonly Leaf[];
}

export interface Box extends Omit<Loop, "body"> {
  readonly kind: "loop";
  readonly body: readonly Item[];
}

export type Item = Leaf | Box;

/** Computation below this share of the run gets no node of its own. */
const SIGNIFICANT = 0.005;
const NAMED_IN_A_GAP = 4;
/** Computation belongs before a loop if later iterations have less than this share of the first one's. */
const HOISTED = 0.05;

export const weightOfUsages = (usages: readonly Usage[]): number => sum(usages.map(({ weight }) => weight));

export function leavesOf(items: readonly Item[]): Leaf[] {
  return items.flatMap((item) => (item.kind === "loop" ? leavesOf(item.body) : [item]));
}

function tasksOf(step: Step): number[] {
  return "body" in step ? step.body.flatMap(tasksOf) : [step.id];
}

/** The computation of one call path, on some ways into a task. */
interface Piece {
  readonly callPath: number;
  readonly task: number;
  readonly on: Map<Arrival, Usage>;
}

/** Puts computation between the tasks. */
export function itemsOf(steps: readonly Step[], usages: readonly TaskUsage[], runTicks: number): Item[] {
  const pieces = usages.map(({ arrivals }, task) => {
    const byCallPath = new Map<number, Piece>();
    for (const arrival of arrivals.values()) {
      for (const [callPath, usage] of arrival.computation) {
        entryOf(byCallPath, callPath, () => ({ callPath, task, on: new Map() })).on.set(arrival, usage);
      }
    }
    return [...byCallPath.values()];
  });
  const minor = usages.map((): Usage[] => []);

  const computation = (some: readonly Piece[]): Leaf[] => {
    const leafOf = (group: readonly Piece[], callPath: number | null): Leaf => ({
      kind: "computation",
      callPath,
      usages: group.flatMap(({ on }) => [...on.values()]),
      minor: [],
      task: group[0].task,
      arrivals: new Set(group.flatMap(({ on }) => [...on.keys()])),
    });
    const weights = new Map(some.map((piece) => [piece, weightOfUsages([...piece.on.values()])]));
    const weight = (piece: Piece): number => weights.get(piece) ?? 0;
    const heaviest = some.toSorted((a, b) => weight(b) - weight(a)).slice(0, NAMED_IN_A_GAP);
    const named = some.filter((piece) => heaviest.includes(piece) && weight(piece) > SIGNIFICANT * runTicks);
    const rest = some.filter((piece) => !named.includes(piece));
    const isRestDrawn = sum(rest.map(weight)) > SIGNIFICANT * runTicks;
    for (const { task, on } of isRestDrawn ? [] : rest) for (const usage of on.values()) minor[task].push(usage);
    return [...named.map((piece) => leafOf([piece], piece.callPath)), ...(isRestDrawn ? [leafOf(rest, null)] : [])];
  };

  /** Takes from a loop's first task the computation that happens only on the way into the loop. */
  const hoist = (loop: Loop): Piece[] => {
    const own = tasksOf(loop);
    const inside = new Set(own);
    const arrivals = [...usages[own[0]].arrivals.values()];
    const perVisit = ({ on }: Piece, isInside: boolean): number => {
      const some = arrivals.filter(({ from }) => inside.has(from) === isInside);
      const ticks = sum(some.map((arrival) => sum(on.get(arrival)?.ticks ?? [])));
      return ticks && ticks / sum(some.flatMap(({ counts }) => counts));
    };
    return pieces[own[0]].flatMap((piece) => {
      if (perVisit(piece, true) >= HOISTED * perVisit(piece, false)) return [];
      const on = new Map([...piece.on].filter(([{ from }]) => !inside.has(from)));
      for (const arrival of on.keys()) piece.on.delete(arrival);
      return [{ ...piece, on }];
    });
  };

  const ofTask = ({ id, site }: Task): Item[] => {
    const before = computation(pieces[id].filter(({ on }) => on.size > 0));
    if (site === END) return before;
    return [
      ...before,
      { kind: "communication", callPath: site, usages: [usages[id].usage], minor: minor[id], task: id },
    ];
  };
  const ofStep = (step: Step): Item[] => {
    if (!("body" in step)) return ofTask(step);
    const before = computation(hoist(step));
    const body = step.body.flatMap(ofStep);
    // A call that is merely made a few times in a row is no loop worth drawing.
    return body.length === 1 ? [...before, ...body] : [...before, { ...step, kind: "loop", body }];
  };
  return steps.flatMap(ofStep);
}

function countOf(items: readonly Item[]): number {
  return sum(items.map((item) => (item.kind === "loop" ? 1 + countOf(item.body) : 1)));
}

/** Merges neighbours of little weight into groups, until at most `limit` items are left. */
export function pruned(items: readonly Item[], limit: number, runTicks: number): readonly Item[] {
  const weights = new Map<Item, number>();
  const weightOf = (item: Item): number =>
    entryOf(weights, item, () =>
      item.kind === "loop" ? sum(item.body.map(weightOf)) : weightOfUsages([...item.usages, ...item.minor]),
    );
  const merge = (level: readonly Item[], most: number): Item[] => {
    const runs: { items: Item[]; weight: number }[] = [];
    for (const item of level) {
      const last = runs[runs.length - 1];
      if (last && last.weight + weightOf(item) <= most) {
        last.items.push(item);
        last.weight += weightOf(item);
      } else runs.push({ items: [item], weight: weightOf(item) });
    }
    return runs.map(({ items: [first, ...others], weight }): Item => {
      if (others.length === 0 && first.kind !== "loop") return first;
      if (first.kind === "loop" && weight > most) return { ...first, body: merge(first.body, most) };
      const merged = leavesOf([first, ...others]);
      const usages = merged.flatMap((leaf) => [...leaf.usages, ...leaf.minor]);
      return { kind: "group", callPath: null, usages, minor: [], task: merged[0].task, merged };
    });
  };
  let kept = items;
  for (let most = (runTicks || 1) / 2000; countOf(kept) > limit; most *= 1.3) kept = merge(items, most);
  return kept;
}
