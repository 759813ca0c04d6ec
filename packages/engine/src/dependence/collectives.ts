// What the kernel in ../../assembly/dependence/collectives.ts needs to know of each collective, and its rules that have
// to look at all members.
import { CollectiveOp, type Communication, type Communicator } from "@rankscope/core";
import { communicatorSize } from "@rankscope/core/internal";
import type { Heap } from "../kernels/heap.js";
import { type InstanceTimes, PATTERN_OF_OPERATION } from "../matching/instances.js";
import { Chain } from "./chain.js";
import { Family, Group, InstanceFlag } from "./collective-kinds.js";
import { Entries } from "./entries.js";
import type { Joins } from "./joins.js";
import { LateMembers, SHORTEST_WAIT_SECONDS } from "./late-members.js";
import { Members } from "./members.js";
import { Dependence, INFERRED, NO_PATTERN, Pattern } from "./rows.js";

const { "wait-at-barrier": BARRIER, "wait-at-nxn": NXN, "late-broadcast": BROADCAST, "early-reduce": REDUCE } = Pattern;

const FAMILY_OF_PATTERN: Partial<Record<number, Family>> = {
  [BARRIER]: Family.Barrier,
  [BROADCAST]: Family.Broadcast,
  [REDUCE]: Family.Reduce,
  [Pattern["early-scan"]]: Family.Scan,
};
/** By operation. */
const FAMILIES = PATTERN_OF_OPERATION.map((pattern) => FAMILY_OF_PATTERN[pattern] ?? Family.Other);
for (const name of ["Allreduce", "Allgather", "Alltoall", "ReduceScatterBlock"] as const)
  FAMILIES[CollectiveOp[name]] = Family.NeedsAll;

function groupOf(communicator: Communicator): Group {
  if (communicatorSize(communicator) < 2) return Group.Alone;
  return communicator.remoteRanks ? Group.Inter : Group.Several;
}

/** Instance i has the join i. */
export class CollectiveRules {
  /** For the kernel. */
  readonly inputs: object;
  private readonly members: Members;
  private readonly lateMembers: LateMembers;
  /** By instance: the members of a scan by rank, or by arrival those of a collective that some left early. */
  private readonly chains = new Map<number, Chain>();

  constructor(
    private readonly communication: Communication,
    communicators: readonly Communicator[],
    times: InstanceTimes,
    private readonly joins: Joins,
    ticksPerSecond: number,
  ) {
    const { pattern, operation, firstFinish, last, lastSender } = times;
    this.members = new Members(communicators);
    this.lateMembers = new LateMembers(communication, times, ticksPerSecond);
    const instanceTraits = new Int32Array(pattern);
    const [awaitedCall, awaitedTime] = [new Int32Array(pattern.length), new Float64Array(pattern.length)];
    joins.add(pattern.length);
    for (let instance = 0; instance < pattern.length; instance++) {
      const family = FAMILIES[operation[instance]];
      const isPartial =
        pattern[instance] === REDUCE || (pattern[instance] === NXN && firstFinish[instance] <= last.time[instance]);
      const isBySenders = isPartial && lastSender.call[instance] >= 0;
      const arrivals = isBySenders ? lastSender : last;
      joins.sizes[instance] = arrivals.count[instance];
      joins.times[instance] = arrivals.enter[instance];
      joins.lastCalls[instance] = arrivals.call[instance];
      const awaited = family === Family.Broadcast ? lastSender : arrivals;
      awaitedCall[instance] = awaited.call[instance];
      awaitedTime[instance] = awaited.time[instance];
      const isLeftEarly = family < Family.Broadcast && !isBySenders && firstFinish[instance] < last.time[instance];
      if (isBySenders) instanceTraits[instance] |= InstanceFlag.BySenders;
      if (!isLeftEarly && family !== Family.Scan) continue;
      instanceTraits[instance] |= InstanceFlag.Chained;
      this.chain(instance, family === Family.Scan);
    }
    this.inputs = {
      instanceTraits,
      awaitedCall,
      awaitedTime,
      families: FAMILIES,
      groups: Uint8Array.from(communicators, groupOf),
      groupCount: communicators.length,
      shortestWait: SHORTEST_WAIT_SECONDS * ticksPerSecond,
    };
  }

  /** What the kernel asks in assembly/host.ts. */
  host(heap: () => Heap): WebAssembly.ModuleImports {
    const { instance } = this.communication.collectives;
    const entries = new Entries();
    const chainOf = (row: number): Chain => this.chains.get(instance.get(row)) as Chain;
    const counted = (rule: (row: number, value: number) => void) => (row: number, value: number) => {
      rule(row, value);
      return entries.length;
    };
    return {
      addScan: counted((row, pattern) => this.addScan(entries, row, chainOf(row), pattern)),
      addEarlyLeaver: counted((row, pattern) => this.addAmongEarlyLeavers(entries, row, chainOf(row), pattern)),
      addLateMember: counted((row, ready) => this.lateMembers.addTo(entries, row, instance.get(row), ready)),
      copyEntries: (into: number) => heap().bytes.set(entries.take(), into >>> 0),
    };
  }

  /** A member waits no longer than it is in the collective. */
  private addWait(entries: Entries, row: number, kind: number, on: number, pattern: number, time: number): void {
    const { completeCall, finish } = this.communication.collectives;
    entries.add(completeCall.get(row), kind, on, pattern, Math.min(time, finish.get(row)));
  }

  /** A member waited at most for those that came before it left. */
  private addAmongEarlyLeavers(entries: Entries, row: number, chain: Chain, pattern: number): void {
    const { call, finish } = this.communication.collectives;
    const index = chain.indexOf(row);
    const last = Math.max(index, chain.lastBy(finish.get(row)));
    // No member can leave a barrier early, so there the clocks are off.
    const isSkewed = pattern === BARRIER && last + 1 < chain.length;
    this.addLink(entries, row, chain, index - 1, INFERRED, NO_PATTERN);
    chain.arrive(entries, index);
    this.addLink(entries, row, chain, last, INFERRED, isSkewed ? NO_PATTERN : pattern);
    if (isSkewed)
      this.addWait(
        entries,
        row,
        Dependence.Observed,
        call.get(chain.latest[chain.length - 1]),
        pattern,
        finish.get(row),
      );
  }

  private addScan(entries: Entries, row: number, chain: Chain, pattern: number): void {
    const { collectives } = this.communication;
    const index = chain.indexOf(row);
    if (collectives.received.get(row) > 0) this.addLink(entries, row, chain, index - 1, 0, pattern);
    chain.arrive(entries, index);
    entries.add(collectives.completeCall.get(row), Dependence.None);
    this.lateMembers.addTo(entries, row, collectives.instance.get(row), collectives.begin.get(chain.latest[index]));
  }

  /** The member `row` waits for those of a chain up to `index`. */
  private addLink(entries: Entries, row: number, chain: Chain, index: number, flags: number, pattern: number): void {
    if (index < 0) return;
    const { begin, call, finish } = this.communication.collectives;
    const last = chain.latest[index];
    const time = begin.get(last);
    if (chain.isBlocking) this.addWait(entries, row, Dependence.Join | flags, chain.firstJoin + index, pattern, time);
    else {
      const kind = time <= finish.get(row) ? Dependence.Call | INFERRED : Dependence.Observed;
      this.addWait(entries, row, kind, call.get(last), pattern, time);
    }
  }

  private chain(instance: number, isScan: boolean): void {
    const { collectives, instances, rankOf } = this.communication;
    const communicator = collectives.communicator.get(instances.members[instances.first[instance]]);
    const placeOf = (member: number): number =>
      isScan
        ? this.members.indexOf(communicator, rankOf[collectives.locationOf(member)])
        : collectives.begin.get(member);
    this.chains.set(instance, new Chain(this.communication, this.joins, instance, placeOf));
  }
}
