import { CallKind, CollectiveOp, type Communication, type Communicator } from "@rankscope/core";
import { communicatorSize, ROW_MASK } from "@rankscope/core/internal";
import { type InstanceTimes, PATTERN_OF_OPERATION } from "../matching/instances.js";
import { Chain } from "./chain.js";
import type { Entries } from "./entries.js";
import type { Joins } from "./joins.js";
import { LateMembers } from "./late-members.js";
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
  private readonly lateMembers: LateMembers;
  /** By instance: 1 if only the members that send arrive, and only those that receive wait. */
  private readonly isBySenders: Uint8Array;
  /** By instance: the members of a scan by rank, or by arrival those of a collective that some left early. */
  private readonly chains = new Map<number, Chain>();

  constructor(
    private readonly communication: Communication,
    private readonly communicators: readonly Communicator[],
    private readonly times: InstanceTimes,
    private readonly joins: Joins,
    ticksPerSecond: number,
  ) {
    const { pattern, firstFinish, last, lastSender } = times;
    this.members = new Members(communicators);
    this.lateMembers = new LateMembers(communication, times, ticksPerSecond);
    this.isBySenders = pattern.map((own, instance) => {
      const isPartial = own === REDUCE || (own === NXN && firstFinish[instance] <= last.time[instance]);
      return Number(isPartial && lastSender.call[instance] >= 0);
    });
    joins.add(pattern.length);
    for (let instance = 0; instance < pattern.length; instance++) {
      const arrivals = this.isBySenders[instance] === 1 ? lastSender : last;
      joins.sizes[instance] = arrivals.count[instance];
      joins.times[instance] = arrivals.enter[instance];
      joins.lastCalls[instance] = arrivals.call[instance];
    }
    for (let instance = 0; instance < pattern.length; instance++) this.chainIfNeeded(instance);
  }

  addTo(entries: Entries, location: number, block: number): void {
    const { collectives, rankOf } = this.communication;
    for (let row = block, end = Math.min(collectives.end[location], block + ROW_MASK + 1); row < end; row++) {
      const instance = collectives.instance.get(row);
      const call = collectives.completeCall.get(row);
      const communicator = this.communicators[collectives.communicator.get(row)];
      if (call < 0 || !communicator) continue;
      const family = PATTERN_OF_OPERATION[collectives.operation.get(row)];
      if (instance < 0) entries.add(call, communicatorSize(communicator) > 1 ? Dependence.Unknown : Dependence.None);
      else if (family === BROADCAST) this.addBroadcast(entries, row, instance, rankOf[location]);
      else if (family === SCAN) this.addScan(entries, row, instance);
      else {
        const mayWait = family !== REDUCE || collectives.root.get(row) === rankOf[location];
        this.addJoin(entries, row, instance, mayWait, communicator);
        if (!mayWait) this.lateMembers.addTo(entries, row, instance, Number.NEGATIVE_INFINITY);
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
    const root = this.times.lastSender.call[instance];
    const time = this.times.lastSender.time[instance];
    const isReceiver = root >= 0 && collectives.root.get(row) !== rank;
    if (isReceiver && collectives.received.get(row) > 0)
      this.addWait(entries, row, Dependence.Call, root, this.patternOf(row, instance), time);
    else if (isReceiver && time <= collectives.finish.get(row))
      this.addWait(entries, row, Dependence.Call | INFERRED, root, NO_PATTERN, time);
    else entries.add(collectives.completeCall.get(row), Dependence.None);
    this.lateMembers.addTo(entries, row, instance, time);
  }

  private addJoin(entries: Entries, row: number, instance: number, mayWait: boolean, group: Communicator): void {
    const { calls, collectives } = this.communication;
    const { times } = this;
    const start = collectives.call.get(row);
    const call = collectives.completeCall.get(row);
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
    const chain = times.firstFinish[instance] < time ? this.chains.get(instance) : undefined;
    if (arrives && !isRequired) entries.add(start, Dependence.Arrive, instance);
    if (chain) this.addAmongEarlyLeavers(entries, row, chain, isRequired ? NO_PATTERN : pattern);
    if (isRequired) this.addWait(entries, row, arrives ? Dependence.Meet : Dependence.Join, instance, pattern, time);
    else if (chain || !mayWait || (isBySenders && !receives)) entries.add(call, Dependence.None);
    else if (collectives.finish.get(row) >= time)
      this.addWait(entries, row, Dependence.Join | INFERRED, instance, pattern, time);
    // It needed the last sender and seems to have left before that came, so the clocks are off.
    else this.addWait(entries, row, Dependence.Observed, this.joins.lastCalls[instance], pattern, time);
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

  private addScan(entries: Entries, row: number, instance: number): void {
    const { collectives } = this.communication;
    const chain = this.chains.get(instance) as Chain;
    const index = chain.indexOf(row);
    if (collectives.received.get(row) > 0)
      this.addLink(entries, row, chain, index - 1, 0, this.patternOf(row, instance));
    chain.arrive(entries, index);
    entries.add(collectives.completeCall.get(row), Dependence.None);
    this.lateMembers.addTo(entries, row, instance, collectives.begin.get(chain.latest[index]));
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

  private chainIfNeeded(instance: number): void {
    const { collectives, instances, rankOf } = this.communication;
    if (instances.first[instance] === instances.first[instance + 1]) return;
    const row = instances.members[instances.first[instance]];
    const family = PATTERN_OF_OPERATION[collectives.operation.get(row)];
    const byRank = (member: number): number =>
      this.members.indexOf(collectives.communicator.get(row), rankOf[collectives.locationOf(member)]);
    const isLeftEarly =
      this.isBySenders[instance] === 0 && this.times.firstFinish[instance] < this.times.last.time[instance];
    if (family !== SCAN && (family === BROADCAST || family === REDUCE || !isLeftEarly)) return;
    const placeOf = family === SCAN ? byRank : (member: number) => collectives.begin.get(member);
    this.chains.set(instance, new Chain(this.communication, this.joins, instance, placeOf));
  }
}
