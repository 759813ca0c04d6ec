import {
  CallKind,
  CollectiveOp,
  type Communication,
  type Communicator,
  communicatorSize,
  firstWhere,
  grown,
  ROW_MASK,
} from "@rankscope/core";
import { collectiveOf, ROOTED } from "../network/collectives.js";
import type { CallOrder } from "./call-order.js";
import { Dependence, INFERRED } from "./dependence.js";
import { Members } from "./members.js";

/** Members of these may exchange nothing with each other, and so need not wait. */
const IRREGULAR = new Set<number>([
  CollectiveOp.Gatherv,
  CollectiveOp.Allgatherv,
  CollectiveOp.Alltoallv,
  CollectiveOp.Alltoallw,
  CollectiveOp.ReduceScatter,
  CollectiveOp.CreateHandle,
]);

/** The operations in which every member that receives anything needs every other. */
const IS_ALL_TO_ALL = Uint8Array.from({ length: 256 }, (_, operation) =>
  Number(!IRREGULAR.has(operation) && !ROOTED.includes(collectiveOf(operation))),
);

/** Who waits for whom in a collective: only what MPI requires. Instance i has the join i. */
export class CollectiveRules {
  /** By join. Each blocking scan adds one for every member, which passes the latest arrival up the ranks. */
  readonly sizes: Int32Array;
  readonly latest: Float64Array;
  private readonly rootCall: Int32Array;
  private readonly firstScanJoin: Int32Array;
  private readonly members: Members;
  private readonly enters = new Float64Array(ROW_MASK + 1);
  /** The members of an instance, in the order of their arrival; sorted when they are first needed. */
  private arrivals?: { readonly calls: Int32Array; readonly isSorted: Uint8Array };

  constructor(
    private readonly communication: Communication,
    private readonly communicators: readonly Communicator[],
  ) {
    const { instances, rankOf } = communication;
    this.members = new Members(communicators);
    this.latest = new Float64Array(instances.length).fill(Number.NEGATIVE_INFINITY);
    this.rootCall = new Int32Array(instances.length).fill(-1);
    this.firstScanJoin = new Int32Array(instances.length);
    for (const location of rankOf.keys()) this.survey(location);

    const sizeOf = (instance: number): number => instances.first[instance + 1] - instances.first[instance];
    let joins = instances.length;
    for (let instance = 0; instance < instances.length; instance++) {
      if (this.firstScanJoin[instance] <= 0) continue;
      this.firstScanJoin[instance] = joins;
      joins += sizeOf(instance);
    }
    this.sizes = new Int32Array(joins).fill(1);
    this.latest = grown(this.latest, joins).subarray(0, joins);
    for (let instance = 0; instance < instances.length; instance++) {
      this.sizes[instance] = sizeOf(instance);
      if (this.firstScanJoin[instance] > 0) this.timeScan(instance);
    }
  }

  addTo(entries: CallOrder, location: number): void {
    const { calls, collectives, rankOf } = this.communication;
    for (let block = collectives.first[location]; block < collectives.end[location]; block += ROW_MASK + 1) {
      const [call, completeCall] = [collectives.call.page(block), collectives.completeCall.page(block)];
      const [instance, operation] = [collectives.instance.page(block), collectives.operation.page(block)];
      const [number, received] = [collectives.communicator.page(block), collectives.received.page(block)];
      for (let at = 0; at < call.length; at++) {
        const communicator = this.communicators[number[at]];
        if (instance[at] < 0) {
          if (completeCall[at] < 0 || !communicator) continue;
          entries.add(completeCall[at], communicatorSize(communicator) > 1 ? Dependence.Unknown : Dependence.None, 0);
          continue;
        }
        const needsAll =
          IS_ALL_TO_ALL[operation[at]] === 1 &&
          (received[at] > 0 || operation[at] === CollectiveOp.Barrier) &&
          !communicator.remoteRanks &&
          completeCall[at] === call[at] &&
          calls.kind.get(call[at]) === CallKind.Collective;
        entries.add(call[at], needsAll ? Dependence.Meet : Dependence.Arrive, instance[at]);
        if (!needsAll && completeCall[at] >= 0) this.addWait(entries, block + at, rankOf[location]);
      }
    }
  }

  /** Notes each instance's last arrival and its root's call. A scan is marked with 1, or with -1 if it does not block. */
  private survey(location: number): void {
    const { calls, collectives, rankOf } = this.communication;
    const { latest, firstScanJoin } = this;
    for (let block = collectives.first[location]; block < collectives.end[location]; block += ROW_MASK + 1) {
      const [call, root] = [collectives.call.page(block), collectives.root.page(block)];
      const [instances, operation] = [collectives.instance.page(block), collectives.operation.page(block)];
      const enters = calls.enter.gather(call, call.length, this.enters);
      for (let at = 0; at < call.length; at++) {
        const instance = instances[at];
        if (instance < 0) continue;
        latest[instance] = Math.max(latest[instance], enters[at]);
        if (root[at] === rankOf[location]) this.rootCall[instance] = call[at];
        if (operation[at] !== CollectiveOp.Scan && operation[at] !== CollectiveOp.Exscan) continue;
        if (collectives.completeCall.get(block + at) !== call[at]) firstScanJoin[instance] = -1;
        else firstScanJoin[instance] ||= 1;
      }
    }
  }

  /** A member's join is complete once it and all below it have come. */
  private timeScan(instance: number): void {
    const { calls, collectives, instances, rankOf } = this.communication;
    const first = this.firstScanJoin[instance];
    const times = this.latest.subarray(first, first + this.sizes[instance]);
    for (const row of instances.members.subarray(instances.first[instance], instances.first[instance + 1])) {
      const index = this.members.indexOf(collectives.communicator.get(row), rankOf[collectives.locationOf(row)]);
      times[index] = calls.enter.get(collectives.call.get(row));
    }
    for (let index = 1; index < times.length; index++) times[index] = Math.max(times[index], times[index - 1]);
  }

  private addWait(entries: CallOrder, row: number, rank: number): void {
    const { calls, collectives } = this.communication;
    const call = collectives.completeCall.get(row);
    const instance = collectives.instance.get(row);
    const operation = collectives.operation.get(row);
    const collective = collectiveOf(operation);
    const leave = calls.leave.get(call);
    const receives = collectives.received.get(row) > 0;

    if (collective === "bcast" || collective === "scatter") {
      const root = this.rootCall[instance];
      const waits = root >= 0 && collectives.root.get(row) !== rank && (receives || calls.enter.get(root) <= leave);
      entries.add(call, waits ? Dependence.Call | (receives ? 0 : INFERRED) : Dependence.None, root);
    } else if ((collective === "reduce" || collective === "gather") && collectives.root.get(row) !== rank) {
      entries.add(call, Dependence.None, 0);
    } else if (collective === "scan") {
      this.addScan(entries, row, rank);
    } else if (leave >= this.latest[instance]) entries.add(call, Dependence.Join | INFERRED, instance);
    else entries.add(call, Dependence.Call | INFERRED, this.lastArrivalBy(instance, leave));
  }

  private addScan(entries: CallOrder, row: number, rank: number): void {
    const { calls, collectives } = this.communication;
    const call = collectives.completeCall.get(row);
    const instance = collectives.instance.get(row);
    const index = this.members.indexOf(collectives.communicator.get(row), rank);
    const first = this.firstScanJoin[instance];
    if (first < 0 || index < 0) {
      entries.add(call, Dependence.Call | INFERRED, this.lastArrivalBy(instance, calls.leave.get(call)));
      return;
    }
    if (index > 0 && collectives.received.get(row) > 0) entries.add(call, Dependence.Join, first + index - 1);
    entries.add(call, Dependence.Arrive, first + index);
  }

  /** For a member that left before all had come: the last of those that it can have waited for. */
  private lastArrivalBy(instance: number, time: number): number {
    const { calls, collectives, instances } = this.communication;
    this.arrivals ??= { calls: new Int32Array(instances.members.length), isSorted: new Uint8Array(instances.length) };
    const [first, end] = [instances.first[instance], instances.first[instance + 1]];
    const arrivals = this.arrivals.calls.subarray(first, end);
    if (this.arrivals.isSorted[instance] === 0) {
      arrivals.set(instances.members.subarray(first, end).map((row) => collectives.call.get(row)));
      arrivals.sort((a, b) => calls.enter.get(a) - calls.enter.get(b));
      this.arrivals.isSorted[instance] = 1;
    }
    return arrivals[firstWhere(1, arrivals.length, (at) => calls.enter.get(arrivals[at]) > time) - 1];
  }
}
