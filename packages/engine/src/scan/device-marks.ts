import { CallKind, type EventBatch, EventKind, type Location, type Region } from "@rankscope/core";
import { createBatch, deviceWaitOf, isLaunchName, Mark, sliceBatch, streamWorkOf } from "@rankscope/core/internal";

/** The main thread of a rank that has streams, or one of those. Other threads move with the main one. */
export type DeviceRole = "host" | "stream";

export function deviceRoleOf(locations: readonly Location[], location: number): DeviceRole | undefined {
  const { rank, kind } = locations[location];
  if (kind !== "thread") return kind === "device" ? "stream" : undefined;
  if (locations[location - 1]?.rank === rank) return undefined;
  for (let at = location + 1; locations[at]?.rank === rank; at++) if (locations[at].kind === "device") return "host";
  return undefined;
}

const opens = (kind: number): number => Mark.Open | (kind << Mark.KindShift);
const WORK = 1;
const COMMUNICATION = 2;

function hostKindOf({ name, paradigm }: Region): CallKind {
  if (deviceWaitOf(name)) return CallKind.DeviceSync;
  return paradigm === "device" && isLaunchName(name) ? CallKind.Launch : CallKind.None;
}

/**
 * Adds the calls of devices to walked events. On a host those are launches and synchronisations. On a stream they are
 * the pauses and the communication kernels, so that other kernels are the computation between two calls.
 */
export class DeviceMarks {
  /** By region. */
  private readonly hostKinds: Uint8Array;
  private readonly streamWork: Uint8Array;
  /** Where no launch is recorded, the end of each call is the last known moment before one. */
  private readonly marksLeaves: boolean;
  private readonly single = createBatch(1);
  private role: DeviceRole = "host";
  /** How deep the events are inside the open call or kernel. */
  private depth = 0;
  private isInOtherCall = false;
  private isPausing = false;
  private isCommunicating = false;

  constructor(
    regions: readonly Region[],
    private readonly deliver: (events: EventBatch) => void,
  ) {
    this.hostKinds = Uint8Array.from(regions, hostKindOf);
    this.streamWork = Uint8Array.from(regions.map(streamWorkOf), (work) =>
      work === "communication" ? COMMUNICATION : work ? WORK : 0,
    );
    this.marksLeaves = !regions.some(({ name, paradigm }) => paradigm === "device" && /launch|enqueue/i.test(name));
  }

  begin(role: DeviceRole): void {
    this.role = role;
    this.depth = 0;
    this.isInOtherCall = this.isPausing = this.isCommunicating = false;
  }

  consume(events: EventBatch): void {
    if (this.role === "host") this.onHost(events);
    else this.onStream(events);
  }

  private onHost(events: EventBatch): void {
    const { length, kind, ref, mark } = events;
    for (let at = 0; at < length; at++) {
      const own = mark[at];
      if (own !== 0) {
        if (this.depth > 0) mark[at] |= Mark.Close;
        this.depth = 0;
        this.isInOtherCall = (own & (Mark.Open | Mark.Instant)) === Mark.Open;
      } else if (kind[at] === EventKind.Enter && !this.isInOtherCall) {
        if (this.depth > 0) this.depth++;
        else if (this.hostKinds[ref[at]] !== CallKind.None) {
          this.depth = 1;
          mark[at] = opens(this.hostKinds[ref[at]]);
        }
      } else if (kind[at] === EventKind.Leave && this.depth > 0 && --this.depth === 0) mark[at] = Mark.Close;
      if (this.marksLeaves && mark[at] === Mark.Close) mark[at] |= opens(CallKind.Launch) | Mark.Instant;
    }
    this.deliver(events);
  }

  private onStream(events: EventBatch): void {
    const { length, kind, ref, mark } = events;
    let start = 0;
    for (let at = 0; at < length; at++) {
      const isEnd = mark[at] >> Mark.KindShift === CallKind.End;
      mark[at] = isEnd ? opens(CallKind.End) | Mark.Instant | (this.isPausing ? Mark.Close : 0) : 0;
      const work = kind[at] === EventKind.Enter || kind[at] === EventKind.Leave ? this.streamWork[ref[at]] : 0;
      if (work === 0) continue;
      if (kind[at] === EventKind.Leave) {
        if (--this.depth > 0) continue;
        mark[at] = (this.isCommunicating ? Mark.Close : 0) | opens(CallKind.StreamPause);
        this.isPausing = true;
      } else if (this.depth++ === 0) {
        if (!this.isPausing) {
          if (at > start) this.deliver(sliceBatch(events, start, at));
          start = at;
          this.insertFirstPause(events.time[at]);
        }
        this.isPausing = false;
        this.isCommunicating = work === COMMUNICATION;
        mark[at] = Mark.Close | (this.isCommunicating ? opens(CallKind.DeviceCollective) : 0);
      }
    }
    this.deliver(start === 0 ? events : sliceBatch(events, start, length));
  }

  /** It has no length yet, so that the stream's extent stays as recorded. Matching draws it back to the rank's start. */
  private insertFirstPause(time: number): void {
    const { single } = this;
    single.length = 1;
    single.time[0] = time;
    single.mark[0] = opens(CallKind.StreamPause);
    this.deliver(single);
  }
}
