import { TAIL } from "./values";

export const ROOT: i32 = 0;

/** What a collector sums for a call path. These lie in the tail, and are read by src/collectors/path-kernel.ts. */
@unmanaged
export class PathSums {
  ticks: f64;
  calls: f64;
  parent: i32;
  /** 0 unless it is listed. Then it is the next listed call path plus one, or -1. */
  next: i32;

  @inline static of(callPath: i32): PathSums {
    return changetype<PathSums>(TAIL + callPath * offsetof<PathSums>());
  }
}

/** The call paths that have sums, in the order in which they got them. */
@unmanaged
export class PathList {
  /** Plus one, so that new memory is an empty list. */
  private first: i32;
  private last: i32;

  @inline get isEmpty(): bool {
    return this.first <= 0;
  }

  @inline add(callPath: i32): void {
    if (this.isEmpty) this.first = callPath + 1;
    else PathSums.of(this.last).next = callPath + 1;
    this.last = callPath;
    PathSums.of(callPath).next = -1;
  }

  @inline take(): i32 {
    const callPath = this.first - 1;
    this.first = PathSums.of(callPath).next;
    PathSums.of(callPath).next = 0;
    return callPath;
  }
}
