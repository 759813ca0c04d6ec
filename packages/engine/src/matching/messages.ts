import { CANCELLED, type Host, portable } from "@rankscope/core";
import type { Operations, Task } from "@rankscope/core/internal";
import { grown, ROW_MASK } from "@rankscope/core/internal";
import { type Band, bandsOf } from "../jobs/by-rank.js";
import { runOnTables } from "../jobs/stage-two.js";
import { TupleIndex } from "../tuple-index.js";
import { stretchesOf } from "./rank-order.js";

type Messages = Pick<Operations, "calls" | "sends" | "receives">;

export interface MessageMatching {
  readonly unmatchedSends: number;
  /** Receives that completed and have no send. */
  readonly unmatchedReceives: number;
  /** Receives that were posted and never completed. */
  readonly openReceives: number;
  /** Messages whose receive record precedes their send record. */
  readonly backwards: number;
}

/** Pairs the k-th send started on each channel with the k-th receive posted. */
class MessageMatcher implements MessageMatching {
  unmatchedSends = 0;
  unmatchedReceives = 0;
  openReceives = 0;
  backwards = 0;
  /** Within one sender, receiver, communicator and tag, messages keep their order. */
  private readonly channels = new TupleIndex();
  /** By channel: its next unmatched send, plus one. The rest of the queue hangs on that send's `receive` column. */
  private heads = new Int32Array(256);
  /** The channels on which the two ends disagree about the number of messages. */
  private readonly uneven = new Set<number>();
  /** By rank: from this time on, some of its receives are missing from their channels. */
  private readonly receivesMissing: Float64Array;

  constructor(
    private readonly operations: Messages,
    private readonly measurementOff: Float64Array,
  ) {
    this.receivesMissing = measurementOff.slice();
  }

  /** Takes only the sends to the ranks from `low` up to `high`. */
  queueSends(rank: number, start: number, end: number, low: number, high: number): void {
    const { sends } = this.operations;
    const peer = sends.peer.page(start);
    const communicator = sends.communicator.page(start);
    const tag = sends.tag.page(start);
    const next = sends.receive.writablePage(start);
    for (let row = end - 1; row >= start; row--) {
      const at = row & ROW_MASK;
      if (peer[at] < low || peer[at] >= high) continue;
      const channel = this.channels.numberOf(rank, peer[at], communicator[at], tag[at]);
      if (channel === this.heads.length) this.heads = grown(this.heads, channel + 1);
      next[at] = this.heads[channel] - 1;
      this.heads[channel] = row + 1;
    }
  }

  matchReceives(rank: number, start: number, end: number): void {
    const { sends, receives, calls } = this.operations;
    const { heads } = this;
    const peer = receives.peer.page(start);
    const communicator = receives.communicator.page(start);
    const tag = receives.tag.page(start);
    const time = receives.time.page(start);
    for (let row = start; row < end; row++) {
      const at = row & ROW_MASK;
      if (peer[at] < 0) {
        if (peer[at] === CANCELLED || receives.completeCall.get(row) >= 0) continue;
        this.openReceives++;
        this.receivesMissing[rank] = Math.min(this.receivesMissing[rank], calls.enter.get(receives.call.get(row)));
        continue;
      }
      const channel = this.channels.numberOf(peer[at], rank, communicator[at], tag[at]);
      const send = channel < heads.length ? heads[channel] - 1 : -1;
      if (send < 0) {
        this.unmatchedReceives++;
        this.uneven.add(channel);
        continue;
      }
      heads[channel] = sends.receive.get(send) + 1;
      sends.receive.set(send, row);
      receives.send.set(row, send);
      if (time[at] < sends.time.get(send)) this.backwards++;
    }
  }

  releaseQueues(): void {
    const { receive } = this.operations.sends;
    for (let channel = 0; channel < this.heads.length; channel++) {
      for (let send = this.heads[channel] - 1; send >= 0; this.unmatchedSends++) {
        const next = receive.get(send);
        receive.set(send, -1);
        this.uneven.add(channel);
        send = next;
      }
    }
  }

  /** After a record went missing from the middle of a channel, counting pairs the wrong messages. Better none. */
  dropDoubtful(rankOf: Int32Array, { first, end }: Band): void {
    if (this.uneven.size === 0) return;
    const { sends, receives, calls } = this.operations;
    for (let location = first; location < end; location++) {
      const rank = rankOf[location];
      for (let row = receives.first[location]; row < receives.end[location]; row++) {
        const send = receives.send.get(row);
        if (send < 0) continue;
        const sender = receives.peer.get(row);
        const posted = calls.enter.get(receives.call.get(row));
        if (posted <= this.receivesMissing[rank] && sends.time.get(send) <= this.measurementOff[sender]) continue;
        const channel = this.channels.numberOf(sender, rank, receives.communicator.get(row), receives.tag.get(row));
        if (!this.uneven.has(channel)) continue;
        if (receives.time.get(row) < sends.time.get(send)) this.backwards--;
        sends.receive.set(send, -1);
        receives.send.set(row, -1);
        this.unmatchedSends++;
        this.unmatchedReceives++;
      }
    }
  }
}

export interface MatchingSetup {
  readonly tables: Messages;
  readonly firstLocation: Int32Array;
  readonly rankOf: Int32Array;
  /** By rank: when its records first have a gap. */
  readonly measurementOff: Float64Array;
}

/** Matches the messages to some ranks. No other band writes to their rows. */
function matchBand({ tables, firstLocation, rankOf, measurementOff }: MatchingSetup, band: Band): MessageMatching {
  const { calls, sends, receives } = tables;
  const matcher = new MessageMatcher(tables, measurementOff);
  const low = band.first === 0 ? 0 : rankOf[band.first];
  // A send to a rank that the run lacks is unmatched, and the last band counts it.
  const high = band.end < rankOf.length ? rankOf[band.end] : 2 ** 30;
  const ranks = firstLocation.length - 1;
  for (let rank = 0; rank < ranks; rank++) {
    // Backwards, so that each queue ends up with its earliest send in front.
    for (const [start, end] of stretchesOf(sends, calls, firstLocation[rank], firstLocation[rank + 1]).reverse()) {
      matcher.queueSends(rank, start, end, low, high);
    }
  }
  for (let rank = low; rank < Math.min(ranks, high); rank++) {
    for (const [start, end] of stretchesOf(receives, calls, firstLocation[rank], firstLocation[rank + 1])) {
      matcher.matchReceives(rank, start, end);
    }
  }
  matcher.releaseQueues();
  matcher.dropDoubtful(rankOf, band);
  const { unmatchedSends, unmatchedReceives, openReceives, backwards } = matcher;
  return { unmatchedSends, unmatchedReceives, openReceives, backwards };
}

const task = portable<Task<MatchingSetup, Band, MessageMatching>>(
  import.meta.url,
  "engine/messages",
  async (setup) => async (band) => ({ value: matchBand(setup, band) }),
);

const SECONDS_PER_MESSAGE = 60e-9;
/** Each band looks through all sends for its own. */
const MAX_BANDS = 8;

/** Fills `sends.receive` and `receives.send`. */
export async function matchMessages(host: Host, setup: MatchingSetup): Promise<MessageMatching> {
  const { tables, rankOf } = setup;
  // Other threads write into these, so copies would not do. And one that may go to disk is best read once.
  const isShared = [tables.sends, tables.receives].every(({ byteCounts }) => byteCounts.unshared === 0);
  const total = { unmatchedSends: 0, unmatchedReceives: 0, openReceives: 0, backwards: 0 };
  await runOnTables(host, {
    task,
    shared: setup,
    inputs: bandsOf({ calls: tables.calls, rankOf }, isShared ? MAX_BANDS : 1),
    estimatedSeconds: isShared ? tables.sends.length * SECONDS_PER_MESSAGE : 0,
    onOutput(counts) {
      for (const name of Object.keys(total) as (keyof MessageMatching)[]) total[name] += counts[name];
    },
  });
  return total;
}
