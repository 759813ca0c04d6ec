import { BLOCK_SHIFT } from "@rankscope/core";
import type { RankRange, Timeline, TimeRange } from "./timeline.js";
import { lowerBound } from "./walk.js";

/** Messages among some ranks, counted at the send. A cell is `side` times its sender's bin, plus its receiver's. */
export interface Matrix extends RankRange {
  readonly side: number;
  readonly ranksPerBin: number;
  readonly messages: readonly number[];
  readonly bytes: readonly number[];
}

const MAX_SIDE = 64;
const BLOCK_ROWS = 1 << BLOCK_SHIFT;
/** A block with more peers than this is not much smaller summed up. */
const MAX_REMEMBERED_PEERS = 128;

type Add = (peer: number, messages: number, bytes: number) => void;

/** Counts the messages of any window. It remembers each full block's sums, so that only the edges are read again. */
export class Traffic {
  private readonly blocks = new Map<number, Map<number, [messages: number, bytes: number]> | null>();

  constructor(private readonly timeline: Timeline) {}

  matrix(window: TimeRange & RankRange): Matrix {
    const { timeline } = this;
    const { sends, rankOf } = timeline.communication;
    const { from, to } = timeline.interval(window);
    const { rank } = window;
    const ranks = Math.max(1, Math.min(window.ranks, timeline.run.definitions.ranks - rank));
    const ranksPerBin = Math.ceil(ranks / MAX_SIDE);
    const side = Math.ceil(ranks / ranksPerBin);
    const messages = new Float64Array(side * side);
    const bytes = new Float64Array(side * side);
    let senderCell = 0;
    const add: Add = (peer, count, size) => {
      if (peer < rank || peer >= rank + ranks) return;
      const cell = senderCell + (((peer - rank) / ranksPerBin) | 0);
      messages[cell] += count;
      bytes[cell] += size;
    };
    for (let [location, last] = timeline.locations(window); location < last; location++) {
      senderCell = side * Math.floor((rankOf[location] - rank) / ranksPerBin);
      let row = lowerBound(sends.time, sends.first[location], sends.end[location], from);
      const end = lowerBound(sends.time, row, sends.end[location], to);
      while (row < end) {
        const stop = Math.min(end, row - (row % BLOCK_ROWS) + BLOCK_ROWS);
        const sums = stop - row === BLOCK_ROWS ? this.sumsOf(row) : null;
        if (sums) for (const [peer, [count, size]] of sums) add(peer, count, size);
        else this.read(row, stop, add);
        row = stop;
      }
    }
    return { rank, ranks, side, ranksPerBin, messages: [...messages], bytes: [...bytes] };
  }

  private read(first: number, end: number, add: Add): void {
    const { sends } = this.timeline.communication;
    const peer = sends.peer.page(first);
    const bytes = sends.bytes.page(first);
    for (let at = first % BLOCK_ROWS, stop = at + end - first; at < stop; at++) add(peer[at], 1, bytes[at]);
  }

  private sumsOf(firstRow: number): Map<number, [number, number]> | null {
    const known = this.blocks.get(firstRow);
    if (known !== undefined) return known;
    const sums = new Map<number, [number, number]>();
    this.read(firstRow, firstRow + BLOCK_ROWS, (peer, _, bytes) => {
      const sum = sums.get(peer);
      if (!sum) sums.set(peer, [1, bytes]);
      else {
        sum[0]++;
        sum[1] += bytes;
      }
    });
    this.blocks.set(firstRow, sums.size > MAX_REMEMBERED_PEERS ? null : sums);
    return sums;
  }
}
