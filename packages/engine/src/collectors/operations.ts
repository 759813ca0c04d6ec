import type { Collector, CollectorOutput, EventVisitor } from "@rankscope/core";
import { CANCELLED, CallKind, CollectiveOp, type EventBatch, EventKind, portable, RowWriter } from "@rankscope/core";
import type { Arena } from "@rankscope/core/internal";
import {
  ACCESSES,
  Access,
  CALLS,
  COLLECTIVES,
  LAUNCHES,
  Mark,
  RECEIVES,
  ROW_MASK,
  SENDS,
  SHARES,
  TEAM_SYNCS,
} from "@rankscope/core/internal";
import { RequestTable } from "./request-table.js";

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

/** A request's handle is its row times 4, plus one of these. */
export enum RequestOf {
  Send = 0,
  Receive = 1,
  Collective = 2,
}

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

class OperationCollector implements EventVisitor<CollectorOutput<OperationLayouts, LooseEnds>> {
  private readonly calls: RowWriter<typeof CALLS>;
  private readonly sends: RowWriter<typeof SENDS>;
  private readonly receives: RowWriter<typeof RECEIVES>;
  private readonly collectives: RowWriter<typeof COLLECTIVES>;
  private readonly shares: RowWriter<typeof SHARES>;
  private readonly teamSyncs: RowWriter<typeof TEAM_SYNCS>;
  private readonly accesses: RowWriter<typeof ACCESSES>;
  private readonly launches: RowWriter<typeof LAUNCHES>;
  private readonly requests = new RequestTable();
  private loose = noLooseEnds();
  private callKind = 0;
  private callPath = 0;
  /** A collective that lacks the record of its begin starts with its call. */
  private collectiveBegin = Number.NEGATIVE_INFINITY;
  private teams: number[] = [];

  constructor(arena?: Arena) {
    this.calls = new RowWriter(CALLS, arena);
    this.sends = new RowWriter(SENDS, arena);
    this.receives = new RowWriter(RECEIVES, arena);
    this.collectives = new RowWriter(COLLECTIVES, arena);
    this.shares = new RowWriter(SHARES, arena);
    this.teamSyncs = new RowWriter(TEAM_SYNCS, arena);
    this.accesses = new RowWriter(ACCESSES, arena);
    this.launches = new RowWriter(LAUNCHES, arena);
  }

  begin(): void {
    this.loose = noLooseEnds();
    this.teams = [];
    this.callKind = CallKind.None;
    this.collectiveBegin = Number.NEGATIVE_INFINITY;
  }

  consume(events: EventBatch): void {
    const { length, kind, time, mark, callPath } = events;
    const { calls } = this;
    for (let at = 0; at < length; at++) {
      const flags = mark[at];
      if (flags & Mark.Close) {
        calls.last.leave[(calls.length - 1) & ROW_MASK] = time[at];
        if (this.callKind === CallKind.OneSided) this.callKind = CallKind.None;
      }
      if (flags & Mark.Open) this.openCall(flags >> Mark.KindShift, time[at], callPath[at], kind[at]);
      if (kind[at] > EventKind.Leave) this.record(events, at);
    }
  }

  end(): CollectorOutput<OperationLayouts, LooseEnds> {
    this.requests.drain((id, handle) => this.loose.open.push(id, handle));
    const { calls, sends, receives, collectives, shares, teamSyncs, accesses } = this;
    return {
      tables: {
        calls: calls.take(),
        sends: sends.take(),
        receives: receives.take(),
        collectives: collectives.take(),
        shares: shares.take(),
        teamSyncs: teamSyncs.take(),
        accesses: accesses.take(),
        launches: this.launches.take(),
      },
      value: this.loose,
    };
  }

  private openCall(callKind: number, time: number, callPath: number, eventKind: number): void {
    const at = this.calls.add();
    const { last } = this.calls;
    last.enter[at] = last.leave[at] = time;
    last.callPath[at] = this.callPath = callPath;
    last.kind[at] = this.callKind = callKind;
    if (callKind === CallKind.Init) this.loose.init = this.calls.length - 1;
    else if (callKind === CallKind.Finalize) this.loose.finalize = this.calls.length - 1;
    else if (callKind === CallKind.OmpBarrier && this.teams.length > 0) {
      // A barrier that tasks cut into pieces is met in its last piece.
      if (eventKind === EventKind.Enter) this.addTeamSync(this.teams[this.teams.length - 1]);
      else if (this.teamSyncs.length > 0) {
        this.teamSyncs.last.call[(this.teamSyncs.length - 1) & ROW_MASK] = this.calls.length - 1;
      }
    }
  }

  private record(events: EventBatch, at: number): void {
    const kind = events.kind[at];
    if (kind > EventKind.CollectiveShare) {
      this.recordOther(events, at);
      return;
    }
    // What a collective is made of is not the program's own communication.
    if (this.callKind === CallKind.Collective && events.callPath[at] !== this.callPath) return;
    const call = this.calls.length - 1;
    switch (kind) {
      case EventKind.Send:
        this.addSend(events, at, call);
        break;
      case EventKind.Isend:
        this.start(events.request[at], this.sends.length * 4 + RequestOf.Send);
        this.addSend(events, at, -1);
        break;
      case EventKind.IsendComplete: {
        const row = this.finish(events.request[at], RequestOf.Send, call);
        if (row >= 0) this.sends.blockOf(row).completeCall[row & ROW_MASK] = call;
        break;
      }
      case EventKind.Recv:
        this.completeReceive(events, at, this.postReceive());
        break;
      case EventKind.IrecvRequest:
        this.start(events.request[at], this.postReceive() * 4 + RequestOf.Receive);
        break;
      case EventKind.Irecv: {
        const row = this.finish(events.request[at], RequestOf.Receive, this.receives.length);
        this.completeReceive(events, at, row < 0 ? this.postReceive() : row);
        break;
      }
      case EventKind.RequestCancelled:
        this.cancel(events.request[at]);
        break;
      default:
        this.recordCollective(events, at);
    }
  }

  private recordCollective(events: EventBatch, at: number): void {
    const time = events.time[at];
    switch (events.kind[at]) {
      case EventKind.CollectiveBegin:
        this.collectiveBegin = time;
        break;
      case EventKind.CollectiveEnd: {
        const enter = this.calls.last.enter[(this.calls.length - 1) & ROW_MASK];
        const begin = Math.max(this.collectiveBegin, enter);
        // Init and Finalize are matched by their kind, and freeing a communicator waits for nobody.
        const isImplicit = this.callKind === CallKind.Init || this.callKind === CallKind.Finalize;
        if (isImplicit || events.tag[at] === CollectiveOp.DestroyHandle) break;
        this.completeCollective(events, at, this.startCollective(begin));
        break;
      }
      case EventKind.CollectiveRequest:
        this.start(events.request[at], this.startCollective(time) * 4 + RequestOf.Collective);
        break;
      case EventKind.CollectiveComplete: {
        const row = this.finish(events.request[at], RequestOf.Collective, this.collectives.length);
        this.completeCollective(events, at, row < 0 ? this.startCollective(time) : row);
        break;
      }
      case EventKind.CollectiveShare: {
        const row = this.shares.add();
        this.shares.last.call[row] = this.calls.length - 1;
        this.shares.last.peer[row] = events.peer[at];
        this.shares.last.bytes[row] = events.bytes[at];
      }
    }
  }

  private recordOther(events: EventBatch, at: number): void {
    const { kind, ref, time } = events;
    if (kind[at] === EventKind.TeamBegin) {
      this.teams.push(ref[at]);
      if (this.callKind === CallKind.Fork || this.callKind === CallKind.Idle) this.addTeamSync(ref[at]);
    } else if (kind[at] === EventKind.TeamEnd) this.teams.pop();
    else if (kind[at] === EventKind.MeasurementOff) {
      this.loose.measurementOff = Math.min(this.loose.measurementOff, time[at]);
    } else if (kind[at] === EventKind.Launch) this.addLaunch(events, at);
    else if (this.callKind === CallKind.OneSided) this.addAccess(events, at);
  }

  private addLaunch({ request, tag }: EventBatch, at: number): void {
    if (this.calls.length === 0) return;
    const row = this.launches.add();
    const { last } = this.launches;
    last.call[row] = this.calls.length - 1;
    last.id[row] = request[at];
    last.collective[row] = tag[at];
  }

  private addAccess({ kind, ref, peer, tag, bytes }: EventBatch, at: number): void {
    let access: Access;
    if (kind[at] === EventKind.Lock) access = tag[at] === 1 ? Access.ExclusiveLock : Access.Lock;
    else if (kind[at] === EventKind.Unlock) access = Access.Unlock;
    else if (kind[at] === EventKind.RmaTransfer && peer[at] >= 0) access = tag[at] === 1 ? Access.Get : Access.Put;
    else return;
    const row = this.accesses.add();
    const { last } = this.accesses;
    last.call[row] = this.calls.length - 1;
    last.access[row] = access;
    last.communicator[row] = ref[at];
    last.peer[row] = peer[at];
    last.bytes[row] = access < Access.Lock ? bytes[at] : 0;
  }

  private start(id: number, handle: number): void {
    const displaced = this.requests.put(id, handle);
    if (displaced >= 0) this.loose.open.push(id, displaced);
  }

  /** The row that a completion belongs to, or -1 after noting `orphanRow` for stage 2. */
  private finish(id: number, type: number, orphanRow: number): number {
    const handle = this.requests.take(id);
    if (handle >= 0 && (handle & 3) === type) return handle >> 2;
    if (handle >= 0) this.loose.open.push(id, handle);
    this.loose.orphans.push(id, orphanRow * 4 + type);
    return -1;
  }

  private cancel(id: number): void {
    const handle = this.requests.take(id);
    if (handle < 0 || (handle & 3) === RequestOf.Collective) return;
    const table = (handle & 3) === RequestOf.Send ? this.sends : this.receives;
    table.blockOf(handle >> 2).peer[(handle >> 2) & ROW_MASK] = CANCELLED;
  }

  private addSend(events: EventBatch, at: number, completeCall: number): void {
    const row = this.sends.add();
    const { last } = this.sends;
    last.call[row] = this.calls.length - 1;
    last.completeCall[row] = completeCall;
    last.peer[row] = events.peer[at];
    last.communicator[row] = events.ref[at];
    last.tag[row] = events.tag[at];
    last.bytes[row] = events.bytes[at];
    last.time[row] = events.time[at];
    last.receive[row] = -1;
  }

  private postReceive(): number {
    const row = this.receives.add();
    const { last } = this.receives;
    last.call[row] = this.calls.length - 1;
    last.completeCall[row] = last.peer[row] = last.communicator[row] = last.send[row] = -1;
    last.tag[row] = last.time[row] = 0;
    return this.receives.length - 1;
  }

  private completeReceive(events: EventBatch, at: number, row: number): void {
    const block = this.receives.blockOf(row);
    const place = row & ROW_MASK;
    block.completeCall[place] = this.calls.length - 1;
    block.peer[place] = events.peer[at];
    block.communicator[place] = events.ref[at];
    block.tag[place] = events.tag[at];
    block.time[place] = events.time[at];
  }

  private startCollective(begin: number): number {
    const row = this.collectives.add();
    const { last } = this.collectives;
    last.call[row] = this.calls.length - 1;
    last.begin[row] = last.finish[row] = begin;
    last.completeCall[row] = last.communicator[row] = last.root[row] = last.instance[row] = -1;
    last.operation[row] = last.sent[row] = last.received[row] = 0;
    return this.collectives.length - 1;
  }

  private completeCollective(events: EventBatch, at: number, row: number): void {
    const block = this.collectives.blockOf(row);
    const place = row & ROW_MASK;
    block.completeCall[place] = this.calls.length - 1;
    block.communicator[place] = events.ref[at];
    block.operation[place] = events.tag[at];
    block.root[place] = events.peer[at];
    block.sent[place] = events.bytes[at];
    block.received[place] = events.received[at];
    block.finish[place] = events.time[at];
  }

  private addTeamSync(team: number): void {
    const row = this.teamSyncs.add();
    this.teamSyncs.last.call[row] = this.calls.length - 1;
    this.teamSyncs.last.team[row] = team;
  }
}

function noLooseEnds(): LooseEnds {
  return { open: [], orphans: [], measurementOff: Number.POSITIVE_INFINITY, init: -1, finalize: -1 };
}

export const operationCollector = portable<Collector<null, OperationLayouts, LooseEnds>>(
  import.meta.url,
  "engine/operations",
  (_, { arena }) => new OperationCollector(arena),
);
