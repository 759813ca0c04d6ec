import {
  type AnalysisContext,
  formatBytes,
  formatPercent,
  InputError,
  type Outcome,
  plural,
  type Run,
  table,
  type Warning,
} from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { describeShape, HOST_NAME, mostRanksOnANode, Torus } from "@rankscope/core/topology";
import type { PlacementOptions } from "../options.js";
import { type Cost, Router } from "./cost.js";
import type { Graph } from "./graph.js";
import { blockOrder, cyclicOrder, letterOrder, letterOrders } from "./orders.js";
import { searchPlacement } from "./search.js";
import { type Setup, setupOf } from "./setup.js";
import { type Traffic, trafficOf } from "./traffic.js";
import { hostfile, launchTable, mapfile, rankfile } from "./write.js";

/** About how many pairs of ranks and links all the orders of a torus' letters may cover. */
const ORDER_BUDGET = 1e8;
const MAX_ORDERS = 5040;
/** The rows that are no order of ours. */
const KNOWN = ["given", "recorded"];

interface Row extends Cost {
  readonly placement: string;
  readonly nodeOfRank: () => Int32Array;
}

interface Comparison {
  /** The placement to beat: the given or the recorded one if it has as many ranks a node, or else block order. */
  readonly baseline: Row;
  readonly searched: Row;
  readonly usual: readonly Row[];
  /** Of a torus' letters, best first. */
  readonly orders: readonly Row[];
  readonly warnings: Warning[];
}

const byCost = (a: Cost, b: Cost): number => a.hopBytes - b.hopBytes || a.maxLinkBytes - b.maxLinkBytes;

function compare(graph: Graph, { network, ranksPerNode, recorded, given }: Setup): Comparison {
  const router = new Router(graph, network);
  const rowOf = (placement: string, nodeOfRank: () => Int32Array): Row => ({
    placement,
    nodeOfRank,
    ...router.cost(nodeOfRank()),
  });
  const warnings: Warning[] = [];
  const known = given ? [rowOf("given", () => given)] : [];
  if (recorded?.every((node) => node < network.nodes)) known.push(rowOf("recorded", () => recorded));
  else {
    const cause = recorded ? "it used more nodes than the torus has" : "the run does not say where its ranks ran";
    warnings.push({ code: "no-recorded-placement", message: `The recorded placement is left out: ${cause}.` });
  }
  const block = rowOf("block", () => blockOrder(graph.size, ranksPerNode));
  const cyclic = rowOf("cyclic", () => cyclicOrder(graph.size, ranksPerNode));

  let orders: Row[] = [];
  if (network instanceof Torus) {
    const limit = Math.min(MAX_ORDERS, ORDER_BUDGET / (graph.size + graph.peer.length + network.links / 8));
    const letters = letterOrders(network, limit);
    orders = letters.orders.map((order) => rowOf(order, () => letterOrder(order, graph.size, ranksPerNode, network)));
    orders.sort(byCost);
    if (!letters.isComplete) {
      const message = `There are too many orders of the dimensions to try, so only their ${orders.length} rotations were.`;
      warnings.push({ code: "some-orders", message });
    }
  }

  const comparable = known.filter((row) => mostRanksOnANode(row.nodeOfRank()) === ranksPerNode);
  const [best] = [...comparable, block, cyclic, ...orders].sort(byCost);
  const found = searchPlacement(graph, network, ranksPerNode, best.nodeOfRank());
  const searched = rowOf("searched", () => found);
  return { baseline: comparable[0] ?? block, searched, usual: [...known, block, cyclic], orders, warnings };
}

function verdictOf(
  { baseline, searched, usual, orders }: Comparison,
  { network, ranksPerNode }: Setup,
  graph: Graph,
): string {
  if (graph.peer.length === 0) return "No bytes go from one rank to another by point-to-point messages.";
  if (graph.size <= ranksPerNode)
    return "All ranks fit on one node. Give --ranks-per-node to spread them over several.";
  const isTorus = network instanceof Torus;
  const where = `At ${plural(ranksPerNode, "rank")} a node on a ${isTorus ? describeShape(network.dimensions) : "switch"}`;
  const before = baseline.placement === "block" ? "block order" : `the ${baseline.placement} placement`;
  if (searched.hopBytes >= baseline.hopBytes) return `${where}, the search found nothing better than ${before}.`;
  const saved = formatPercent(1 - searched.hopBytes / baseline.hopBytes);
  const fewer = `has ${saved} fewer ${isTorus ? "hop-bytes" : "off-node bytes"} than ${before}`;
  const [link, linkBefore] = [searched, baseline].map(({ maxLinkBytes }) => formatBytes(maxLinkBytes));
  const busiest = `Its busiest link carries ${link === linkBefore ? `${link}, as before` : `${link}, against ${linkBefore}`}.`;
  // A launcher's flag is less trouble than a file.
  const asGood = [...usual, ...orders].find((row) => !KNOWN.includes(row.placement) && byCost(row, searched) <= 0);
  return asGood
    ? `${where}, ${asGood.placement} order ${fewer}, and the search found nothing better. ${busiest}`
    : `${where}, the searched placement ${fewer}. ${busiest}`;
}

function noteOf({ usual }: Comparison, setup: Setup, files: readonly [string, string][], hasTraffic: boolean): string {
  const flags = setup.network instanceof Torus ? "--mapfile FILE" : "--rankfile FILE or --hostfile FILE";
  const unlike = usual
    .filter(({ placement }) => KNOWN.includes(placement))
    .map(({ placement, nodeOfRank }) => ({ placement, most: mostRanksOnANode(nodeOfRank()) }))
    .filter(({ most }) => most !== setup.ranksPerNode)
    .map(
      ({ placement, most }) =>
        `The ${placement} placement has ${plural(most, "rank")} on a node, so it is no fair match.`,
    );
  if (files.length > 0)
    return [...unlike, `The searched placement is in ${files.map(([path]) => path).join(" and ")}.`].join(" ");
  return [...unlike, ...(hasTraffic ? [`Write the searched placement with ${flags}.`] : [])].join(" ");
}

function trafficWarnings({ collectiveBytes }: Traffic, bytes: number): Warning[] {
  if (!collectiveBytes || collectiveBytes < bytes / 10) return [];
  const message =
    `Collectives are left out, because their routes depend on the MPI library. They move about ` +
    `${formatBytes(collectiveBytes)}, beside the ${formatBytes(bytes)} that are placed. "rankscope predict --placement" replays both.`;
  return [{ code: "collectives-left-out", message }];
}

function mostThreads({ definitions: { ranks, locations } }: Run): number {
  const threads = new Int32Array(ranks);
  return locations.reduce((most, { rank, kind }) => (kind === "thread" ? Math.max(most, ++threads[rank]) : most), 1);
}

function filesToWrite(run: Run, setup: Setup, options: PlacementOptions, nodeOfRank: Int32Array): [string, string][] {
  const { network, machine, ranksPerNode } = setup;
  const files: [string, string][] = [];
  if (options.rankfile) {
    const coresPerRank = options.coresPerRank ?? Math.floor((machine.cores ?? Number.NaN) / ranksPerNode);
    files.push([options.rankfile, rankfile(nodeOfRank, coresPerRank || mostThreads(run), options.hosts)]);
  }
  if (options.hostfile) {
    // Score-P calls a host "node NAME".
    const recorded = run.definitions.system.nodes.map((name) => name.replace(/^node /, ""));
    const hosts = options.hosts ?? [...new Set(recorded.filter((name) => HOST_NAME.test(name)))];
    files.push([options.hostfile, hostfile(nodeOfRank, hosts)]);
  }
  if (options.mapfile && network instanceof Torus) files.push([options.mapfile, mapfile(nodeOfRank, network)]);
  return files;
}

export async function placementOf(run: Run, options: PlacementOptions, context: AnalysisContext): Promise<Outcome> {
  const setup = await setupOf(run, options, context.files);
  const isTorus = setup.network instanceof Torus;
  if (options.mapfile && !isTorus) throw new InputError("--mapfile holds coordinates, so it needs --torus or --mesh.");
  const traffic = await trafficOf(run);
  const comparison = compare(traffic.graph, setup);
  const { searched, usual, orders } = comparison;

  const files = filesToWrite(run, setup, options, searched.nodeOfRank());
  for (const [path, text] of files) await context.outputs.file(path, (sink) => sink(text));

  const bytes = sum(traffic.graph.bytes);
  const rows = [...usual, searched, ...orders].map((row) => ({
    ...row,
    offNodeFraction: bytes > 0 ? row.offNodeBytes / bytes : null,
    meanHops: row.offNodeBytes > 0 ? row.hopBytes / row.offNodeBytes : null,
  }));
  const shownRows = usual.length + 1 + Math.min(3, orders.length);
  const columns = {
    placement: "text",
    hopBytes: { unit: "bytes", label: "Hop-bytes", detail: !isTorus },
    offNodeBytes: { unit: "bytes", label: "Off node" },
    offNodeFraction: { unit: "fraction", label: "Of all" },
    meanHops: { unit: "number", detail: !isTorus },
    maxLinkBytes: { unit: "bytes", label: "Busiest link" },
    busiestLink: { unit: "text", label: "Where" },
  } as const;
  const note = noteOf(comparison, setup, files, bytes > 0) || undefined;
  return {
    verdict: verdictOf(comparison, setup, traffic.graph),
    tables: [
      table("placements", `Placements of ${formatBytes(bytes)} of messages`, columns, rows, {
        topRows: shownRows,
        note,
      }),
      ...launchTable(run, options),
      table("compared", "The usual placements and the best", columns, rows.slice(0, shownRows), { detail: true }),
    ],
    warnings: [...comparison.warnings, ...trafficWarnings(traffic, bytes)],
    charts: [
      {
        kind: "bar",
        name: "placements",
        title: "Hop-bytes",
        table: "compared",
        category: "placement",
        values: ["hopBytes"],
      },
    ],
  };
}
