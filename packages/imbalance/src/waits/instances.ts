import {
  CallKind,
  CollectiveOp,
  type Communication,
  type Communicator,
  firstWhere,
  ROW_MASK,
  type RowTable,
} from "@rankscope/core";
import { Pattern } from "../patterns.js";

export const NO_PATTERN = 255;
const PATTERN_OF_OPERATION = new Uint8Array(256).fill(NO_PATTERN);
for (const [pattern, operations] of [
  ["wait-at-barrier", ["Barrier"]],
  ["wait-at-nxn", ["Allreduce", "Allgather", "Allgatherv", "Alltoall", "ReduceScatter", "ReduceScatterBlock"]],
  ["late-broadcast", ["Bcast", "Scatter", "Scatterv"]],
  ["early-reduce", ["Reduce", "Gather", "Gatherv"]],
  ["early-scan", ["Scan", "Exscan"]],
  ["wait-at-alltoallv", ["Alltoallv", "Alltoallw"]],
  ["wait-at-communicator-creation", ["CreateHandle"]],
] as const) {
  for (const operation of operations) PATTERN_OF_OPERATION[CollectiveOp[operation]] = Pattern[pattern];
}
const {
  "wait-at-barrier": BARRIER,
  "wait-at-nxn": NXN,
  "late-broadcast": BROADCAST,
  "early-reduce": REDUCE,
  "early-scan": SCAN,
} = Pattern;

/** The latest arrival among some of each instance's members. */
class Arrivals {
  readonly time: Float64Array;
  readonly call: Int32Array;

  constructor(instances: number) {
    this.time = new Float64Array(instances).fill(Number.NEGATIVE_INFINITY);
    this.call = new Int32Array(instances).fill(-1);
  }

  /** Ties go to the first that is noted, which is the lowest rank. */
  note(instance: number, time: number, call: number): void {
    if (time <= this.time[instance]) return;
    this.time[instance] = time;
    this.call[instance] = call;
  }
}

/** Whom each member of a collective waits for. The rules are in docs/waiting.md. */
export class InstanceTimes {
  /** By instance: its operation's pattern, which a file call, a fence or a non-blocking call later overrides. */
  readonly pattern: Uint8Array;
  readonly firstFinish: Float64Array;
  readonly last: Arrivals;
  /** Set by `resolve`. */
  time = 0;
  cause = -1;
  /** Among the members that send; for a broadcast that is the root. */
  private readonly lastSender: Arrivals;
  /** For the rows of scans: the row that they wait for, plus one. */
  private scanCauses?: RowTable<{ row: "int32" }>;
  private byArrival?: { members: Int32Array; isSorted: Uint8Array };

  constructor(
    private readonly communication: Communication,
    communicators: readonly Communicator[],
  ) {
    const { collectives, instances, rankOf } = communication;
    this.pattern = new Uint8Array(instances.length).fill(NO_PATTERN);
    this.firstFinish = new Float64Array(instances.length).fill(Number.POSITIVE_INFINITY);
    this.last = new Arrivals(instances.length);
    this.lastSender = new Arrivals(instances.length);
    for (const [location, rank] of rankOf.entries()) {
      for (let first = collectives.first[location]; first < collectives.end[location]; first += ROW_MASK + 1)
        this.noteBlock(first, rank);
    }
    for (let instance = 0; instance < instances.length; instance++) {
      if (this.pattern[instance] === SCAN) this.resolveScan(instance, communicators);
    }
  }

  /** Whether no member can leave the instance before all have entered it. */
  synchronises(instance: number): boolean {
    const pattern = this.pattern[instance];
    if (pattern === NXN) return true;
    if (pattern !== BARRIER && (pattern <= SCAN || pattern === NO_PATTERN)) return false;
    if (this.firstFinish[instance] >= this.last.time[instance]) return true;
    // A file call or a fence is recorded as a barrier, but the library may let a member go early.
    const kind = this.communication.calls.kind.get(this.last.call[instance]);
    return pattern === BARRIER && kind !== CallKind.File && kind !== CallKind.OneSided;
  }

  /** The time that a member of a barrier or an N×N collective spends in it after the first has left. */
  completion(row: number): number {
    const { collectives } = this.communication;
    const instance = collectives.instance.get(row);
    const finish = collectives.finish.get(row);
    return finish - Math.max(Math.min(this.last.time[instance], finish), this.firstFinish[instance]);
  }

  /** Sets `time` and `cause` to the arrival that a row waits for, and returns its pattern or NO_PATTERN. */
  resolve(row: number, instance: number, rank: number): number {
    const { collectives, calls } = this.communication;
    let pattern = this.pattern[instance];
    let arrivals = this.last;
    if (pattern === NXN && this.firstFinish[instance] <= arrivals.time[instance]) arrivals = this.lastSender;
    else if (pattern === BROADCAST || pattern === REDUCE) arrivals = this.lastSender;
    this.time = arrivals.time[instance];
    this.cause = arrivals.call[instance];
    if (pattern === REDUCE) return collectives.root.get(row) === rank ? pattern : NO_PATTERN;
    if (arrivals !== this.last) return collectives.received.get(row) > 0 ? pattern : NO_PATTERN;
    if (pattern === SCAN) return this.waitFor((this.scanCauses?.row.get(row) ?? 0) - 1) ? pattern : NO_PATTERN;
    if (pattern === NXN || pattern === NO_PATTERN) return pattern;

    const kind = calls.kind.get(collectives.call.get(row));
    if (kind === CallKind.File) pattern = Pattern["wait-at-file-collective"];
    else if (kind === CallKind.OneSided) pattern = Pattern["wait-at-fence"];
    // These need not synchronise, so a member that left early waited at most for those that came before that.
    const finish = collectives.finish.get(row);
    if (pattern !== BARRIER && finish < this.time) this.waitFor(this.lastArrivalBy(instance, finish));
    return pattern;
  }

  private waitFor(row: number): boolean {
    if (row < 0) return false;
    this.time = this.communication.collectives.begin.get(row);
    this.cause = this.communication.collectives.call.get(row);
    return true;
  }

  private noteBlock(first: number, rank: number): void {
    const { collectives } = this.communication;
    const [instances, operation, begin] = [
      collectives.instance.page(first),
      collectives.operation.page(first),
      collectives.begin.page(first),
    ];
    const [finish, call, root] = [
      collectives.finish.page(first),
      collectives.call.page(first),
      collectives.root.page(first),
    ];
    const [sent, received] = [collectives.sent.page(first), collectives.received.page(first)];
    for (let at = 0; at < instances.length; at++) {
      const instance = instances[at];
      if (instance < 0) continue;
      const pattern = PATTERN_OF_OPERATION[operation[at]];
      // An instance that moves no bytes keeps NO_PATTERN, unless moving bytes is not its job.
      if (sent[at] > 0 || received[at] > 0 || pattern === BARRIER || pattern > SCAN) this.pattern[instance] = pattern;
      if (finish[at] < this.firstFinish[instance]) this.firstFinish[instance] = finish[at];
      this.last.note(instance, begin[at], call[at]);
      if (pattern === BROADCAST ? root[at] === rank : sent[at] > 0) this.lastSender.note(instance, begin[at], call[at]);
    }
  }

  private resolveScan(instance: number, communicators: readonly Communicator[]): void {
    const { collectives, instances, rankOf } = this.communication;
    this.scanCauses ??= collectives.alongside({ row: "int32" });
    const rows = instances.members.subarray(instances.first[instance], instances.first[instance + 1]);
    const rowOfRank = new Map(Array.from(rows, (row) => [rankOf[collectives.locationOf(row)], row]));
    let latest = -1;
    for (const rank of communicators[collectives.communicator.get(rows[0])].ranks) {
      const row = rowOfRank.get(rank);
      if (row === undefined) continue;
      if (collectives.sent.get(row) > 0 && (latest < 0 || collectives.begin.get(row) > collectives.begin.get(latest)))
        latest = row;
      this.scanCauses.row.set(row, latest + 1);
    }
  }

  private lastArrivalBy(instance: number, time: number): number {
    const { collectives, instances } = this.communication;
    this.byArrival ??= { members: instances.members.slice(), isSorted: new Uint8Array(instances.length) };
    const rows = this.byArrival.members.subarray(instances.first[instance], instances.first[instance + 1]);
    if (this.byArrival.isSorted[instance] === 0)
      rows.sort((a, b) => collectives.begin.get(a) - collectives.begin.get(b));
    this.byArrival.isSorted[instance] = 1;
    return rows[Math.max(0, firstWhere(0, rows.length, (at) => collectives.begin.get(rows[at]) > time) - 1)];
  }
}
