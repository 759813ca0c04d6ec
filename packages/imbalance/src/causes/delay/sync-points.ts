import type { Communication } from "@rankscope/core";
import { type InstanceTimes, PairTable } from "@rankscope/engine";
import { type Marks, START } from "./marks.js";
import type { Walk } from "./walk.js";

/** Communicators whose last collective is remembered; one on all ranks makes the older ones needless. */
const RECENT = 32;
const NEVER = 0x7fffffff;

enum Reach {
  None = 0,
  Members = 1,
  AllRanks = 2,
}

/** Knows where any two locations last synchronised, as they are moved through the run. */
export class SyncPoints {
  /** Set by `find` and `findMeeting`. */
  waiterMark = START;
  causeMark = START;
  /** The last collective of all ranks that any location has passed. */
  lastOfAll = -1;
  private readonly reach: Uint8Array;
  private readonly initRelease: number;
  /** For each pair, lower location first, and each of the two that may wait: the waiter's mark and the cause's. */
  private pairs = new PairTable(4);

  // By location.
  private readonly collective: Int32Array;
  private readonly teamSync: Int32Array;
  /** The next call at which it synchronises whoever waits. */
  private readonly stop: Int32Array;
  private readonly initMark: Int32Array;
  private readonly meetingMark: Int32Array;
  /** Its last collectives, newest first, each as communicator, instance and mark. */
  private readonly recent: number[][];

  constructor(
    private readonly communication: Communication,
    private readonly times: InstanceTimes,
    private readonly walk: Walk,
    private readonly marks: Marks,
  ) {
    const { calls, collectives, teamSyncs, instances, init, rankOf } = communication;
    this.reach = times.pattern.map((_, instance) => {
      const size = instances.first[instance + 1] - instances.first[instance];
      return size === 0 || !times.synchronises(instance)
        ? Reach.None
        : size === init.length
          ? Reach.AllRanks
          : Reach.Members;
    });
    const inits = init.filter((call) => call >= 0);
    this.initRelease = Math.max(
      inits.reduce((time, call) => Math.max(time, calls.enter.get(call)), Number.NEGATIVE_INFINITY),
      inits.reduce((time, call) => Math.min(time, calls.leave.get(call)), Number.POSITIVE_INFINITY),
    );
    this.collective = Int32Array.from(collectives.first);
    this.teamSync = Int32Array.from(teamSyncs.first);
    this.initMark = new Int32Array(rankOf.length);
    this.meetingMark = new Int32Array(rankOf.length);
    this.recent = Array.from(rankOf, () => []);
    this.stop = rankOf.map((_, location) => this.nextStop(location));
  }

  /** Moves a location to a call, and marks where it synchronises on the way. */
  moveTo(location: number, call: number): void {
    for (let stop = this.stop[location]; stop < call; stop = this.stop[location]) {
      this.walk.moveTo(location, stop);
      this.mark(location, stop);
      this.stop[location] = this.nextStop(location);
    }
    this.walk.moveTo(location, call);
  }

  findMeeting(location: number, other: number): void {
    this.waiterMark = this.meetingMark[location];
    this.causeMark = this.meetingMark[other];
  }

  /** The later of their last collective, or else MPI_Init, and the last wait of either for the other. */
  find(location: number, other: number): void {
    this.waiterMark = this.causeMark = START;
    const own = this.recent[location];
    const theirs = this.recent[other];
    for (let at = 0; at < own.length && this.waiterMark === START; at += 3) {
      for (let place = 0; place < theirs.length; place += 3)
        if (theirs[place + 1] === own[at + 1]) this.consider(location, own[at + 2], other, theirs[place + 2]);
    }
    if (this.waiterMark === START) this.consider(location, this.initMark[location], other, this.initMark[other]);
    const pair = this.pairs.find(Math.min(location, other), Math.max(location, other));
    if (pair < 0) return;
    const { sums } = this.pairs;
    const forth = location < other ? pair : pair + 2;
    const back = forth ^ 2;
    this.consider(location, sums[forth] | 0, other, sums[forth + 1] | 0);
    this.consider(location, sums[back + 1] | 0, other, sums[back] | 0);
  }

  /** A wait synchronises its two locations, which stand at its two calls. */
  markWait(location: number, other: number): void {
    const { marks, walk } = this;
    const { leave } = this.communication.calls;
    const at = this.pairs.at(Math.min(location, other), Math.max(location, other)) + (location < other ? 0 : 2);
    const { sums } = this.pairs;
    const longer = leave.get(walk.call[location]) - leave.get(walk.call[other]);
    sums[at] = marks.set(sums[at] | 0, location, longer);
    sums[at + 1] = marks.set(sums[at + 1] | 0, other, -longer);
  }

  /** For when all locations have synchronised since. */
  forgetWaits(): void {
    for (const mark of this.pairs.sums.subarray(0, 4 * this.pairs.length)) this.marks.release(mark | 0);
    this.pairs = new PairTable(4);
  }

  private consider(location: number, own: number, other: number, theirs: number): void {
    const { call } = this.marks;
    if (own === START || theirs === START || call[own] <= call[this.waiterMark]) return;
    if (call[own] >= this.walk.call[location] || call[theirs] >= this.walk.call[other]) return;
    this.waiterMark = own;
    this.causeMark = theirs;
  }

  private nextStop(location: number): number {
    const { calls, collectives, teamSyncs, init, rankOf } = this.communication;
    const ownInit = init[rankOf[location]];
    const isInitAhead = this.initMark[location] === START && ownInit >= 0 && calls.locationOf(ownInit) === location;
    let stop = isInitAhead ? ownInit : NEVER;
    if (this.teamSync[location] < teamSyncs.end[location])
      stop = Math.min(stop, teamSyncs.call.get(this.teamSync[location]));
    let row = this.collective[location];
    for (const end = collectives.end[location]; row < end; row++) {
      const call = collectives.call.get(row);
      const instance = collectives.instance.get(row);
      if (instance < 0 || this.reach[instance] === Reach.None || collectives.completeCall.get(row) !== call) continue;
      stop = Math.min(stop, call);
      break;
    }
    this.collective[location] = row;
    return stop;
  }

  private mark(location: number, call: number): void {
    const { calls, collectives, teamSyncs, init, rankOf } = this.communication;
    const { marks } = this;
    const row = this.collective[location];
    if (row < collectives.end[location] && collectives.call.get(row) === call) {
      this.collective[location]++;
      this.markCollective(location, row);
    } else if (call === init[rankOf[location]] && this.initMark[location] === START) {
      this.initMark[location] = marks.set(START, location, calls.leave.get(call) - this.initRelease);
    } else if (this.teamSync[location] < teamSyncs.end[location]) {
      this.teamSync[location]++;
      this.meetingMark[location] = marks.set(this.meetingMark[location], location, 0);
    }
  }

  private markCollective(location: number, row: number): void {
    const { collectives } = this.communication;
    const communicator = collectives.communicator.get(row);
    const instance = collectives.instance.get(row);
    const recent = this.recent[location];
    if (this.reach[instance] === Reach.AllRanks) {
      while (recent.length > 3) this.marks.release(recent.splice(-3)[2]);
      if (this.lastOfAll < 0 || this.times.last.time[instance] > this.times.last.time[this.lastOfAll])
        this.lastOfAll = instance;
    }
    let at = 0;
    while (at < recent.length && recent[at] !== communicator && this.reach[instance] !== Reach.AllRanks) at += 3;
    if (at === recent.length && at < 3 * RECENT) recent.push(0, 0, START);
    at = Math.min(at, recent.length - 3);
    const mark = this.marks.set(recent[at + 2], location, this.times.completion(row));
    while (at-- > 0) recent[at + 3] = recent[at];
    recent[0] = communicator;
    recent[1] = instance;
    recent[2] = mark;
  }
}
