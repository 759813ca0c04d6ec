import { type EventBatch, EventKind } from "@rankscope/core";
import { firstWhere, Mark, type TimeMap } from "@rankscope/core/internal";

/** Where a time moves to when `passed` knots lie at or before it. */
function interpolate({ original, mapped }: TimeMap, passed: number, time: number): number {
  const before = Math.max(0, passed - 1);
  const after = Math.min(passed, original.length - 1);
  const span = original[after] - original[before];
  const scale = span > 0 ? (mapped[after] - mapped[before]) / span : 1;
  return mapped[before] + (time - original[before]) * scale;
}

/** Where a map that is not `byCall` moves one time, to the same last bit as `Retiming` does. */
export function mapTime(map: TimeMap, time: number): number {
  const passed = firstWhere(0, map.original.length, (knot) => map.original[knot] > time);
  return interpolate(map, passed, time);
}

const STARTS_OPERATION = new Set<number>([
  EventKind.Send,
  EventKind.Isend,
  EventKind.IrecvRequest,
  EventKind.CollectiveBegin,
  EventKind.CollectiveRequest,
  EventKind.CollectiveShare,
]);

/** Applies a time map to one location's walked events, batch after batch. */
export class Retiming {
  /** Knots that lie behind. */
  private passed = 0;
  private last = Number.NEGATIVE_INFINITY;

  constructor(private readonly map: TimeMap) {}

  apply({ length, kind, time, mark }: EventBatch): void {
    if (this.map.original.length === 0) return;
    for (let at = 0; at < length; at++) {
      const moved = this.map.byCall ? this.moveByCall(time[at], kind[at], mark[at]) : this.moveByTime(time[at]);
      this.last = time[at] = Math.max(this.last, moved);
    }
  }

  private moveByTime(time: number): number {
    const { original } = this.map;
    while (this.passed < original.length && original[this.passed] <= time) this.passed++;
    return interpolate(this.map, this.passed, time);
  }

  private moveByCall(time: number, kind: number, mark: number): number {
    const { mapped } = this.map;
    if (mark !== 0) {
      this.passed += (mark & Mark.Close ? 1 : 0) + (mark & Mark.Open ? 1 : 0) + (mark & Mark.Instant ? 1 : 0);
      return mapped[this.passed - 1];
    }
    const isInCall = this.passed % 2 === 1;
    if (!isInCall || kind < EventKind.Send || kind > EventKind.CollectiveShare)
      return interpolate(this.map, this.passed, time);
    return mapped[STARTS_OPERATION.has(kind) ? this.passed - 1 : this.passed];
  }
}
