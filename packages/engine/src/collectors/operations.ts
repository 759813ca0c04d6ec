import type { Collector, CollectorContext, CollectorOutput, EventVisitor } from "@rankscope/core";
import { CallKind, type EventBatch, EventKind, portable, RowWriter } from "@rankscope/core";
import {
  ACCESSES,
  Access,
  CALLS,
  COLLECTIVES,
  LAUNCHES,
  RECEIVES,
  ROW_MASK,
  SENDS,
  SHARES,
  TEAM_SYNCS,
} from "@rankscope/core/internal";
import { type BatchColumn, BatchKernel, batchOf } from "../kernels/batch-kernel.js";
import { DECODER, OPERATIONS_TAIL } from "../kernels/memory-map.js";
import { Outputs } from "../kernels/outputs.js";

export type OperationLayouts = {
  calls: typeof CALLS;
  sends: typeof SENDS;
  receives: typeof RECEIVES;
  collectives: typeof COLLECTIVES;
  shares: typeof SHARES;
  teamSyncs: typeof TEAM_SYNCS;
  accesses: typeof ACCESSES;
  launches: typeof LAUNCHES;
};

/** What one location cannot settle alone. Rows count from the location's first. */
export interface LooseEnds {
  /** Pairs of id and handle: requests that were started here and not completed here. */
  readonly open: number[];
  /** Pairs of id and handle: completions of requests not started here. A send's handle holds the completing call. */
  readonly orphans: number[];
  /** When measurement was first switched off, or Infinity. */
  measurementOff: number;
  init: number;
  finalize: number;
}

/** As in assembly/operations.ts. */
interface Kernel {
  createOperations(): number;
  bytesForRequests(operations: number): number;
  addOperations(operations: number, start: number, end: number): void;
  endOperations(operations: number): void;
}

const COLUMNS: BatchColumn[] = [
  "kind",
  "time",
  "ref",
  "peer",
  "tag",
  "bytes",
  "received",
  "request",
  "callPath",
  "mark",
];

/** The kernel writes the calls, the messages and the collectives, and leaves the rarer records to this class. */
class OperationCollector implements EventVisitor<CollectorOutput<OperationLayouts, LooseEnds>> {
  private readonly kernel: BatchKernel<Kernel>;
  private readonly rows: Outputs;
  /** The kernel's state. */
  private readonly operations: number;
  private readonly shares: RowWriter<typeof SHARES>;
  private readonly teamSyncs: RowWriter<typeof TEAM_SYNCS>;
  private readonly accesses: RowWriter<typeof ACCESSES>;
  private readonly launches: RowWriter<typeof LAUNCHES>;
  private loose = noLooseEnds();
  private teams: number[] = [];

  constructor(context: CollectorContext) {
    const layouts = { calls: CALLS, sends: SENDS, receives: RECEIVES, collectives: COLLECTIVES };
    this.rows = new Outputs(layouts, () => this.kernel.heap());
    this.shares = new RowWriter(SHARES);
    this.teamSyncs = new RowWriter(TEAM_SYNCS);
    this.accesses = new RowWriter(ACCESSES);
    this.launches = new RowWriter(LAUNCHES);
    const host = {
      ...this.rows.host,
      noteCall: (at: number, call: number, callKind: number) => this.noteCall(at, call, callKind),
      noteRecord: (at: number, call: number, callKind: number) => this.noteRecord(at, call, callKind),
      noteOpen: (id: number, handle: number) => this.loose.open.push(id, handle),
      noteOrphan: (id: number, handle: number) => this.loose.orphans.push(id, handle),
    };
    this.kernel = new BatchKernel(batchOf(context), host, OPERATIONS_TAIL, DECODER);
    this.operations = this.kernel.exports.createOperations();
  }

  begin(): void {
    this.loose = noLooseEnds();
    this.teams = [];
  }

  consume(events: EventBatch): void {
    const { kernel } = this;
    kernel.reserve(kernel.exports.bytesForRequests(this.operations));
    const start = kernel.rowOf(events, COLUMNS);
    kernel.exports.addOperations(this.operations, start, start + events.length);
  }

  end(): CollectorOutput<OperationLayouts, LooseEnds> {
    const { rows } = this;
    this.kernel.exports.endOperations(this.operations);
    return {
      tables: {
        calls: rows.take("calls"),
        sends: rows.take("sends"),
        receives: rows.take("receives"),
        collectives: rows.take("collectives"),
        shares: this.shares.take(),
        teamSyncs: this.teamSyncs.take(),
        accesses: this.accesses.take(),
        launches: this.launches.take(),
      },
      value: this.loose,
    };
  }

  private noteCall(at: number, call: number, callKind: number): void {
    const { teams, teamSyncs } = this;
    if (callKind === CallKind.Init) this.loose.init = call;
    else if (callKind === CallKind.Finalize) this.loose.finalize = call;
    else if (teams.length > 0) {
      // A barrier that tasks cut into pieces is met in its last piece.
      if (this.kernel.columns.kind[at] === EventKind.Enter) this.addTeamSync(call, teams[teams.length - 1]);
      else if (teamSyncs.length > 0) teamSyncs.last.call[(teamSyncs.length - 1) & ROW_MASK] = call;
    }
  }

  private noteRecord(at: number, call: number, callKind: number): void {
    const events = this.kernel.columns;
    const { kind, ref, time } = events;
    if (kind[at] === EventKind.TeamBegin) {
      this.teams.push(ref[at]);
      if (callKind === CallKind.Fork || callKind === CallKind.Idle) this.addTeamSync(call, ref[at]);
    } else if (kind[at] === EventKind.TeamEnd) this.teams.pop();
    else if (kind[at] === EventKind.MeasurementOff) {
      this.loose.measurementOff = Math.min(this.loose.measurementOff, time[at]);
    } else if (kind[at] === EventKind.CollectiveShare) this.addShare(events, at, call);
    else if (kind[at] === EventKind.Launch) this.addLaunch(events, at, call);
    else if (callKind === CallKind.OneSided) this.addAccess(events, at, call);
  }

  private addShare({ peer, bytes }: EventBatch, at: number, call: number): void {
    const row = this.shares.add();
    const { last } = this.shares;
    last.call[row] = call;
    last.peer[row] = peer[at];
    last.bytes[row] = bytes[at];
  }

  private addLaunch({ request, tag }: EventBatch, at: number, call: number): void {
    if (call < 0) return;
    const row = this.launches.add();
    const { last } = this.launches;
    last.call[row] = call;
    last.id[row] = request[at];
    last.collective[row] = tag[at];
  }

  private addAccess({ kind, ref, peer, tag, bytes }: EventBatch, at: number, call: number): void {
    let access: Access;
    if (kind[at] === EventKind.Lock) access = tag[at] === 1 ? Access.ExclusiveLock : Access.Lock;
    else if (kind[at] === EventKind.Unlock) access = Access.Unlock;
    else if (kind[at] === EventKind.RmaTransfer && peer[at] >= 0) access = tag[at] === 1 ? Access.Get : Access.Put;
    else return;
    const row = this.accesses.add();
    const { last } = this.accesses;
    last.call[row] = call;
    last.access[row] = access;
    last.communicator[row] = ref[at];
    last.peer[row] = peer[at];
    last.bytes[row] = access < Access.Lock ? bytes[at] : 0;
  }

  private addTeamSync(call: number, team: number): void {
    const row = this.teamSyncs.add();
    this.teamSyncs.last.call[row] = call;
    this.teamSyncs.last.team[row] = team;
  }
}

function noLooseEnds(): LooseEnds {
  return { open: [], orphans: [], measurementOff: Number.POSITIVE_INFINITY, init: -1, finalize: -1 };
}

export const operationCollector = portable<Collector<null, OperationLayouts, LooseEnds>>(
  import.meta.url,
  "engine/operations",
  (_, context) => new OperationCollector(context),
);
