import { type Communication, type Communicator, RowWriter } from "@rankscope/core";
import { BLOCK_ROWS, type Rows } from "@rankscope/core/internal";
import type { Band } from "../jobs/by-rank.js";
import { CollectiveRules } from "./collectives.js";
import { DeviceRules } from "./devices.js";
import { Entries, EntryWriter } from "./entries.js";
import { findEpochWaits } from "./exposure.js";
import type { Handovers } from "./handovers.js";
import { InstanceTimes } from "./instances.js";
import { Joins } from "./joins.js";
import { Locks } from "./locks.js";
import { Meetings } from "./meetings.js";
import { addFoundPolls, addProbes, addReceives, addSends } from "./messages.js";
import { DEPENDENCE_ROWS } from "./rows.js";
import { findLateTargets } from "./targets.js";

export interface RuleSetup {
  readonly communication: Communication;
  readonly communicators: readonly Communicator[];
  readonly firstLocation: Int32Array;
  readonly ticksPerSecond: number;
  readonly hasProbes: boolean;
  /** By call path, if the run has any MPI_Iprobe or MPI_Improbe. */
  readonly isPollingProbe?: Uint8Array;
  /** By call path, if the run has any post, start, complete or wait on a window. */
  readonly epochRoles?: Uint8Array;
}

/** The entries of so many calls stay in the processor's cache. */
const SLAB_CALLS = 1 << 14;

/** Every rule. The joins come out the same on each thread, unless streams add theirs rank by rank. */
export class Rules {
  readonly joins = new Joins();
  readonly instances: InstanceTimes;
  readonly firstMeeting: number;
  /** Within a call, rows come in this order. */
  private readonly entries = {
    meetings: new Entries(),
    collectives: new Entries(),
    receives: new Entries(),
    sends: new Entries(),
    probes: new Entries(),
  };
  private readonly writer = new RowWriter(DEPENDENCE_ROWS);
  private readonly sorter = new EntryWriter(Object.values(this.entries), this.writer);
  private readonly collectives: CollectiveRules;
  private readonly meetings: Meetings;
  private readonly locks: Locks;
  private readonly handovers: readonly Handovers[];
  private readonly devices: DeviceRules;

  constructor(private readonly setup: RuleSetup) {
    const { communication, firstLocation } = setup;
    const { joins } = this;
    this.instances = new InstanceTimes(communication);
    this.collectives = new CollectiveRules(
      communication,
      setup.communicators,
      this.instances,
      joins,
      setup.ticksPerSecond,
    );
    this.firstMeeting = joins.length;
    this.meetings = new Meetings(communication, firstLocation, joins);
    this.locks = new Locks(communication, joins);
    this.handovers = [
      findEpochWaits(communication, firstLocation, joins, setup.epochRoles),
      findLateTargets(communication, firstLocation, joins, setup.ticksPerSecond),
      this.locks.handovers,
    ];
    this.devices = new DeviceRules(communication, firstLocation, joins, this.entries.meetings, setup.ticksPerSecond);
  }

  /** Each location's rows. Bands must come in order. */
  apply({ first, end }: Band): Rows[] {
    const { communication, firstLocation } = this.setup;
    const rows: Rows[] = [];
    for (let location = first; location < end; location = firstLocation[communication.rankOf[location] + 1])
      rows.push(...this.rowsOf(communication.rankOf[location]));
    return rows;
  }

  private rowsOf(rank: number): Rows[] {
    const { communication, firstLocation } = this.setup;
    const { calls } = communication;
    const [first, end] = [firstLocation[rank], firstLocation[rank + 1]];
    this.addRare(rank);
    const { sorter, writer } = this;
    if (end - first > 1) {
      // One thread may complete what another started, at any time, so such a rank is one slab.
      for (let location = first; location < end; location++) this.feedOf(location)(Number.POSITIVE_INFINITY);
      sorter.sort(calls.first[first], calls.end[end - 1]);
      return calls.end.slice(first, end).map((endCall) => {
        sorter.write(endCall);
        return writer.take();
      });
    }
    const feed = this.feedOf(first);
    for (let call = calls.first[first], next = call; call < calls.end[first]; call = next) {
      // Each slab goes through all that is carried over, so it is no shorter than that.
      next = Math.min(calls.end[first], call + Math.max(SLAB_CALLS, sorter.waiting));
      feed(next);
      sorter.sort(call, next);
      sorter.write(next);
    }
    return [writer.take()];
  }

  /** The entries that come from no row of sends, receives or collectives. */
  private addRare(rank: number): void {
    const { communication, firstLocation, hasProbes, isPollingProbe } = this.setup;
    const { meetings, probes } = this.entries;
    this.devices.addRank(rank);
    for (const handovers of this.handovers) handovers.addTo(meetings, rank);
    this.meetings.addTo(meetings, rank);
    for (let location = firstLocation[rank]; location < firstLocation[rank + 1]; location++) {
      this.locks.addRequests(probes, location);
      if (hasProbes) addProbes(probes, communication, location);
      if (isPollingProbe) addFoundPolls(probes, communication, location, isPollingProbe);
    }
  }

  /** Adds the entries of at least those operations that a location has started before some call. */
  private feedOf(location: number): (endCall: number) => void {
    const { communication } = this.setup;
    const { collectives, receives, sends } = communication;
    const { entries } = this;
    let [collective, receive, send] = [collectives.first[location], receives.first[location], sends.first[location]];
    return (endCall) => {
      const isDue = (table: typeof collectives | typeof receives | typeof sends, block: number): boolean =>
        block < table.end[location] && table.call.get(block) < endCall;
      for (; isDue(collectives, collective); collective += BLOCK_ROWS)
        this.collectives.addTo(entries.collectives, location, collective);
      for (; isDue(receives, receive); receive += BLOCK_ROWS) addReceives(entries.receives, communication, receive);
      for (; isDue(sends, send); send += BLOCK_ROWS) addSends(entries.sends, communication, send);
    };
  }
}
