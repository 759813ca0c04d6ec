import { type Files, PROFILE, ROOT, type Run, SCOPE, type Warning } from "@rankscope/core";
import { firstLocations, type Program, programsOf } from "@rankscope/core/internal";
import { loadMachine, type Machine, type MachineOption } from "@rankscope/core/schema";
import { type Events, eventsOf } from "./events.js";
import { type Readers, readersOf } from "./readers.js";

export interface HardwareOptions {
  readonly machine?: MachineOption;
  readonly ranksPerNode?: number;
  readonly threadsPerCore?: number;
}

/** What one rank had of the machine. NaN stands for unknown. */
export interface RankShare {
  readonly rank: number;
  /** -1 if unknown. */
  readonly node: number;
  /** False for a tracer's helper process, which has no threads and takes no share of the node. */
  readonly isWorking: boolean;
  readonly ranksOnNode: number;
  /** The threads that one location stands for: more than 1 where perf has summed them. */
  readonly threadsPerLocation: number;
  readonly threadsPerCore: number;
  /** A fraction where ranks share a core. */
  readonly cores: number;
}

/** A run together with what it ran on. */
export interface Hardware {
  readonly run: Run;
  readonly events: Events;
  readonly readers: Readers;
  readonly machine: Machine;
  /** The selected ranks, node by node. */
  readonly ranks: readonly RankShare[];
  readonly programs: readonly Program[];
  readonly warnings: readonly Warning[];
}

/** How many CPUs perf saw busy, for each location. */
async function busyCpus(run: Run, { sources }: Events): Promise<(location: number) => number> {
  const [term] = run.format === "perf-stat" ? (sources.get("cpuSeconds")?.terms ?? []) : [];
  if (!term) return () => (run.format === "perf-stat" ? Number.NaN : 1);
  const { first, id, seconds, counters } = (await run.whole.get(PROFILE)).callPaths;
  return (location) => {
    const row = id.indexOf(ROOT, first[location]);
    const busy = (counters[term.counter].inclusive[row] * term.weight) / (seconds?.inclusive[row] || Number.NaN);
    // The clocks that perf compares disagree a little.
    return Math.max(1, Math.ceil(busy - 0.05));
  };
}

function nodesOf(run: Run, machine: Machine, { ranksPerNode }: HardwareOptions, warnings: Warning[]): Int32Array {
  const { ranks, system } = run.definitions;
  if (!ranksPerNode && system.nodeOfRank.length === ranks && !system.nodeOfRank.includes(-1)) return system.nodeOfRank;
  const perNode = ranksPerNode ?? (ranks === 1 ? 1 : machine.ranksPerNode);
  if (!perNode && (machine.cores || machine.memoryBandwidth)) {
    const message = "The run does not say which ranks shared a node. Give --ranks-per-node for shares of the peak.";
    warnings.push({ code: "nodes-unknown", message });
  }
  return new Int32Array(ranks).map((_, rank) => (perNode ? Math.floor(rank / perNode) : -1));
}

export async function hardwareOf(run: Run, options: HardwareOptions, files: Files): Promise<Hardware> {
  const [events, scope] = await Promise.all([eventsOf(run), run.get(SCOPE)]);
  const named = options.machine ?? (events.family === "blueGene" ? "bluegene-q" : undefined);
  const machine = named ? await loadMachine(named, files) : {};
  const warnings: Warning[] = [];
  const nodeOfRank = nodesOf(run, machine, options, warnings);
  const cpusOf = await busyCpus(run, events);

  const { locations } = run.definitions;
  const first = firstLocations(run.definitions);
  const threadsOf = new Float64Array(nodeOfRank.length);
  for (const [location, { rank, kind }] of locations.entries())
    if (kind === "thread") threadsOf[rank] += cpusOf(location);
  const isWorking = (rank: number): boolean => locations[first[rank]]?.kind !== "metric";
  const nodes = new Map<number, { ranks: number; threads: number }>();
  for (const [rank, node] of nodeOfRank.entries()) {
    const { ranks = 0, threads = 0 } = nodes.get(node) ?? {};
    if (node >= 0 && isWorking(rank)) nodes.set(node, { ranks: ranks + 1, threads: threads + threadsOf[rank] });
  }

  const shares = [...nodeOfRank].map((node, rank): RankShare => {
    const { ranks = Number.NaN, threads = Number.NaN } = nodes.get(node) ?? {};
    const threadsPerCore = options.threadsPerCore ?? Math.max(1, threads / (machine.cores ?? Number.NaN));
    return {
      rank,
      node,
      isWorking: isWorking(rank),
      ranksOnNode: ranks,
      threadsPerLocation: cpusOf(first[rank]),
      threadsPerCore,
      cores: threadsOf[rank] / threadsPerCore,
    };
  });
  const ranks = shares.filter(({ rank }) => scope.ranks[rank] === 1).sort((a, b) => a.node - b.node);
  return {
    run,
    events,
    programs: await programsOf(run),
    readers: await readersOf(run, events, nodeOfRank),
    machine,
    ranks,
    warnings,
  };
}
