import type { Run } from "../contracts/plugin.js";
import { InputError } from "../errors.js";
import { plural } from "../format.js";
import type { Dimension, Placement } from "../model/placement.js";
import { torus } from "../schema/topology.js";
import { readText } from "../tables/text.js";
import { describeShape, type Network, Switch, Torus } from "./topology.js";

export const HOST_NAME = /^\w[\w.@-]*$/;

interface Line {
  /** Without its comment. */
  readonly text: string;
  refuse(cause: string): never;
}

const RANKFILE_LINE = /^rank\s+(\d+)\s*=\s*(\S+)/i;
const COORDINATES = /^\d+(?:[\s,;]+\d+)+$/;

function hostsOfRankfile(lines: readonly Line[], ranks: number): string[] {
  const hosts: string[] = [];
  for (const { text, refuse } of lines) {
    const [, digits, host] = RANKFILE_LINE.exec(text) ?? refuse('expected a line such as "rank 0=node1 slot=0"');
    const rank = Number(digits);
    if (rank >= ranks)
      refuse(`the run has no rank ${digits}. Give the file that was made for ${plural(ranks, "rank")}`);
    if (hosts[rank] !== undefined) refuse(`rank ${rank} is placed twice`);
    hosts[rank] = host;
  }
  return hosts.filter(() => true);
}

/** One host a rank, also as "a,b", "a*4" (Slurm), "a slots=4" (Open MPI) or "a:4" (MPICH). */
function hostsOfHostfile(lines: readonly Line[], ranks: number): string[] {
  const hosts: string[] = [];
  for (const { text, refuse } of lines) {
    for (const entry of text.split(",").filter((part) => part.trim() !== "")) {
      const [, host, count = 1] = /^([^\s*:]+)(?:(?:[*:]|\s+slots=)(\d+)(?:\s.*)?)?$/i.exec(entry.trim()) ?? [];
      if (!host || !HOST_NAME.test(host)) refuse("expected a host name, a rankfile's line or a node's coordinates");
      // One past the run's ranks is enough to tell that there are too many.
      for (let left = Number(count); left > 0 && hosts.length <= ranks; left--) hosts.push(host);
    }
  }
  return hosts;
}

/** "+n3" is node 3. Named hosts are numbered in natural order, which on a torus decides their coordinates. */
function numberHosts(hosts: readonly string[], dimensions: readonly Dimension[] | undefined): number[] {
  if (dimensions && hosts.every((host) => /^\+n\d+$/i.test(host))) return hosts.map((host) => Number(host.slice(2)));
  const names = [...new Set(hosts.map((host) => host.toLowerCase()))].sort(
    new Intl.Collator("en", { numeric: true }).compare,
  );
  const nodeOf = new Map(names.map((name, node) => [name, node]));
  return hosts.map((host) => nodeOf.get(host.toLowerCase()) as number);
}

function coordinatesOf({ text, refuse }: Line): number[] {
  if (!COORDINATES.test(text)) refuse("expected a node's coordinates and the place within it, as in 0 1 3 0");
  return text.split(/[\s,;]+/).map(Number);
}

function smallestTorus(lines: readonly Line[], path: string, run: Run): readonly Dimension[] {
  const sizes = lines
    .map((line) => coordinatesOf(line).slice(0, -1))
    .reduce((most, point) => most.map((at, axis) => Math.max(at, point[axis] ?? 0)))
    .map((at) => at + 1);
  const { data, error } = torus().safeParse(sizes);
  if (!data) throw new InputError(`${path}: its coordinates span too large a torus; ${error.issues[0].message}`);
  run.warn({
    code: "torus-assumed",
    message: `${path} is laid on a ${describeShape(data)}, the smallest that holds it. Give --torus or --mesh if the machine differs.`,
  });
  return data;
}

function nodesAtCoordinates(lines: readonly Line[], network: Torus): number[] {
  const { sizes, strides, dimensions } = network;
  return lines.map((line) => {
    const point = coordinatesOf(line);
    if (point.length !== sizes.length && point.length !== sizes.length + 1) {
      line.refuse(`a ${describeShape(dimensions)} takes ${sizes.length} coordinates and the place within the node`);
    }
    if (sizes.some((size, axis) => point[axis] >= size)) line.refuse(`outside the ${describeShape(dimensions)}`);
    return strides.reduce((node, stride, axis) => node + stride * point[axis], 0);
  });
}

export function mostRanksOnANode(nodeOfRank: Int32Array): number {
  const counts = new Int32Array(nodeOfRank.reduce((most, node) => Math.max(most, node), 0) + 1);
  return nodeOfRank.reduce((most, node) => Math.max(most, ++counts[node]), 0);
}

/**
 * Reads an Open MPI rankfile, a Slurm host file or a file of coordinates, for the run's ranks. Without `dimensions`,
 * hosts hang on one switch, and coordinates span the smallest torus that holds them.
 */
export async function readPlacement(
  run: Run,
  path: string,
  dimensions?: readonly Dimension[],
): Promise<Placement & { readonly topology: Network }> {
  const { ranks } = run.definitions;
  const lines = (await readText(run.host.files, path)).split("\n").flatMap((whole, index): Line[] => {
    const text = whole.replace(/#.*/, "").trim();
    const refuse = (cause: string): never => {
      throw new InputError(`${path}, line ${index + 1}: ${cause}.`);
    };
    return text === "" ? [] : [{ text, refuse }];
  });

  let topology: Network;
  let nodes: number[];
  if (lines.length > 0 && COORDINATES.test(lines[0].text)) {
    topology = new Torus(dimensions ?? smallestTorus(lines, path, run));
    nodes = nodesAtCoordinates(lines, topology);
  } else {
    const isRankfile = lines.some(({ text }) => RANKFILE_LINE.test(text));
    nodes = numberHosts((isRankfile ? hostsOfRankfile : hostsOfHostfile)(lines, ranks), dimensions);
    const needed = nodes.reduce((most, node) => Math.max(most, node + 1), 0);
    topology = dimensions ? new Torus(dimensions) : new Switch(needed);
    if (dimensions && needed > topology.nodes) {
      throw new InputError(
        `${path}: it needs ${plural(needed, "node")}, more than a ${describeShape(dimensions)} has.`,
      );
    }
  }
  if (nodes.length !== ranks) {
    const placed = nodes.length < ranks ? `only ${nodes.length}` : "more";
    throw new InputError(
      `${path}: the run has ${plural(ranks, "rank")}, and this file places ${placed}. Give each rank one line.`,
    );
  }
  const nodeOfRank = Int32Array.from(nodes);
  return { topology, nodeOfRank, ranksPerNode: mostRanksOnANode(nodeOfRank) };
}
