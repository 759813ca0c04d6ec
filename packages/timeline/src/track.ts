import type { RowTable } from "@rankscope/core";
import { grown, type Rows } from "@rankscope/core/internal";
import { OpenRows } from "./open-rows.js";

/** A location is in `state` from `time` until the next row's. That is one span. State 0 is "nothing". */
const CHANGES = { time: "float64", state: "callPath" } as const;
/** A node sums up consecutive spans, and knows the longest. Its rows in SUMS count from the location's first. */
const NODES = { start: "float64", finish: "float64", longest: "float64", firstSum: "int32", endSum: "int32" } as const;
/** `entries` counts the changes from a lower state. For call paths those are the calls, as a parent's id is lower. */
const SUMS = { state: "callPath", ticks: "float64", entries: "int32" } as const;

export const TRACK = { changes: CHANGES, nodes: NODES, sums: SUMS } as const;
export type TrackLayouts = typeof TRACK;

/**
 * A state over time for each location, with a tree of sums above it, so that the cost of a picture or a total depends
 * on its size and not on the run's. A location's nodes are stored level by level, leaves first, and only full ones.
 */
export type Track = { readonly [Name in keyof TrackLayouts]: RowTable<TrackLayouts[Name]> };

/** Spans in a leaf. It divides the rows of a block, so no leaf lies in two. */
export const LEAF_SPANS = 64;
export const FAN_OUT = 8;
/** Below this, a location's spans are read faster than further tables can be kept for it. */
const MIN_INDEXED_SPANS = 1024;

export function leafCount(spans: number): number {
  return spans < MIN_INDEXED_SPANS ? 0 : Math.floor(spans / LEAF_SPANS);
}

/** Writes the tracks of one location after another. */
export class TrackWriter {
  private readonly changes = new OpenRows(CHANGES);
  private readonly nodes = new OpenRows(NODES);
  private readonly sums = new OpenRows(SUMS);
  private ticks = new Float64Array(64);
  private entries = new Int32Array(64);
  private isTouched = new Uint8Array(64);
  private touched = new Int32Array(64);
  private touchedCount = 0;

  add(time: number, state: number): void {
    const at = this.changes.add();
    this.changes.columns.time[at] = time;
    this.changes.columns.state[at] = state;
  }

  /** Hands over this location's tables. All its states are below `states`. */
  take(states: number): { readonly [Name in keyof TrackLayouts]: Rows } {
    this.ticks = grown(this.ticks, states);
    this.entries = grown(this.entries, states);
    this.isTouched = grown(this.isTouched, states);
    this.touched = grown(this.touched, states);
    const leaves = leafCount(this.changes.length - 1);
    for (let leaf = 0, previous = 0; leaf < leaves; leaf++) previous = this.addLeaf(leaf * LEAF_SPANS, previous);
    for (let first = 0, count = leaves; count >= FAN_OUT; first += count, count = Math.floor(count / FAN_OUT)) {
      for (let child = 0; child + FAN_OUT <= count; child += FAN_OUT) this.addParent(first + child);
    }
    return { changes: this.changes.take(), nodes: this.nodes.take(), sums: this.sums.take() };
  }

  /** Returns the leaf's last state. */
  private addLeaf(first: number, before: number): number {
    const { time, state } = this.changes.columns;
    const end = first + LEAF_SPANS;
    let previous = before;
    let longest = 0;
    for (let at = first; at < end; at++) {
      const ticks = time[at + 1] - time[at];
      if (ticks > longest) longest = ticks;
      this.count(state[at], ticks, +(state[at] > previous));
      previous = state[at];
    }
    this.addNode(time[first], time[end], longest);
    return previous;
  }

  private addParent(firstChild: number): void {
    const lastChild = firstChild + FAN_OUT - 1;
    const { start, finish, longest, firstSum, endSum } = this.nodes.columns;
    const { state, ticks, entries } = this.sums.columns;
    for (let row = firstSum[firstChild]; row < endSum[lastChild]; row++)
      this.count(state[row], ticks[row], entries[row]);
    this.addNode(start[firstChild], finish[lastChild], Math.max(...longest.subarray(firstChild, lastChild + 1)));
  }

  private count(state: number, ticks: number, entries: number): void {
    if (this.isTouched[state] === 0) {
      this.isTouched[state] = 1;
      this.touched[this.touchedCount++] = state;
    }
    this.ticks[state] += ticks;
    this.entries[state] += entries;
  }

  private addNode(start: number, end: number, longest: number): void {
    const { nodes, sums, ticks, entries } = this;
    const node = nodes.add();
    nodes.columns.start[node] = start;
    nodes.columns.finish[node] = end;
    nodes.columns.longest[node] = longest;
    nodes.columns.firstSum[node] = sums.length;
    for (let index = 0; index < this.touchedCount; index++) {
      const state = this.touched[index];
      const row = sums.add();
      sums.columns.state[row] = state;
      sums.columns.ticks[row] = ticks[state];
      sums.columns.entries[row] = entries[state];
      ticks[state] = entries[state] = this.isTouched[state] = 0;
    }
    nodes.columns.endSum[node] = sums.length;
    this.touchedCount = 0;
  }
}
