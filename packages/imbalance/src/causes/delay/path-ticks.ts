/** Ticks by call path, with a list of the call paths that have any. */
export class PathTicks {
  readonly ticks: Float64Array;
  readonly paths: Int32Array;
  count = 0;
  private readonly isListed: Uint8Array;

  constructor(size: number) {
    this.ticks = new Float64Array(size);
    this.paths = new Int32Array(size);
    this.isListed = new Uint8Array(size);
  }

  add(callPath: number, ticks: number): void {
    this.ticks[callPath] += ticks;
    if (this.isListed[callPath] === 1) return;
    this.isListed[callPath] = 1;
    this.paths[this.count++] = callPath;
  }

  clear(): void {
    for (let k = 0; k < this.count; k++) {
      this.ticks[this.paths[k]] = 0;
      this.isListed[this.paths[k]] = 0;
    }
    this.count = 0;
  }
}
