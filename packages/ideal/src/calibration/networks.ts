import { COMMUNICATION, type Files, InputError, type Run } from "@rankscope/core";
import { parseOptions } from "@rankscope/core/internal";
import type { Machine } from "@rankscope/core/schema";
import { Members } from "@rankscope/engine";
import * as z from "zod";
import { GRAPH } from "../keys.js";
import { fitAlltoallContention } from "../network/collectives.js";
import { DEFAULT_NETWORK, type Network } from "../network/model.js";
import { linkBandwidth, linkLatency, type NetworkOptions } from "../network/options.js";
import { spanOf } from "../replay/span.js";
import { describeCollectives } from "../simulation/collective-table.js";
import type { Sources } from "../simulation/compile.js";
import { Protocols } from "../simulation/protocols.js";
import { type LinkCosts, readAlltoalls, readPingPong } from "./benchmarks.js";
import { estimateCosts, recogniseAlgorithms } from "./estimate.js";

/** The network that a run was recorded on. */
export interface Recorded {
  readonly network: Network;
  readonly nodeOfRank: Int32Array;
  readonly isOneNode: boolean;
  /** Where its latency and bandwidth come from. */
  readonly source: "given" | "benchmark" | "estimated" | "assumed";
}

/** More combinations than anyone reads, and than can be replayed in a sitting. */
const MAX_NETWORKS = 1000;

export async function sourcesOf(run: Run, options: NetworkOptions, isWholeRun: boolean): Promise<Sources> {
  const [communication, span] = await Promise.all([run.get(COMMUNICATION), spanOf(run, isWholeRun)]);
  const members = new Members(run.definitions.communicators);
  const collectives = describeCollectives(communication, run.definitions.communicators, members);
  return {
    run,
    communication,
    members,
    collectives,
    span,
    dependences: await run.get(GRAPH),
    protocols: new Protocols(run, communication, options.eagerLimit ?? DEFAULT_NETWORK.eagerLimit),
  };
}

async function givenCosts(text: string, files: Files): Promise<LinkCosts & Pick<Recorded, "source">> {
  if ((await files.stat(text))?.isFolder === false)
    return { ...(await readPingPong(files, text)), source: "benchmark" };
  const parts = text.split(",");
  if (parts.length !== 2) {
    throw new InputError(
      `--recorded-on: "${text}" is no file, and no latency and bandwidth such as 4us,10Gb/s. ` +
        "The file is the output of osu_latency, IMB PingPong or NetPIPE, or a CSV of bytes and seconds.",
    );
  }
  if (/b(it|yte)?(\/s|ps)\s*$/i.test(parts[0])) parts.reverse();
  const schema = z.object({ recordedOn: z.tuple([linkLatency(), linkBandwidth()]) });
  const [latency, bandwidth] = parseOptions(schema, { recordedOn: parts }).recordedOn;
  return { latency, bandwidth, source: "given" };
}

async function contentionOf(
  { alltoallContention: given }: NetworkOptions,
  network: Network,
  files: Files,
): Promise<number> {
  if (given === undefined) return 1;
  if (await files.stat(String(given))) return fitAlltoallContention(await readAlltoalls(files, String(given)), network);
  if (Number(given) >= 1 && Number(given) <= 1e6) return Number(given);
  throw new InputError(`--alltoall-contention: "${given}" is no factor of 1 or more, and no file of measurements.`);
}

/** A rank whose node is unknown has one of its own. */
function recordedNodes({ definitions: { system } }: Run): {
  nodeOfRank: Int32Array;
  ranksPerNode: number;
  nodes: number;
} {
  const nodeOfRank = system.nodeOfRank.map((node, rank) => (node < 0 ? system.nodes.length + rank : node));
  const counts = new Map<number, number>();
  for (const node of nodeOfRank) counts.set(node, (counts.get(node) ?? 0) + 1);
  return { nodeOfRank, ranksPerNode: [...counts.values()].reduce((a, b) => Math.max(a, b), 1), nodes: counts.size };
}

/** Flags come first, then what the trace shows, then the machine's description and our defaults. */
export async function recordedNetwork(
  sources: Sources | undefined,
  options: NetworkOptions,
  files: Files,
  machine: Machine = {},
): Promise<Recorded> {
  const given = options.recordedOn === undefined ? undefined : await givenCosts(options.recordedOn, files);
  const { nodeOfRank, ranksPerNode, nodes } = sources
    ? recordedNodes(sources.run)
    : { nodeOfRank: new Int32Array(0), ranksPerNode: 1, nodes: 0 };
  const isOneNode = nodes === 1;
  let network: Network = {
    ...DEFAULT_NETWORK,
    nodeLatency: machine.network?.nodeLatency ?? DEFAULT_NETWORK.nodeLatency,
    nodeBandwidth: machine.network?.nodeBandwidth ?? DEFAULT_NETWORK.nodeBandwidth,
    overhead: options.overhead ?? 0,
    eagerLimit: options.eagerLimit ?? DEFAULT_NETWORK.eagerLimit,
    ranksPerNode,
  };
  // On one node, whatever describes the run's messages describes the inside of that node.
  const inside =
    (isOneNode && given) ||
    (sources && ranksPerNode > 1 && estimateCosts(sources, nodeOfRank, network, true)) ||
    undefined;
  const flagged = isOneNode && given ? {} : options;
  network = {
    ...network,
    nodeLatency: (flagged as NetworkOptions).nodeLatency ?? inside?.latency ?? network.nodeLatency,
    nodeBandwidth: (flagged as NetworkOptions).nodeBandwidth ?? inside?.bandwidth ?? network.nodeBandwidth,
  };
  const link = given ?? (isOneNode ? inside : sources && estimateCosts(sources, nodeOfRank, network, false));
  network = { ...network, latency: link?.latency ?? network.latency, bandwidth: link?.bandwidth ?? network.bandwidth };
  // Measurements of an all-to-all say how ranks that share a link slow each other, which one node cannot show.
  network = {
    ...network,
    alltoallContention: await contentionOf(options, isOneNode ? { ...network, ranksPerNode: 1 } : network, files),
  };
  if (sources) network = { ...network, algorithms: recogniseAlgorithms(sources, nodeOfRank, network) };
  return { network, nodeOfRank, isOneNode, source: given?.source ?? (link ? "estimated" : "assumed") };
}

/** Every combination of the lists. What no flag gives comes from the machine, or else stays as it was recorded. */
export function targetNetworks(
  { network, isOneNode }: Recorded,
  options: NetworkOptions & { readonly torus?: unknown; readonly mesh?: unknown },
  machine: Machine = {},
): Network[] {
  const described = machine.network ?? {};
  const isAsRecorded = (["latency", "bandwidth"] as const).every(
    (name) => options[name]?.every((value) => value === network[name]) ?? true,
  );
  const hasLink =
    !isAsRecorded ||
    [options.torus, options.mesh, described.latency, described.bandwidth].some((value) => value !== undefined);
  const {
    latency = [described.latency ?? network.latency],
    bandwidth = [described.bandwidth ?? network.bandwidth],
    // A run on one node would never touch the link that is asked about.
    ranksPerNode = [machine.ranksPerNode ?? machine.cores ?? (isOneNode && hasLink ? 1 : network.ranksPerNode)],
  } = options;
  const count = latency.length * bandwidth.length * ranksPerNode.length;
  if (count > MAX_NETWORKS) {
    throw new InputError(`These lists make ${count} networks, and the limit is ${MAX_NETWORKS}. Give fewer values.`);
  }
  const common = {
    ...network,
    nodeLatency: options.nodeLatency ?? described.nodeLatency ?? network.nodeLatency,
    nodeBandwidth: options.nodeBandwidth ?? described.nodeBandwidth ?? network.nodeBandwidth,
    algorithms: { ...network.algorithms, ...options.algorithm },
  };
  return latency.flatMap((latency) =>
    bandwidth.flatMap((bandwidth) =>
      ranksPerNode.map((ranksPerNode) => ({ ...common, latency, bandwidth, ranksPerNode })),
    ),
  );
}

export async function networksOf(
  run: Run | undefined,
  options: NetworkOptions,
  files: Files,
): Promise<{ recorded: Network; targets: Network[] }> {
  const sources = run?.trace && (await sourcesOf(run.whole, options, false));
  const recorded = await recordedNetwork(sources, options, files);
  return { recorded: recorded.network, targets: targetNetworks(recorded, options) };
}
