import { CRITICAL_PATH } from "@rankscope/core";
import type { RankRange } from "./rows.js";
import type { TimeRange } from "./time-base.js";
import type { Timeline } from "./timeline.js";
import { lowerBound } from "./walk.js";

/** A moment on one thread, in seconds. */
export type Point = readonly [rank: number, thread: number, time: number];

/** From the send record to the receive record. */
export interface Message {
  readonly sent: Point;
  readonly received: Point;
  readonly tag: number;
  readonly bytes: number;
}

export interface Links {
  /** How many messages the window's ranks start in it. */
  readonly messageCount: number;
  /** Null if there are too many to tell apart. */
  readonly messages: readonly Message[] | null;
  /** Where the members of each collective leave it. Null if there are too many. */
  readonly collectives: readonly (readonly Point[])[] | null;
}

/** Sends before the window that are looked at, over all locations, because they may still be on their way. */
const EARLIER_SENDS = 32_768;
/** Sends of other ranks that are looked at, because they may go to the window's. */
const OUTSIDE_SENDS = 1_000_000;
const MAX_MEMBERS_DRAWN = 128;

export function pointAt(timeline: Timeline, location: number, ticks: number): Point {
  const rank = timeline.communication.rankOf[location];
  return [rank, location - timeline.firstLocation[rank], timeline.toSeconds(ticks)];
}

type Rows = readonly [first: number, end: number];

function rowsIn(
  table: { first: number[]; end: number[] },
  time: { get(row: number): number },
  from: number,
  to: number,
): Rows[] {
  return table.first.map((first, location) => {
    const start = lowerBound(time, first, table.end[location], from);
    return [start, lowerBound(time, start, table.end[location], to)];
  });
}

const countOf = (rows: readonly Rows[]): number => rows.reduce((count, [first, end]) => count + end - first, 0);

/** The messages and collectives of a window, unless there are more than `limit` lines to draw. */
export function findLinks(timeline: Timeline, window: TimeRange & RankRange, limit: number): Links {
  const { sends, receives, collectives, instances } = timeline.communication;
  const { from, to } = timeline.interval(window);
  const locations = timeline.locations(window);
  const shown = new Set(locations);
  const isShown = (location: number): boolean => shown.has(location);
  const sent = rowsIn(sends, sends.time, from, to);
  const begun = rowsIn(collectives, collectives.begin, from, to);
  const messageCount = countOf(locations.map((location) => sent[location]));

  const findMessages = (): Message[] => {
    const arrows: Message[] = [];
    const earlier = Math.ceil(EARLIER_SENDS / sent.length);
    const readsAll = countOf(sent) <= OUTSIDE_SENDS;
    for (const [sender, [start, stop]] of sent.entries()) {
      if (!readsAll && !isShown(sender)) continue;
      for (let send = Math.max(sends.first[sender], start - earlier); send < stop; send++) {
        const receive = sends.receive.get(send);
        if (receive < 0) continue;
        const receiver = receives.locationOf(receive);
        if (!(isShown(sender) || isShown(receiver)) || receives.time.get(receive) < from) continue;
        if (arrows.length === 4 * limit) return arrows;
        arrows.push({
          sent: pointAt(timeline, sender, sends.time.get(send)),
          received: pointAt(timeline, receiver, receives.time.get(receive)),
          tag: sends.tag.get(send),
          bytes: sends.bytes.get(send),
        });
      }
    }
    return arrows;
  };

  const findCollectives = (): Point[][] | null => {
    const found = new Set<number>();
    for (const location of locations) {
      const [start, stop] = begun[location];
      // The one before may end inside the window.
      for (let row = Math.max(collectives.first[location], start - 1); row < stop; row++) {
        const instance = collectives.instance.get(row);
        if (instance >= 0 && collectives.finish.get(row) >= from && found.add(instance).size > limit / 8) return null;
      }
    }
    return [...found].map((instance) => {
      const members = instances.members
        .subarray(instances.first[instance], instances.first[instance + 1])
        .filter((row) => isShown(collectives.locationOf(row)));
      const step = Math.ceil(members.length / MAX_MEMBERS_DRAWN);
      return [...members.filter((_, index) => index % step === 0 || index === members.length - 1)].map((row) =>
        pointAt(timeline, collectives.locationOf(row), collectives.finish.get(row)),
      );
    });
  };

  return {
    messageCount,
    messages: messageCount > limit ? null : findMessages(),
    collectives: findCollectives(),
  };
}

/** The critical path through a window, as the ends of its stretches. Of those within one column, one is kept. */
export async function criticalPathIn(timeline: Timeline, range: TimeRange, columns: number): Promise<Point[]> {
  const { length, location, start, end } = await timeline.run.get(CRITICAL_PATH);
  const { from, to } = timeline.interval(range);
  const ends = { get: (stretch: number): number => end[stretch] };
  const points: Point[] = [];
  for (let stretch = lowerBound(ends, 0, length, from); stretch < length && start[stretch] < to; ) {
    points.push(
      pointAt(timeline, location[stretch], start[stretch]),
      pointAt(timeline, location[stretch], end[stretch]),
    );
    const next = Math.max(end[stretch], start[stretch] + (to - from) / columns);
    stretch = lowerBound(ends, stretch + 1, length, next);
  }
  return points;
}
