export const ROOT: i32 = 0;

/** What a collector sums for a call path. These lie in its tail, and are read by src/collectors/path-kernel.ts. */
@unmanaged
export class PathSums {
  ticks: f64;
  calls: f64;
  parent: i32;
  /** 0 unless it is listed. Then it is the next listed call path plus one, or -1. */
  next: i32;

  @inline static of(tail: usize, callPath: i32): PathSums {
    return changetype<PathSums>(tail + callPath * offsetof<PathSums>());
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

  @inline add(tail: usize, callPath: i32): void {
    if (this.isEmpty) this.first = callPath + 1;
    else PathSums.of(tail, this.last).next = callPath + 1;
    this.last = callPath;
    PathSums.of(tail, callPath).next = -1;
  }

  @inline take(tail: usize): i32 {
    const callPath = this.first - 1;
    this.first = PathSums.of(tail, callPath).next;
    PathSums.of(tail, callPath).next = 0;
    return callPath;
  }
}
