import { type Profile, ROOT } from "@rankscope/core";
import { ProfileTableBuilder } from "@rankscope/core/internal";
import { Kind, type Placement } from "./call-paths.js";
import type { Thread } from "./trial.js";

/** One location's sums by id: the calls, then each quantity's exclusive and inclusive value. */
class Sums {
  readonly values: Float64Array;
  readonly ids: number[] = [];
  private readonly isUsed: Uint8Array;

  constructor(
    length: number,
    readonly width: number,
  ) {
    this.values = new Float64Array(length * width);
    this.isUsed = new Uint8Array(length);
  }

  has(id: number): boolean {
    return this.isUsed[id] === 1;
  }

  /** Where the values of `id` start. */
  at(id: number): number {
    if (this.isUsed[id] === 0) this.ids.push(id);
    this.isUsed[id] = 1;
    return id * this.width;
  }

  add(id: number, from: Float64Array, start: number): void {
    const { values, width } = this;
    const at = this.at(id);
    for (let column = 0; column < width; column++) values[at + column] += from[start + column];
  }

  /** Writes the location's rows, if there is a table, and starts afresh. */
  flush(table?: ProfileTableBuilder): void {
    const { values, width } = this;
    for (const id of this.ids) {
      const at = id * width;
      if (table) {
        const row = table.addRow(id);
        table.addCalls(row, values[at]);
        for (let column = 1; column < width; column += 2) {
          table.addValue(row, column >> 1, values[at + column + 1], values[at + column]);
        }
      }
      for (let column = 0; column < width; column++) values[at + column] = 0;
      this.isUsed[id] = 0;
    }
    this.ids.length = 0;
    table?.endLocation();
  }
}

const MICROSECONDS = 1e6;

/** TAU gives both functions' totals and call paths, so neither is derived from the other. */
export class TauProfileBuilder {
  /** Times below zero, which TAU's overhead compensation can produce. They count as zero. */
  negativeTimes = 0;
  private readonly tables: Record<keyof Profile, ProfileTableBuilder>;
  private readonly timers: Sums;
  private readonly callPaths: Sums;
  private readonly regions: Sums;
  /** By region, what its call paths add up to. */
  private readonly inPaths: Sums;
  /** By call path, what the samples under it add up to. */
  private readonly sampled: Sums;
  private readonly topLevel: Int32Array;
  private readonly row: Float64Array;

  /** `quantities` gives each metric's place: 0 for time, then the counters, or -1. */
  constructor(
    private readonly placement: Placement,
    regions: number,
    private readonly quantities: readonly number[],
    counters: number,
  ) {
    const { tree, kind, region, callPath } = placement;
    const width = 3 + 2 * counters;
    this.tables = { callPaths: new ProfileTableBuilder(counters), regions: new ProfileTableBuilder(counters) };
    this.timers = new Sums(kind.length, width);
    this.callPaths = new Sums(tree.length, width);
    this.sampled = new Sums(tree.length, width);
    this.regions = new Sums(regions, width);
    this.inPaths = new Sums(regions, width);
    this.row = new Float64Array(width);
    this.topLevel = new Int32Array(regions).fill(-1);
    for (let id = 0; id < kind.length; id++) if (kind[id] === Kind.Flat) this.topLevel[region[id]] = callPath[id];
  }

  addLocation(thread: Thread | undefined): void {
    if (thread) {
      this.gather(thread);
      this.addTimers();
      this.addTopLevel();
      this.addSamples();
      this.addRoot();
    }
    this.callPaths.flush(this.tables.callPaths);
    this.regions.flush(this.tables.regions);
    for (const sums of [this.timers, this.inPaths, this.sampled]) sums.flush();
  }

  finish(hasTime: boolean): Profile {
    return { callPaths: this.tables.callPaths.finish(hasTime), regions: this.tables.regions.finish(hasTime) };
  }

  private gather(thread: Thread): void {
    const { timers, quantities } = this;
    const sums = timers.values;
    for (const [part, { metrics, timer, values }] of thread.timers.entries()) {
      for (let row = 0, from = 0; row < timer.length; row++) {
        const at = timers.at(timer[row]);
        // Every metric's file repeats the calls.
        if (part === 0) sums[at] += values[from];
        from++;
        for (let metric = 0; metric < metrics.length; metric++, from += 2) {
          const quantity = quantities[metrics[metric]];
          if (quantity === 0) {
            if (values[from] < 0 || values[from + 1] < 0) this.negativeTimes++;
            sums[at + 1] += Math.max(0, values[from]) / MICROSECONDS;
            sums[at + 2] += Math.max(0, values[from], values[from + 1]) / MICROSECONDS;
          } else if (quantity > 0) {
            sums[at + 1 + 2 * quantity] += values[from];
            sums[at + 2 + 2 * quantity] += values[from + 1];
          }
        }
      }
    }
  }

  private addTimers(): void {
    const { kind, region, callPath, tree } = this.placement;
    const { values, width, ids } = this.timers;
    for (const id of ids) {
      const at = id * width;
      // TAU lists the timers that a thread knows of but never started.
      if (values[at] === 0 && values[at + 2] === 0) continue;
      if (kind[id] === Kind.Flat) this.regions.add(region[id], values, at);
      else if (kind[id] === Kind.Sample) this.sampled.add(tree.parent[callPath[id]], values, at);
      else if (kind[id] === Kind.Path) {
        this.callPaths.add(callPath[id], values, at);
        this.inPaths.add(region[id], values, at);
      }
    }
  }

  /** What call paths leave of a function's totals was called from no other timer. */
  private addTopLevel(): void {
    const { regions, inPaths, row } = this;
    const { width } = regions;
    for (const region of regions.ids) {
      const at = region * width;
      if (this.topLevel[region] < 0 || (inPaths.has(region) && regions.values[at] <= inPaths.values[at])) continue;
      for (let column = 0; column < width; column++)
        row[column] = regions.values[at + column] - inPaths.values[at + column];
      row[1] = Math.max(0, row[1]);
      row[2] = Math.max(row[1], row[2]);
      this.callPaths.add(this.topLevel[region], row, 0);
    }
    // Filtered profiles may have call paths alone.
    for (const region of inPaths.ids) if (!regions.has(region)) regions.add(region, inPaths.values, region * width);
  }

  /** Samples divide up their timer's exclusive values. They are scaled down if they add up to more. */
  private addSamples(): void {
    const { callPaths, regions, sampled, timers, row } = this;
    const { kind, region, callPath, tree } = this.placement;
    const { width } = timers;
    if (sampled.ids.length === 0) return;
    for (const owner of sampled.ids) {
      for (let at = owner * width + 1; at < (owner + 1) * width; at += 2) {
        const [own, samples] = [Math.max(0, callPaths.values[at]), sampled.values[at]];
        // The column for inclusive values is free to hold the factor.
        sampled.values[at + 1] = samples > own ? own / samples : 1;
      }
    }
    for (const id of timers.ids) {
      const owner = kind[id] === Kind.Sample ? tree.parent[callPath[id]] : ROOT;
      if (owner === ROOT || !callPaths.has(owner) || timers.values[id * width] === 0) continue;
      row[0] = timers.values[id * width];
      for (let column = 1; column < width; column += 2) {
        row[column] = row[column + 1] = timers.values[id * width + column] * sampled.values[owner * width + column + 1];
        for (const [sums, at] of [
          [callPaths.values, owner * width],
          [regions.values, tree.region[owner] * width],
        ] as const) {
          sums[at + column] = Math.max(0, sums[at + column] - row[column]);
        }
      }
      callPaths.add(callPath[id], row, 0);
      regions.add(region[id], row, 0);
    }
  }

  private addRoot(): void {
    const { values, width, ids } = this.regions;
    const row = this.row.fill(0);
    for (const region of ids) {
      for (let column = 1; column < width; column += 2) row[column + 1] += values[region * width + column];
    }
    this.callPaths.add(ROOT, row, 0);
  }
}
