import { formatCount, formatRanks, ROOT, type Run } from "@rankscope/core";
import { shortName, sum } from "@rankscope/core/internal";
import { max } from "d3-array";
import { entryOf } from "../collections.js";
import type { RankClass } from "./classes.js";
import { type Box, type Item, type Leaf, leavesOf, weightOfUsages } from "./items.js";
import { flowEnds, MAX_OFFSETS, type TaskUsage, type Usage } from "./usage.js";

/** A row of the table `tasks`. Times are means over the ranks that run it. */
export type Node = {
  readonly id: number;
  /** The loop that holds it. */
  readonly parent: number | null;
  /** Its place in the order of the program. The nodes of one task for different classes share it. */
  readonly step: number;
  readonly depth: number;
  readonly kind: Item["kind"];
  readonly label: string;
  readonly callPath?: readonly string[];
  readonly classes: readonly string[];
  readonly runBy: string;
  /** For each iteration of its loop. A loop's count is its number of iterations. */
  readonly count: number | null;
  readonly seconds: number;
  readonly maxSeconds: number;
  readonly minorSeconds?: number;
  readonly criticalSeconds: number | null;
  readonly bytes?: number | null;
  readonly peers?: string | null;
};

export type Edge = {
  readonly from: number;
  readonly to: number;
  readonly kind: "next" | "repeat" | "message";
  /** Summed over ranks. */
  count: number;
  bytes: number | null;
};

export interface Measured {
  readonly run: Run;
  readonly tasks: readonly TaskUsage[];
  readonly classes: readonly RankClass[];
  readonly classOf: Uint8Array;
  readonly runTicks: number;
}

/** A rank with less than this share of the busiest one's time does not take part in a computation. */
const IDLE = 0.05;
/** Classes get nodes of their own if their times differ by this share of the run, and by half. */
const APART = 0.05;

function byRank(usages: readonly Usage[]): Map<number, number> {
  const ticks = new Map<number, number>();
  for (const usage of usages) {
    for (const [at, rank] of usage.ranks.entries()) ticks.set(rank, (ticks.get(rank) ?? 0) + usage.ticks[at]);
  }
  return ticks;
}

function peersOf({ to, from }: TaskUsage): string | null {
  const listed = (word: string, offsets: ReadonlySet<number>): string[] => {
    const signed = [...offsets].sort((a, b) => a - b).map((offset) => (offset < 0 ? `${offset}` : `+${offset}`));
    return offsets.size === 0 ? [] : [`${word} ${offsets.size > MAX_OFFSETS ? "many" : signed.join(" ")}`];
  };
  const [sent, received] = [listed("to", to), listed("from", from)];
  return sent[0]?.slice(3) === received[0]?.slice(5)
    ? (listed("with", to)[0] ?? null)
    : [...sent, ...received].join(", ");
}

/** Turns items into rows. */
export class GraphBuilder {
  readonly nodes: Node[] = [];
  /** By class; a class that does not run a leaf has no node for it. */
  private readonly nodesOf = new Map<Leaf, (Node | undefined)[]>();
  private readonly rankCount: number;
  private step = 0;

  constructor(private readonly measured: Measured) {
    this.rankCount = sum(measured.classes.map(({ ranks }) => ranks.length));
  }

  add(items: readonly Item[], loop?: { node: Node; perRank: number }): void {
    for (const item of items) {
      const place = { parent: loop?.node.id ?? null, step: this.step++, depth: loop ? loop.node.depth + 1 : 0 };
      if (item.kind === "loop") this.addLoop(item, place);
      else this.addLeaf(item, place, loop?.perRank ?? 1);
    }
  }

  private timesOf(
    ticks: ReadonlyMap<number, number>,
    ranks: readonly number[],
  ): Pick<Node, "id" | "classes" | "runBy" | "seconds" | "maxSeconds"> {
    const { run, classes, classOf } = this.measured;
    const own = ranks.map((rank) => (ticks.get(rank) ?? 0) / run.ticksPerSecond);
    const names = [...new Set(ranks.map((rank) => classes[classOf[rank]].name))].sort();
    const listed = formatRanks(ranks, 4).replace(/^ranks? /, "");
    const isRest = names.join() === classes[0].name && ranks.length === classes[0].ranks.length;
    const count = formatCount(ranks.length);
    const many = isRest ? `the other ${count}` : `${count} of ${formatCount(this.rankCount)}`;
    return {
      id: this.nodes.length,
      classes: names,
      runBy: ranks.length === this.rankCount ? "all" : listed.endsWith("more") ? many : listed,
      seconds: sum(own) / ranks.length,
      maxSeconds: max(own) ?? 0,
    };
  }

  private criticalOf(usages: readonly Usage[], keeps: (rank: number) => boolean = () => true): number {
    const ticks = sum(usages.map(({ ranks, critical }) => sum(critical.filter((_, at) => keeps(ranks[at])))));
    return ticks / this.measured.run.ticksPerSecond;
  }

  private addLoop(box: Box, place: Pick<Node, "parent" | "step" | "depth">): void {
    const usages = leavesOf(box.body).flatMap((leaf) => [...leaf.usages, ...leaf.minor]);
    const ticks = byRank(usages);
    const ranks = [...ticks.keys()].sort((a, b) => a - b);
    const node: Node = {
      ...place,
      ...this.timesOf(ticks, ranks),
      kind: "loop",
      label: this.loopLabel(box),
      count: box.iterations / box.entries,
      criticalSeconds: this.criticalOf(usages),
    };
    this.nodes.push(node);
    this.add(box.body, { node, perRank: box.iterations / ranks.length });
  }

  /** Named after the innermost function that holds all its calls. */
  private loopLabel({ body }: Box): string {
    const { callTree, definitions } = this.measured.run;
    const [first = [], ...others] = leavesOf(body)
      .flatMap((leaf) => leaf.merged ?? [leaf])
      .flatMap(({ kind, callPath }) =>
        kind === "communication" && callPath !== null
          ? [callTree.names(callPath, definitions.regions).slice(0, -1)]
          : [],
      );
    const differs = first.findIndex((name, at) => others.some((other) => other[at] !== name));
    const name = first[(differs < 0 ? first.length : differs) - 1];
    return name === undefined ? "loop" : `loop: ${shortName(name)}`;
  }

  private leafLabel({ merged, callPath }: Leaf): string {
    if (merged) {
      const heaviest = merged.reduce((a, b) => (weightOfUsages(b.usages) > weightOfUsages(a.usages) ? b : a));
      return `${this.leafLabel(heaviest)} and ${formatCount(merged.length - 1)} more`;
    }
    if (callPath === null) return "other computation";
    const { callTree, definitions } = this.measured.run;
    return callPath === ROOT ? "computation" : shortName(definitions.regions[callTree.region[callPath]].name);
  }

  /** The ranks that run a leaf, in sets of classes that take about as long. */
  private variantsOf(leaf: Leaf, ticks: ReadonlyMap<number, number>): number[][] {
    const { classes, runTicks } = this.measured;
    const most = max(ticks.values()) ?? 0;
    const runs = (rank: number): boolean => (ticks.get(rank) ?? -1) >= (leaf.kind === "computation" ? IDLE * most : 0);
    const variants: { ranks: number[]; mean: number }[] = [];
    for (const { ranks: all } of classes) {
      const ranks = all.filter(runs);
      if (ranks.length === 0) continue;
      const mean = sum(ranks.map((rank) => ticks.get(rank) ?? 0)) / ranks.length;
      const like = variants.find(
        (other) => Math.abs(other.mean - mean) <= Math.max(APART * runTicks, Math.min(other.mean, mean) / 2),
      );
      if (like) like.ranks = like.ranks.concat(ranks);
      else variants.push({ ranks, mean });
    }
    return variants.map(({ ranks }) => ranks.sort((a, b) => a - b));
  }

  private addLeaf(leaf: Leaf, place: Pick<Node, "parent" | "step" | "depth">, iterations: number): void {
    const { run, tasks, classOf } = this.measured;
    const [ticks, minor] = [byRank(leaf.usages), byRank(leaf.minor)];
    const task = tasks[leaf.task];
    const callPath = leaf.callPath === null ? undefined : run.callTree.names(leaf.callPath, run.definitions.regions);
    const nodes: (Node | undefined)[] = [];
    for (const ranks of this.variantsOf(leaf, ticks)) {
      const own = new Set(ranks);
      const isCall = leaf.kind === "communication";
      const { usage, traffic } = task;
      const calls = sum(usage.visits.filter((_, at) => own.has(usage.ranks[at])));
      const node: Node = {
        ...place,
        ...this.timesOf(ticks, ranks),
        kind: leaf.kind,
        label: this.leafLabel(leaf),
        callPath,
        count: isCall ? calls / ranks.length / iterations : null,
        minorSeconds: sum(ranks.map((rank) => minor.get(rank) ?? 0)) / ranks.length / run.ticksPerSecond,
        criticalSeconds: this.criticalOf(leaf.usages, (rank) => own.has(rank)),
        bytes: isCall && traffic.bytes > 0 ? traffic.bytes / traffic.messages : null,
        peers: isCall ? peersOf(task) : null,
      };
      this.nodes.push(node);
      for (const rank of ranks) nodes[classOf[rank]] = node;
    }
    for (const part of leaf.merged ?? [leaf]) this.nodesOf.set(part, nodes);
  }

  /** `leaves` are those of the graph before it was pruned, in order. */
  edges(leaves: readonly Leaf[]): Edge[] {
    const edges = new Map<string, Edge>();
    const join = (from: Node, to: Node, kind: Edge["kind"], count: number, bytes: number | null = null): void => {
      const edge = entryOf(edges, `${from.id} ${to.id} ${kind}`, () => ({
        from: from.id,
        to: to.id,
        kind,
        count: 0,
        bytes: null,
      }));
      edge.count += count;
      if (bytes !== null) edge.bytes = (edge.bytes ?? 0) + bytes;
    };
    const ofTask = this.measured.tasks.map((): Leaf[] => []);
    for (const leaf of leaves) ofTask[leaf.task].push(leaf);
    const callOf = (task: number, rankClass: number): Node | undefined => {
      const leaf = ofTask[task]?.at(-1);
      return leaf && this.nodesOf.get(leaf)?.[rankClass];
    };
    for (const [task, { arrivals, flows }] of this.measured.tasks.entries()) {
      for (const arrival of arrivals.values()) {
        const way = ofTask[task].filter((leaf) => leaf.arrivals?.has(arrival) ?? true);
        for (const [rankClass, count] of arrival.counts.entries()) {
          const passed = [callOf(arrival.from, rankClass), ...way.map((leaf) => this.nodesOf.get(leaf)?.[rankClass])];
          const chain = count > 0 ? passed.filter((node) => node !== undefined) : [];
          for (const [at, to] of chain.slice(1).entries()) {
            if (to !== chain[at]) join(chain[at], to, to.step > chain[at].step ? "next" : "repeat", count);
          }
        }
      }
      for (const [key, { messages, bytes }] of flows) {
        const ends = flowEnds(key);
        const [from, to] = [callOf(task, ends.fromClass), callOf(ends.task, ends.toClass)];
        if (from && to) join(from, to, "message", messages, bytes);
      }
    }
    return [...edges.values()].sort((a, b) => a.from - b.from || a.to - b.to);
  }
}
