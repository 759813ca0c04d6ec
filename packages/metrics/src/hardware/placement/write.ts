import { InputError, plural, type Run, type Table, table } from "@rankscope/core";
import { shellWord } from "@rankscope/core/internal";
import type { Torus } from "@rankscope/core/topology";
import { max } from "d3-array";

/** Each rank's place within its node, in the order of the ranks. */
function slotsOf(nodeOfRank: Int32Array): Int32Array {
  const taken = new Map<number, number>();
  return nodeOfRank.map((node) => {
    const slot = taken.get(node) ?? 0;
    taken.set(node, slot + 1);
    return slot;
  });
}

function lines(nodeOfRank: Int32Array, line: (node: number, slot: number, rank: number) => string): string {
  return Array.from(slotsOf(nodeOfRank), (slot, rank) => `${line(nodeOfRank[rank], slot, rank)}\n`).join("");
}

function checkHosts(nodeOfRank: Int32Array, hosts: readonly string[]): void {
  const needed = (max(nodeOfRank) ?? 0) + 1;
  if (hosts.length >= needed) return;
  throw new InputError(
    `The placement needs ${plural(needed, "host name")}, but there ${hosts.length === 1 ? "is" : "are"} ` +
      `${hosts.length}. In a Slurm job, add --hosts "$(scontrol show hostnames | paste -sd,)".`,
  );
}

/** For Open MPI. Without `hosts` it names nodes by their place in the job's allocation. */
export function rankfile(nodeOfRank: Int32Array, coresPerRank: number, hosts?: readonly string[]): string {
  if (hosts) checkHosts(nodeOfRank, hosts);
  return lines(nodeOfRank, (node, slot, rank) => {
    const cores = coresPerRank > 1 ? `${slot * coresPerRank}-${(slot + 1) * coresPerRank - 1}` : slot;
    return `rank ${rank}=${hosts?.[node] ?? `+n${node}`} slot=${cores}`;
  });
}

/** For SLURM_HOSTFILE with `srun --distribution=arbitrary`. */
export function hostfile(nodeOfRank: Int32Array, hosts: readonly string[]): string {
  checkHosts(nodeOfRank, hosts);
  return lines(nodeOfRank, (node) => hosts[node]);
}

/** The node's coordinates and then the place within it, as Blue Gene's `runjob --mapping` takes them. */
export function mapfile(nodeOfRank: Int32Array, torus: Torus): string {
  return lines(nodeOfRank, (node, slot) => `${torus.coordinatesOf(node).join(" ")} ${slot}`);
}

interface Written {
  readonly rankfile?: string;
  readonly hostfile?: string;
  readonly hosts?: readonly string[];
}

/** Open MPI 4 and 5 each refuse or deprecate the other's flag, so both are given unless the run names its own. */
function rankfileLines({ definitions, metadata }: Run, file: string): [string, string][] {
  const version = Number(/Open MPI v?(\d+)/.exec(metadata["mpi library"] ?? "")?.[1]);
  const mpirun = `mpirun -n ${definitions.ranks}`;
  const mapBy = `--map-by rankfile:file=${shellWord(file)}`;
  const lines: [string, string][] = [];
  if (!(version < 5)) lines.push(["Open MPI 5", `${mpirun} ${mapBy}`]);
  if (!(version >= 5)) lines.push(["Open MPI 4", `${mpirun} --rankfile ${shellWord(file)}`]);
  return lines;
}

/** The command lines that use the written files. */
export function launchTable(run: Run, { rankfile, hostfile, hosts }: Written): Table[] {
  const lines = rankfile ? rankfileLines(run, rankfile) : [];
  const srun = `srun -n ${run.definitions.ranks} --distribution=arbitrary`;
  if (hostfile) lines.push(["Slurm", `SLURM_HOSTFILE=${shellWord(hostfile)} ${srun}`]);
  if (lines.length === 0) return [];
  const rows = lines.map(([launcher, command]) => ({ launcher, command }));
  const note =
    rankfile && !hosts
      ? "The rankfile takes its nodes from the batch job. Outside one, write it with --hosts a,b,c, or give Open MPI 5 a --hostfile too."
      : undefined;
  const columns = { launcher: "text", command: { unit: "text", wraps: true } } as const;
  return [table("launch", "Put this before the program", columns, rows, { note })];
}
