import type { Communication, Communicator } from "@rankscope/core";
import type { Rows } from "@rankscope/core/internal";
import type { Band } from "../jobs/by-rank.js";
import { kernel } from "../kernel.generated.js";
import type { Heap } from "../kernels/heap.js";
import { runKernel } from "../kernels/table-kernel.js";
import type { InstanceTimes } from "../matching/instances.js";
import { CollectiveRules } from "./collectives.js";
import { DeviceRules } from "./devices.js";
import { Entries } from "./entries.js";
import { findEpochWaits } from "./exposure.js";
import type { Handovers } from "./handovers.js";
import { Joins } from "./joins.js";
import { Locks } from "./locks.js";
import { Meetings } from "./meetings.js";
import { addFoundPolls, addProbes } from "./probes.js";
import { DEPENDENCE_ROWS, Pattern } from "./rows.js";
import { findLateTargets } from "./targets.js";

export interface RuleSetup {
  readonly communication: Communication;
  readonly instances: InstanceTimes;
  readonly communicators: readonly Communicator[];
  readonly firstLocation: Int32Array;
  readonly ticksPerSecond: number;
  readonly hasProbes: boolean;
  /** By call path, if the run has any MPI_Iprobe or MPI_Improbe. */
  readonly isPollingProbe?: Uint8Array;
  /** By call path, if the run has any post, start, complete or wait on a window. */
  readonly epochRoles?: Uint8Array;
}

/** As in assembly/dependence/build.ts, which has the rules for messages and collectives. */
interface Kernel {
  buildDependences(firstLocation: number, endLocation: number): void;
}

/** Every rule. The joins come out the same on each thread, unless streams add theirs rank by rank. */
export class Rules {
  readonly joins = new Joins();
  readonly firstMeeting: number;
  private readonly entries = { meetings: new Entries(), probes: new Entries() };
  private readonly collectives: CollectiveRules;
  private readonly meetings: Meetings;
  private readonly locks: Locks;
  private readonly handovers: readonly Handovers[];
  private readonly devices: DeviceRules;

  constructor(private readonly setup: RuleSetup) {
    const { communication, firstLocation } = setup;
    const { joins } = this;
    this.collectives = new CollectiveRules(
      communication,
      setup.communicators,
      setup.instances,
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

  /** Bands must come in order. */
  apply({ first, end }: Band): Rows {
    const { communication } = this.setup;
    const { rankOf } = communication;
    for (let rank = rankOf[first]; rank <= rankOf[end - 1]; rank++) this.addRare(rank);
    const { meetings, probes } = this.entries;
    const inputs = {
      ...communication,
      ...Pattern,
      ...this.collectives.inputs,
      meetings: meetings.take(),
      probes: probes.take(),
    };
    const wiring = {
      inputs,
      layouts: { rows: DEPENDENCE_ROWS },
      host: (heap: () => Heap) => this.collectives.host(heap),
    };
    return runKernel(kernel, wiring, (exports: Kernel, outputs) => {
      exports.buildDependences(first, end);
      return outputs.take("rows");
    });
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
}
