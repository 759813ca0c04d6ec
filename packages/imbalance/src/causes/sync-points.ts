import { type Communication, firstSegment, firstWhere, type RowTable, type WaitStates } from "@rankscope/core";
import { Prefetcher } from "@rankscope/engine";
import { IS_THREAD, Pattern } from "../patterns.js";
import type { Waiting } from "../waits/keys.js";

/**
 * For each wait: the calls at which its two locations last synchronised (-1 if never), the ticks of those calls that
 * count for the interval, and the rows of the causing location's own waits since then.
 */
const SYNC_POINTS = {
  waiterFrom: "int32",
  causeFrom: "int32",
  waiterCompletion: "float64",
  causeCompletion: "float64",
  firstCauseWait: "int32",
  endCauseWait: "int32",
} as const;
export type SyncPoints = RowTable<typeof SYNC_POINTS>;

/** Communicators whose last collective is remembered; one on all ranks makes the older ones needless. */
const RECENT_COMMUNICATORS = 32;

const pairsRanks = (pattern: number): boolean => pattern !== Pattern["early-scan"] && IS_THREAD[pattern] === 0;

/** The rows of `waits` by causing location, then by waiting location, then in time. Collectives that synchronise are left out. */
function waitsByCause({ calls }: Communication, waits: WaitStates): { first: Int32Array; rows: Int32Array } {
  const locations = waits.first.length;
  const first = new Int32Array(locations + 2);
  const each = (visit: (row: number, cause: number) => void): void => {
    for (let location = 0; location < locations; location++) {
      for (let row = waits.first[location]; row < waits.end[location]; row++) {
        const pattern = waits.pattern.get(row);
        if (pattern !== Pattern["wait-at-nxn"] && pattern !== Pattern["wait-at-barrier"] && pairsRanks(pattern))
          visit(row, calls.locationOf(waits.cause.get(row)));
      }
    }
  };
  each((_, cause) => first[cause + 2]++);
  for (let location = 0; location < locations; location++) first[location + 2] += first[location + 1];
  const rows = new Int32Array(first[locations + 1]);
  each((row, cause) => {
    rows[first[cause + 1]++] = row;
  });
  return { first, rows };
}

class SyncFinder {
  readonly points: SyncPoints;
  private readonly caused: ReturnType<typeof waitsByCause>;
  /** By other location: the present one's last wait for it, and a place in `caused.rows` among its waits for the present one. */
  private readonly lastWaitFor: Int32Array;
  private readonly nextCaused: Int32Array;
  private readonly hints: Int32Array;
  private readonly initRelease: number;
  private readonly nearWaits: Prefetcher;
  private readonly nearCollectives: Prefetcher;
  /** Rows of `collectives`, newest first, one for each communicator. */
  private readonly recent = new Int32Array(RECENT_COMMUNICATORS);
  private recentCount = 0;
  private waiterFrom = -1;
  private causeFrom = -1;
  private waiterCompletion = 0;
  private causeCompletion = 0;

  constructor(
    private readonly communication: Communication,
    private readonly waiting: Waiting,
  ) {
    const { calls, collectives, init, rankOf } = communication;
    this.nearWaits = new Prefetcher([waiting.waits.call, waiting.waits.cause]);
    this.nearCollectives = new Prefetcher([collectives.instance, collectives.call, collectives.finish]);
    this.points = waiting.waits.alongside(SYNC_POINTS);
    this.caused = waitsByCause(communication, waiting.waits);
    this.lastWaitFor = new Int32Array(rankOf.length).fill(-1);
    this.nextCaused = new Int32Array(rankOf.length).fill(-1);
    this.hints = new Int32Array(rankOf.length).fill(-1);
    const inits = init.filter((call) => call >= 0);
    const lastEnter = inits.reduce((time, call) => Math.max(time, calls.enter.get(call)), Number.NEGATIVE_INFINITY);
    this.initRelease = Math.max(
      lastEnter,
      inits.reduce((time, call) => Math.min(time, calls.leave.get(call)), Number.POSITIVE_INFINITY),
    );
  }

  find(location: number): void {
    const { calls, collectives } = this.communication;
    const { waits } = this.waiting;
    const { points, caused, hints } = this;
    for (let at = caused.first[location + 1] - 1; at >= caused.first[location]; at--)
      this.nextCaused[waits.locationOf(caused.rows[at])] = at;
    this.recentCount = 0;
    let collective = collectives.first[location];
    for (let row = waits.first[location]; row < waits.end[location]; row++) {
      const call = waits.call.get(row);
      const cause = waits.cause.get(row);
      const pattern = waits.pattern.get(row);
      const other = calls.locationOf(cause);
      if (hints[other] >= 0) this.nearWaits.around(hints[other]);
      for (; collective < collectives.end[location] && collectives.call.get(collective) < call; collective++)
        this.pass(collective);
      this.set(-1, -1, 0, 0);
      if (IS_THREAD[pattern] === 1) this.set(this.lastMeeting(location, call), this.lastMeeting(other, cause), 0, 0);
      else {
        if (!this.tryCollectives(location, other, cause)) this.tryInit(location, call, other, cause);
        this.tryWaits(location, call, other, cause);
      }
      if (pairsRanks(pattern)) this.lastWaitFor[other] = row;
      const end = waits.call.search(waits.first[other], waits.end[other], cause, hints[other]);
      hints[other] = Math.min(end, waits.end[other] - 1);
      points.waiterFrom.set(row, this.waiterFrom);
      points.causeFrom.set(row, this.causeFrom);
      points.waiterCompletion.set(row, this.waiterCompletion);
      points.causeCompletion.set(row, this.causeCompletion);
      points.endCauseWait.set(row, end);
      points.firstCauseWait.set(row, waits.call.search(waits.first[other], end, this.causeFrom + 1, end - 1));
    }
  }

  private set(waiterFrom: number, causeFrom: number, waiterCompletion: number, causeCompletion: number): void {
    this.waiterFrom = waiterFrom;
    this.causeFrom = causeFrom;
    this.waiterCompletion = Math.max(0, waiterCompletion);
    this.causeCompletion = Math.max(0, causeCompletion);
  }

  private pass(row: number): void {
    const { collectives, instances, init } = this.communication;
    const instance = collectives.instance.get(row);
    if (
      instance < 0 ||
      collectives.completeCall.get(row) !== collectives.call.get(row) ||
      !this.waiting.times.synchronises(instance)
    )
      return;
    if (instances.first[instance + 1] - instances.first[instance] === init.length) this.recentCount = 0;
    const { recent } = this;
    const communicator = collectives.communicator.get(row);
    let at = 0;
    while (at < this.recentCount && collectives.communicator.get(recent[at]) !== communicator) at++;
    if (at === this.recentCount && at < RECENT_COMMUNICATORS) this.recentCount++;
    for (at = Math.min(at, RECENT_COMMUNICATORS - 1); at > 0; at--) recent[at] = recent[at - 1];
    recent[0] = row;
  }

  private tryCollectives(location: number, other: number, cause: number): boolean {
    const { collectives } = this.communication;
    const { times } = this.waiting;
    for (let at = 0; at < this.recentCount; at++) {
      const row = this.recent[at];
      const theirs = this.partnerOf(row, location, other);
      if (theirs < 0 || collectives.call.get(theirs) >= cause) continue;
      this.waiterFrom = collectives.call.get(row);
      this.causeFrom = collectives.call.get(theirs);
      this.waiterCompletion = Math.max(0, times.completion(row));
      this.causeCompletion = Math.max(0, times.completion(theirs));
      return true;
    }
    return false;
  }

  /** The row with which `other` takes part in the same collective, or -1. */
  private partnerOf(row: number, location: number, other: number): number {
    const { collectives, instances } = this.communication;
    const instance = collectives.instance.get(row);
    // Most programs call the same collectives on every rank.
    const guess = collectives.first[other] + row - collectives.first[location];
    if (guess < collectives.end[other]) {
      this.nearCollectives.around(guess);
      if (collectives.instance.get(guess) === instance) return guess;
    }
    const { first, members } = instances;
    const end = first[instance + 1];
    const at = firstWhere(first[instance], end, (member) => members[member] >= collectives.first[other]);
    return at < end && members[at] < collectives.end[other] ? members[at] : -1;
  }

  private tryInit(location: number, call: number, other: number, cause: number): void {
    const { calls, init, rankOf } = this.communication;
    const [own, theirs] = [init[rankOf[location]], init[rankOf[other]]];
    if (own < calls.first[location] || own >= call || theirs < calls.first[other] || theirs >= cause) return;
    this.set(own, theirs, calls.leave.get(own) - this.initRelease, calls.leave.get(theirs) - this.initRelease);
  }

  /** A wait of either location for the other synchronises them. */
  private tryWaits(location: number, call: number, other: number, cause: number): void {
    const { waits } = this.waiting;
    const own = this.lastWaitFor[other];
    if (own >= waits.first[location]) this.tryCalls(waits.call.get(own), waits.cause.get(own), call, cause);
    const { first, rows } = this.caused;
    let at = this.nextCaused[other];
    if (at < first[location]) return;
    while (
      at + 1 < first[location + 1] &&
      rows[at + 1] < waits.end[other] &&
      waits.cause.get(rows[at + 1]) < call &&
      waits.call.get(rows[at + 1]) < cause
    )
      at++;
    this.nextCaused[other] = at;
    this.tryCalls(waits.cause.get(rows[at]), waits.call.get(rows[at]), call, cause);
  }

  private tryCalls(own: number, theirs: number, call: number, cause: number): void {
    if (own <= this.waiterFrom || own >= call || theirs >= cause) return;
    const { leave } = this.communication.calls;
    const longer = leave.get(own) - leave.get(theirs);
    this.set(own, theirs, longer, -longer);
  }

  private lastMeeting(location: number, call: number): number {
    const { teamSyncs } = this.communication;
    const row = firstSegment(teamSyncs, location, call) - 1;
    return row < teamSyncs.first[location] ? -1 : teamSyncs.call.get(row);
  }
}

export function findSyncPoints(communication: Communication, waiting: Waiting): SyncPoints {
  const finder = new SyncFinder(communication, waiting);
  for (const location of communication.rankOf.keys()) finder.find(location);
  return finder.points;
}
