import {
  CallKind,
  CollectiveOp,
  type Communication,
  type Communicator,
  communicatorSize,
  ROW_MASK,
} from "@rankscope/core";
import type { Entries } from "./entries.js";
import { type InstanceTimes, PATTERN_OF_OPERATION } from "./instances.js";
import type { Joins } from "./joins.js";
import { Members } from "./members.js";
import { Dependence, INFERRED, NO_PATTERN, Pattern } from "./rows.js";

const {
  "wait-at-barrier": BARRIER,
  "wait-at-nxn": NXN,
  "late-broadcast": BROADCAST,
  "early-reduce": REDUCE,
  "early-scan": SCAN,
} = Pattern;

/** The operations in which every member that receives anything needs every other. */
const NEEDS_ALL = new Uint8Array(256);
for (const name of ["Barrier", "Allreduce", "Allgather", "Alltoall", "ReduceScatterBlock"] as const)
  NEEDS_ALL[CollectiveOp[name]] = 1;

/** Who waits for whom in a collective: what MPI requires, or else what the times show. Instance i has the join i. */
export class CollectiveRules {
  private readonly members: Members;
  /** By instance: 1 if only the members that send arrive, and only those that receive wait. */
  private readonly isBySenders: Uint8Array;
  /** By scan: each member in turn has a join, which passes the latest arrival up the ranks. */
  private readonly scans = new Map<number, { firstJoin: number; isBlocking: boolean; latest: Int32Array }>();
  private readonly enters = new Float64Array(ROW_MASK + 1);

  constructor(
    private readonly communication: Communication,
    private readonly communicators: readonly Communicator[],
    private readonly times: InstanceTimes,
    private readonly joins: Joins,
  ) {
    const { pattern, firstFinish, last, lastSender } = times;
    this.members = new Members(communicators);
    this.isBySenders = pattern.map((own, instance) => {
      const isPartial = own === REDUCE || (own === NXN && firstFinish[instance] <= last.time[instance]);
      return Number(isPartial && lastSender.call[instance] >= 0);
    });
    joins.add(pattern.length);
  }

  /** Adds a location's arrivals. That must be done for all locations before `addTo` is. */
  count(location: number): void {
    const { calls, collectives } = this.communication;
    const { joins, isBySenders, times } = this;
    for (let block = collectives.first[location]; block < collectives.end[location]; block += ROW_MASK + 1) {
      const [call, sent] = [collectives.call.page(block), collectives.sent.page(block)];
      const [instances, operation] = [collectives.instance.page(block), collectives.operation.page(block)];
      const enters = calls.enter.gather(call, call.length, this.enters);
      for (let at = 0; at < call.length; at++) {
        const instance = instances[at];
        if (instance < 0 || (isBySenders[instance] === 1 && !(sent[at] > 0))) continue;
        joins.count(instance, call[at], enters[at]);
        joins.lastCalls[instance] = (isBySenders[instance] === 1 ? times.lastSender : times.last).call[instance];
        if (PATTERN_OF_OPERATION[operation[at]] === SCAN && !this.scans.has(instance)) this.countScan(instance);
      }
    }
  }

  addTo(entries: Entries, location: number): void {
    const { collectives, rankOf } = this.communication;
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const instance = collectives.instance.get(row);
      const call = collectives.completeCall.get(row);
      const communicator = this.communicators[collectives.communicator.get(row)];
      if (call < 0 || !communicator) continue;
      const family = PATTERN_OF_OPERATION[collectives.operation.get(row)];
      if (instance < 0) entries.add(call, communicatorSize(communicator) > 1 ? Dependence.Unknown : Dependence.None);
      else if (family === BROADCAST) this.addBroadcast(entries, row, instance, rankOf[location]);
      else if (family === SCAN) this.addScan(entries, row, instance, rankOf[location]);
      else {
        const mayWait = family !== REDUCE || collectives.root.get(row) === rankOf[location];
        this.addJoin(entries, row, instance, mayWait, communicator);
      }
    }
  }

  /** What a member's waiting is called. A file call or a fence is recorded as a barrier. */
  private patternOf(row: number, instance: number): number {
    const { calls, collectives } = this.communication;
    const pattern = this.times.pattern[instance];
    const call = collectives.call.get(row);
    if (pattern === NO_PATTERN) return pattern;
    if (call !== collectives.completeCall.get(row)) return Pattern["wait-at-nonblocking-collective"];
    if (pattern !== BARRIER && pattern <= SCAN) return pattern;
    const kind = calls.kind.get(call);
    if (kind === CallKind.File) return Pattern["wait-at-file-collective"];
    return kind === CallKind.OneSided ? Pattern["wait-at-fence"] : pattern;
  }

  /** A member waits no longer than it is in the collective. */
  private addWait(entries: Entries, row: number, kind: number, on: number, pattern: number, time: number): void {
    const { completeCall, finish } = this.communication.collectives;
    entries.add(completeCall.get(row), kind, on, pattern, Math.min(time, finish.get(row)));
  }

  private addBroadcast(entries: Entries, row: number, instance: number, rank: number): void {
    const { collectives } = this.communication;
    const [root, time] = [this.times.lastSender.call[instance], this.times.lastSender.time[instance]];
    const isReceiver = root >= 0 && collectives.root.get(row) !== rank;
    if (isReceiver && collectives.received.get(row) > 0)
      this.addWait(entries, row, Dependence.Call, root, this.patternOf(row, instance), time);
    else if (isReceiver && time <= collectives.finish.get(row))
      this.addWait(entries, row, Dependence.Call | INFERRED, root, NO_PATTERN, time);
    else entries.add(collectives.completeCall.get(row), Dependence.None);
  }

  private addJoin(entries: Entries, row: number, instance: number, mayWait: boolean, group: Communicator): void {
    const { calls, collectives } = this.communication;
    const { times } = this;
    const [start, call] = [collectives.call.get(row), collectives.completeCall.get(row)];
    const operation = collectives.operation.get(row);
    const isBySenders = this.isBySenders[instance] === 1;
    const arrives = !isBySenders || collectives.sent.get(row) > 0;
    const receives = collectives.received.get(row) > 0;
    const pattern = this.patternOf(row, instance);
    const time = (isBySenders ? times.lastSender : times.last).time[instance];
    const isRequired =
      NEEDS_ALL[operation] === 1 &&
      (receives || operation === CollectiveOp.Barrier) &&
      !group.remoteRanks &&
      call === start &&
      calls.kind.get(call) === CallKind.Collective;
    if (arrives && !isRequired) entries.add(start, Dependence.Arrive, instance);
    if (isRequired) this.addWait(entries, row, arrives ? Dependence.Meet : Dependence.Join, instance, pattern, time);
    else if (!mayWait || (isBySenders && !receives)) entries.add(call, Dependence.None);
    else if (collectives.finish.get(row) >= time)
      this.addWait(entries, row, Dependence.Join | INFERRED, instance, pattern, time);
    else this.addEarlyLeaver(entries, row, instance, pattern);
  }

  /** It waited at most for those that came before it left. If it needed the others too, the clocks are off. */
  private addEarlyLeaver(entries: Entries, row: number, instance: number, pattern: number): void {
    const { collectives } = this.communication;
    const finish = collectives.finish.get(row);
    const last = this.times.lastArrivalBy(instance, finish);
    const needsOthers = this.isBySenders[instance] === 1 || pattern === BARRIER;
    const [cause, time] = [collectives.call.get(last), collectives.begin.get(last)];
    this.addWait(entries, row, Dependence.Call | INFERRED, cause, needsOthers ? NO_PATTERN : pattern, time);
    if (needsOthers) this.addWait(entries, row, Dependence.Observed, this.joins.lastCalls[instance], pattern, finish);
  }

  private countScan(instance: number): void {
    const { calls, collectives, instances, rankOf } = this.communication;
    const { joins } = this;
    const members = instances.members.subarray(instances.first[instance], instances.first[instance + 1]);
    const communicator = collectives.communicator.get(members[0]);
    const place = (row: number): number => this.members.indexOf(communicator, rankOf[collectives.locationOf(row)]);
    const rows = members.toSorted((a, b) => place(a) - place(b));
    const isBlocking = rows.every((row) => collectives.call.get(row) === collectives.completeCall.get(row));
    const firstJoin = joins.add(rows.length);
    for (let index = 0, entered = Number.NEGATIVE_INFINITY; index < rows.length; index++) {
      entered = Math.max(entered, calls.enter.get(collectives.call.get(rows[index])));
      if (index > 0 && collectives.begin.get(rows[index]) <= collectives.begin.get(rows[index - 1]))
        rows[index] = rows[index - 1];
      joins.count(firstJoin + index, collectives.call.get(rows[index]), entered);
    }
    this.scans.set(instance, { firstJoin, isBlocking, latest: rows });
  }

  private addScan(entries: Entries, row: number, instance: number, rank: number): void {
    const { collectives } = this.communication;
    const call = collectives.completeCall.get(row);
    const index = this.members.indexOf(collectives.communicator.get(row), rank);
    const scan = this.scans.get(instance);
    if (scan && index > 0 && collectives.received.get(row) > 0) {
      const last = scan.latest[index - 1];
      const [pattern, time] = [this.patternOf(row, instance), collectives.begin.get(last)];
      const seen = time <= collectives.finish.get(row) ? Dependence.Call | INFERRED : Dependence.Observed;
      if (scan.isBlocking) this.addWait(entries, row, Dependence.Join, scan.firstJoin + index - 1, pattern, time);
      else this.addWait(entries, row, seen, collectives.call.get(last), pattern, time);
    }
    if (scan?.isBlocking && index >= 0) entries.add(call, Dependence.Arrive, scan.firstJoin + index);
    else entries.add(call, Dependence.None);
  }
}
