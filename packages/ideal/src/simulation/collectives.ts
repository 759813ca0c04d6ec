import { CollectiveOp } from "@rankscope/core";
import { collectiveOf, collectiveSeconds, defaultAlgorithm } from "../network/collectives.js";
import type { Algorithm, AlgorithmChoice } from "../network/model.js";
import { type Schedule, scheduleOf } from "./schedule.js";
import type { CollectiveTable } from "./script.js";
import type { Setup } from "./setup.js";

/** Only the members know their own sizes, so no one can pass on another's data. */
const DIRECT: Readonly<Record<number, Algorithm>> = {
  [CollectiveOp.Gatherv]: "linear",
  [CollectiveOp.Scatterv]: "linear",
  [CollectiveOp.Alltoallv]: "pairwise",
  [CollectiveOp.Alltoallw]: "pairwise",
};

export function algorithmFor(operation: number, size: number, bytes: number, choice: AlgorithmChoice): Algorithm {
  const collective = collectiveOf(operation);
  return DIRECT[operation] ?? choice[collective] ?? defaultAlgorithm(collective, size, bytes);
}

/** Copies a schedule into the kernel, or stands for a closed form. Returns its address. */
type Install = (size: number, contention: number, schedule: Schedule | undefined) => number;

/** Answers the kernel's questions about the instances of collectives. */
export class Collectives {
  private readonly schedules = new Map<string, number>();
  private readonly members = new Map<number, number>();

  constructor(
    private readonly table: CollectiveTable,
    private readonly setup: Setup,
    private readonly install: Install,
    private readonly copy: (ranks: Int32Array) => number,
  ) {}

  scheduleFor(instance: number): number {
    const { table, schedules } = this;
    const { algorithms, alltoallContention } = this.setup.network;
    const size = table.ranksOf[table.communicator[instance]].length;
    const collective = collectiveOf(table.operation[instance]);
    const algorithm = algorithmFor(table.operation[instance], size, table.bytes[instance], algorithms);
    const name = `${collective} ${algorithm} ${size}`;
    const contention = collective === "alltoall" ? alltoallContention : 1;
    if (!schedules.has(name))
      schedules.set(name, this.install(size, contention, scheduleOf(collective, algorithm, size)));
    return schedules.get(name) as number;
  }

  ranksOf(instance: number): number {
    const communicator = this.table.communicator[instance];
    if (!this.members.has(communicator)) this.members.set(communicator, this.copy(this.table.ranksOf[communicator]));
    return this.members.get(communicator) as number;
  }

  closedFormSeconds(instance: number): number {
    const { table } = this;
    const { network, nodeOfRank } = this.setup;
    const [operation, bytes] = [table.operation[instance], table.bytes[instance]];
    const ranks = table.ranksOf[table.communicator[instance]];
    const ranksPerNode = Math.ceil(ranks.length / new Set(ranks.map((rank) => nodeOfRank[rank])).size);
    const algorithm = algorithmFor(operation, ranks.length, bytes, network.algorithms);
    return collectiveSeconds(collectiveOf(operation), ranks.length, bytes, { ...network, ranksPerNode }, algorithm);
  }
}
