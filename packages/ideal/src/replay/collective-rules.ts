import { CallKind, CollectiveOp, type Communication, type Communicator, communicatorSize } from "@rankscope/core";
import { collectiveOf } from "../network/collectives.js";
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

/** Who waits for whom in a collective: only what MPI requires. Instance i has the join i. */
export class CollectiveRules {
  /** By join. Each blocking scan adds one for every member, which passes the latest arrival up the ranks. */
  readonly sizes: Int32Array;
  private readonly latest: Float64Array;
  private readonly rootCall: Int32Array;
  private readonly firstScanJoin: Int32Array;
  private readonly members: Members;
  /** The members of an instance, in the order of their arrival; sorted when they are first needed. */
  private arrivals?: { readonly calls: Int32Array; readonly isSorted: Uint8Array };

  constructor(
    private readonly communication: Communication,
    private readonly communicators: readonly Communicator[],
  ) {
    const { calls, collectives, instances, rankOf } = communication;
    this.members = new Members(communicators);
    this.latest = new Float64Array(instances.length).fill(Number.NEGATIVE_INFINITY);
    this.rootCall = new Int32Array(instances.length).fill(-1);
    this.firstScanJoin = new Int32Array(instances.length);
    let joins = instances.length;
    for (const [location, rank] of rankOf.entries()) {
      for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
        const instance = collectives.instance.get(row);
        if (instance < 0) continue;
        const call = collectives.call.get(row);
        this.latest[instance] = Math.max(this.latest[instance], calls.enter.get(call));
        if (collectives.root.get(row) === rank) this.rootCall[instance] = call;
        const operation = collectives.operation.get(row);
        if (operation !== CollectiveOp.Scan && operation !== CollectiveOp.Exscan) continue;
        if (collectives.completeCall.get(row) !== call) this.firstScanJoin[instance] = -1;
        if (this.firstScanJoin[instance] !== 0) continue;
        this.firstScanJoin[instance] = joins;
        joins += instances.first[instance + 1] - instances.first[instance];
      }
    }
    this.sizes = new Int32Array(joins).fill(1);
    for (let instance = 0; instance < instances.length; instance++) {
      this.sizes[instance] = instances.first[instance + 1] - instances.first[instance];
    }
  }

  addTo(entries: CallOrder, location: number): void {
    const { collectives, rankOf } = this.communication;
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const completeCall = collectives.completeCall.get(row);
      const instance = collectives.instance.get(row);
      if (instance >= 0) entries.add(collectives.call.get(row), Dependence.Arrive, instance);
      if (completeCall < 0) continue;
      const communicator = this.communicators[collectives.communicator.get(row)];
      if (instance >= 0) this.addWait(entries, row, rankOf[location], communicator);
      else if (communicator) {
        entries.add(completeCall, communicatorSize(communicator) > 1 ? Dependence.Unknown : Dependence.None, 0);
      }
    }
  }

  private addWait(entries: CallOrder, row: number, rank: number, communicator: Communicator): void {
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
    } else {
      const isRequired =
        !communicator.remoteRanks &&
        !IRREGULAR.has(operation) &&
        calls.kind.get(call) === CallKind.Collective &&
        (receives || operation === CollectiveOp.Barrier);
      if (isRequired) entries.add(call, Dependence.Join, instance);
      else if (leave >= this.latest[instance]) entries.add(call, Dependence.Join | INFERRED, instance);
      else entries.add(call, Dependence.Call | INFERRED, this.lastArrivalBy(instance, leave));
    }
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
    let low = 0;
    for (let high = arrivals.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (calls.enter.get(arrivals[middle]) <= time) low = middle;
      else high = middle;
    }
    return arrivals[low];
  }
}
