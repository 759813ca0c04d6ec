import { CANCELLED } from "@rankscope/core";
import { BLOCK_SHIFT } from "@rankscope/core/internal";
import { type RankRange, rangeOf } from "./rows.js";
import type { TimeRange } from "./time-base.js";
import type { Timeline } from "./timeline.js";
import { lowerBound } from "./walk.js";
import type { Work } from "./work.js";

/** Messages among some ranks, counted at the send. The cells are in rows, one for each bin of senders. */
export interface Matrix {
  readonly bins: readonly RankRange[];
  readonly messages: readonly number[];
  readonly bytes: readonly number[];
  /** What they send to other ranks. */
  readonly elsewhere: { readonly messages: number; readonly bytes: number };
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

  *matrix(window: TimeRange & RankRange): Work<Matrix> {
    const { timeline } = this;
    const { sends, rankOf } = timeline.communication;
    const ranks = timeline.ranksIn(window);
    const ranksPerBin = Math.max(1, Math.ceil(ranks.length / MAX_SIDE));
    const side = Math.ceil(ranks.length / ranksPerBin);
    const binOf = new Int32Array(timeline.run.definitions.ranks).fill(-1);
    for (const [index, rank] of ranks.entries()) binOf[rank] = Math.floor(index / ranksPerBin);
    // The cell after the last is for other receivers.
    const elsewhere = side * side;
    const messages = new Float64Array(elsewhere + 1);
    const bytes = new Float64Array(elsewhere + 1);
    let senderCell = 0;
    const add: Add = (peer, count, size) => {
      if (peer === CANCELLED) return;
      const cell = peer >= 0 && binOf[peer] >= 0 ? senderCell + binOf[peer] : elsewhere;
      messages[cell] += count;
      bytes[cell] += size;
    };
    for (const location of timeline.locations(window)) {
      yield;
      const { from, to } = timeline.selectedInterval(location, window);
      senderCell = side * binOf[rankOf[location]];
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
    return {
      bins: Array.from({ length: side }, (_, bin) => rangeOf(ranks, bin * ranksPerBin, ranksPerBin)),
      messages: [...messages.subarray(0, elsewhere)],
      bytes: [...bytes.subarray(0, elsewhere)],
      elsewhere: { messages: messages[elsewhere], bytes: bytes[elsewhere] },
    };
  }

  private read(first: number, end: number, add: Add): void {
    const { sends, calls } = this.timeline.communication;
    const { callPaths } = this.timeline.scope;
    const call = sends.call.page(first);
    const peer = sends.peer.page(first);
    const bytes = sends.bytes.page(first);
    for (let at = first % BLOCK_ROWS, stop = at + end - first; at < stop; at++) {
      if (!callPaths || callPaths[calls.callPath.get(call[at])] === 1) add(peer[at], 1, bytes[at]);
    }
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
