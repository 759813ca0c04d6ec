import type { TimeMap } from "@rankscope/core/internal";
import { type Clocks, type Exchanges, Instants } from "./exchanges.js";

/** After a jump, a rank's intervals shrink by this share until the jump has faded. */
const FADE = 1e-5;
/** Before a jump, they stretch by this share, as far as the rank's own sends allow. */
const RAMP = 1e-2;

/**
 * A controlled logical clock: it delays each arrival that lies before its departure, and spreads that jump over the
 * rank's events around it. Only exchanges with less than `reach` ticks to spare are looked at, since they are few.
 */
export class LogicalClock {
  /** The largest delay of any event, in ticks. */
  largest = 0;
  private readonly points = new Instants();
  /** By point: twice its exchange, plus 1 for an arrival. */
  private readonly roles: number[] = [];
  /** By exchange: its latest departure, and how many of its departures have not been moved yet. */
  private readonly ready: number[] = [];
  private readonly pending: number[] = [];
  /** Each rank's points in their order. */
  private readonly ofRank: number[][];
  /** By point: its new time. */
  private readonly moved: Float64Array;

  constructor(
    exchanges: Exchanges,
    clocks: Clocks,
    reach: number,
    private readonly latency: number,
  ) {
    const { points, roles } = this;
    this.ofRank = Array.from(exchanges.communication.init, () => []);
    const keep = (side: Instants, role: number, isNear: (time: number) => boolean): number => {
      const before = points.length;
      for (let at = 0; at < side.length; at++) {
        if (!isNear(side.time[at])) continue;
        this.ofRank[side.rank[at]].push(points.length);
        points.add(side.rank[at], side.call[at], side.recorded[at], side.time[at]);
        roles.push(role);
      }
      return points.length - before;
    };
    exchanges.visit(clocks, ({ departures, arrivals }) => {
      const ready = departures.time[departures.latest()];
      let first = arrivals.time[0];
      for (let at = 1; at < arrivals.length; at++) first = Math.min(first, arrivals.time[at]);
      if (first - ready >= reach) return;
      const role = 2 * this.ready.length;
      this.ready.push(ready);
      this.pending.push(keep(departures, role, (time) => first - time < reach));
      keep(arrivals, role + 1, (time) => time - ready < reach);
    });
    const { time, call } = points;
    for (const own of this.ofRank) {
      own.sort((a, b) => time[a] - time[b] || call[a] - call[b] || (roles[a] & 1) - (roles[b] & 1));
    }
    this.moved = time.slice(0, points.length);
  }

  /** Each rank's map from the times of `clocks`; undefined for a rank that does not move. */
  restoreOrder(): (TimeMap | undefined)[] {
    this.pushForward();
    this.spreadBackward();
    return this.ofRank.map((own) => this.mapOf(own));
  }

  /** Replays the points: a rank goes on until it meets an arrival whose departures are still to be moved. */
  private pushForward(): void {
    const { ofRank, roles, pending } = this;
    const next = new Int32Array(ofRank.length);
    const blocked = new Map<number, number[]>();
    const runnable = [...ofRank.keys()];
    const advance = (rank: number): void => {
      const point = ofRank[rank][next[rank]];
      this.move(point, ofRank[rank][next[rank]++ - 1]);
      const exchange = roles[point] >> 1;
      if (roles[point] & 1 || --pending[exchange] > 0) return;
      for (const waiting of blocked.get(exchange) ?? []) runnable.push(waiting);
      blocked.delete(exchange);
    };
    while (runnable.length > 0) {
      const rank = runnable.pop() as number;
      while (next[rank] < ofRank[rank].length) {
        const role = roles[ofRank[rank][next[rank]]];
        if (role & 1 && pending[role >> 1] > 0) {
          blocked.get(role >> 1)?.push(rank) ?? blocked.set(role >> 1, [rank]);
          break;
        }
        advance(rank);
      }
      // Arrivals that wait for each other: the one that has waited longest goes on, and may stay a violation.
      for (const [exchange, waiting] of runnable.length === 0 ? blocked : []) {
        pending[exchange] = 0;
        for (const released of waiting) runnable.push(released);
        blocked.delete(exchange);
        break;
      }
    }
  }

  private move(point: number, before: number | undefined): void {
    const { moved, ready } = this;
    const { time } = this.points;
    const exchange = this.roles[point] >> 1;
    if (before !== undefined) {
      moved[point] = Math.max(time[point], moved[before] + (1 - FADE) * (time[point] - time[before]));
    }
    if ((this.roles[point] & 1) === 0) ready[exchange] = Math.max(ready[exchange], moved[point]);
    else if (moved[point] < ready[exchange]) moved[point] = ready[exchange] + this.latency;
    this.largest = Math.max(this.largest, moved[point] - time[point]);
  }

  private spreadBackward(): void {
    const { moved, roles } = this;
    const { time } = this.points;
    const firstArrival = new Float64Array(this.ready.length).fill(Number.POSITIVE_INFINITY);
    for (const [point, role] of roles.entries()) {
      if (role & 1) firstArrival[role >> 1] = Math.min(firstArrival[role >> 1], moved[point]);
    }
    for (const own of this.ofRank) {
      for (let at = own.length - 2; at >= 0; at--) {
        const [point, after] = [own[at], own[at + 1]];
        const ramp = moved[after] - (1 + RAMP) * (time[after] - time[point]);
        const room = roles[point] & 1 ? ramp : firstArrival[roles[point] >> 1] - this.latency;
        moved[point] = Math.max(moved[point], Math.min(ramp, room));
      }
    }
  }

  private mapOf(own: readonly number[]): TimeMap | undefined {
    const { moved } = this;
    const { time } = this.points;
    const delay = (point: number): number => moved[point] - time[point];
    const knots = own.filter((point, at) => delay(point) > 0 || delay(own[at - 1]) > 0 || delay(own[at + 1]) > 0);
    if (knots.length === 0) return undefined;
    const [first, last] = [knots[0], knots[knots.length - 1]];
    const original = [time[first] - delay(first) / RAMP, ...knots.map((point) => time[point])];
    const mapped = [original[0], ...knots.map((point) => moved[point])];
    const faded = time[last] + delay(last) / FADE;
    return {
      original: Float64Array.from([...original, faded]),
      mapped: Float64Array.from([...mapped, faded]),
      byCall: false,
    };
  }
}
