import { type Communication, type Communicator, RowWriter } from "@rankscope/core";
import type { Rows } from "@rankscope/core/internal";
import type { Band } from "../jobs/by-rank.js";
import { CollectiveRules } from "./collectives.js";
import { DeviceRules } from "./devices.js";
import { Entries } from "./entries.js";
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

/** Every rule. The joins come out the same on each thread, unless streams add theirs rank by rank. */
export class Rules {
  readonly joins = new Joins();
  readonly instances: InstanceTimes;
  readonly firstMeeting: number;
  private readonly entries = new Entries();
  private readonly writer: RowWriter<typeof DEPENDENCE_ROWS>;
  private readonly collectives: CollectiveRules;
  private readonly meetings: Meetings;
  private readonly locks: Locks;
  private readonly handovers: readonly Handovers[];
  private readonly devices: DeviceRules;

  constructor(private readonly setup: RuleSetup) {
    const { communication, firstLocation } = setup;
    const { joins } = this;
    this.writer = new RowWriter(DEPENDENCE_ROWS);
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
    this.devices = new DeviceRules(communication, firstLocation, joins, this.entries, setup.ticksPerSecond);
  }

  /** Each location's rows. Bands must come in order. */
  apply({ first, end }: Band): Rows[] {
    const { communication, firstLocation } = this.setup;
    const rows: Rows[] = [];
    for (let location = first; location < end; location++) {
      const rank = communication.rankOf[location];
      if (location === firstLocation[rank]) this.addRank(rank);
      this.entries.write(communication.calls.end[location], this.writer);
      rows.push(this.writer.take());
    }
    return rows;
  }

  /** A rank at a time, because one thread may complete what another started. */
  private addRank(rank: number): void {
    const { communication, firstLocation, hasProbes, isPollingProbe } = this.setup;
    const { entries, locks } = this;
    const [first, end] = [firstLocation[rank], firstLocation[rank + 1]];
    this.devices.addRank(rank);
    for (const handovers of this.handovers) handovers.addTo(entries, rank);
    this.meetings.addTo(entries, rank);
    for (let location = first; location < end; location++) {
      this.collectives.addTo(entries, location);
      for (const block of communication.receives.blocksOf(location)) addReceives(entries, communication, block);
      for (const block of communication.sends.blocksOf(location)) addSends(entries, communication, block);
      locks.addRequests(entries, location);
      if (hasProbes) addProbes(entries, communication, location);
      if (isPollingProbe) addFoundPolls(entries, communication, location, isPollingProbe);
    }
    entries.sort(communication.calls.first[first], communication.calls.end[end - 1]);
  }
}
