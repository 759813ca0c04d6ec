import { createRun } from "@rankscope/engine";
import type { Host } from "../contracts/host.js";
import type { Plugin, Run } from "../contracts/plugin.js";
import { type Communicator, RegionTable } from "../model/definitions.js";
import { EventLog, traceFromLogs } from "../model/event-log.js";
import { EventKind } from "../model/kinds.js";
import { CollectiveOp, isMpiName } from "../model/mpi.js";
import type { Settings } from "../model/settings.js";
import { memoryHost } from "./memory.js";

export interface FixtureOptions {
  readonly plugins?: readonly Plugin[];
  readonly host?: Host;
  readonly settings?: Settings;
  /** The world ranks of communicators 1, 2 and so on; 0 is MPI_COMM_WORLD. */
  readonly communicators?: readonly (readonly number[])[];
  /** All ranks are on one node by default. */
  readonly ranksPerNode?: number;
}

const TICKS_PER_SECOND = 1e9;

export type CollectiveName = "Barrier" | "Bcast" | "Reduce" | "Allreduce" | "Allgather" | "Alltoall" | "Scan";

/** Writes a small trace event by event, with one location a rank. Times are in seconds. */
export class TraceBuilder {
  private readonly regions = new RegionTable();
  private readonly logs: EventLog[];
  readonly communicators: readonly Communicator[];

  constructor(
    private readonly ranks: number,
    private readonly options: FixtureOptions = {},
  ) {
    this.logs = Array.from({ length: ranks }, () => new EventLog());
    this.communicators = [[...this.logs.keys()], ...(options.communicators ?? [])].map((members, index) => ({
      name: index === 0 ? "MPI_COMM_WORLD" : `communicator ${index}`,
      ranks: Int32Array.from(members),
    }));
  }

  /** The arguments after `seconds` are those of `EventLog.add`. */
  add(rank: number, kind: number, seconds: number, ...columns: number[]): void {
    this.logs[rank].add(kind, Math.round(seconds * TICKS_PER_SECOND), ...columns);
  }

  enter(rank: number, seconds: number, name: string): void {
    this.add(rank, EventKind.Enter, seconds, this.regionOf(name));
  }

  leave(rank: number, seconds: number, name: string): void {
    this.add(rank, EventKind.Leave, seconds, this.regionOf(name));
  }

  /** A whole collective call, with its sizes as Score-P counts them. `bytes` is one rank's or one pair's share. */
  collective(
    rank: number,
    [start, end]: readonly [number, number],
    name: CollectiveName,
    { root = 0, bytes = 8, communicator = 0 }: { root?: number; bytes?: number; communicator?: number },
  ): void {
    const { ranks } = this.communicators[communicator];
    const all = ranks.length * bytes;
    const before = ranks.indexOf(rank) * bytes;
    const sizes: Partial<Record<CollectiveName, number[]>> = {
      Barrier: [0, 0],
      Bcast: [rank === root ? all : 0, bytes],
      Reduce: [bytes, rank === root ? all : 0],
      Scan: [all - before, before + bytes],
    };
    const [sent, received] = sizes[name] ?? [all, all];
    const peer = name === "Bcast" || name === "Reduce" ? root : -1;
    this.enter(rank, start, `MPI_${name}`);
    this.add(rank, EventKind.CollectiveBegin, start);
    this.add(rank, EventKind.CollectiveEnd, end, communicator, peer, CollectiveOp[name], sent, 0, received);
    this.leave(rank, end, `MPI_${name}`);
  }

  finish(): Run {
    const { ranks, options, communicators } = this;
    const nodeOfRank = Int32Array.from(this.logs.keys(), (rank) => rank / (options.ranksPerNode ?? ranks));
    const definitions = {
      ranks,
      locations: this.logs.map((_, rank) => ({ name: "Main thread", kind: "thread" as const, rank })),
      regions: this.regions.regions,
      communicators,
      counters: [],
      system: { nodes: [...new Set(nodeOfRank)].map((node) => `node${node}`), nodeOfRank },
    };
    const data = { definitions, trace: traceFromLogs(this.logs, TICKS_PER_SECOND) };
    return createRun({ ...options, host: options.host ?? memoryHost(), path: "fixture", format: "fixture", data });
  }

  private regionOf(name: string): number {
    return this.regions.add({ name, paradigm: isMpiName(name) ? "mpi" : "user" });
  }
}
