// The first half of matching: each rank sorts its messages by partner. What two ranks exchanged then lies in one
// stretch on either side, so the second half reads in order however many partners a rank has.
import { CANCELLED, type RowTable } from "@rankscope/core";
import { grown, type Operations, ROW_MASK, RowPacker, type Rows } from "@rankscope/core/internal";
import { type Stretch, stretchesOf } from "./rank-order.js";

export type Messages = Pick<Operations, "calls" | "sends" | "receives">;

/** A rank stands for a location here. Within one partner, messages are in the order in which they were started. */
export const INBOX = { peer: "int32", communicator: "int32", tag: "int32", row: "int32" } as const;
export const OUTBOX = { ...INBOX, time: "float64" } as const;
export type Mailbox = RowTable<typeof INBOX>;

export interface Sorted {
  readonly outbox: Rows;
  readonly inbox: Rows;
  /** Receives that were posted and never completed, and when the first of them was. */
  readonly openReceives: number;
  readonly firstOpen: number;
}

/** A counting sort. All partners that the run lacks count as the rank after its last. */
export class MailSorter {
  private readonly outbox = new RowPacker(OUTBOX);
  private readonly inbox = new RowPacker(INBOX);
  /** By partner: its count, and then its next place. */
  private readonly places: Int32Array;
  private partners: number[] = [];
  private columns = [0, 1, 2, 3].map(() => new Int32Array(0));
  private times = new Float64Array(0);

  constructor(
    private readonly messages: Messages,
    private readonly firstLocation: Int32Array,
  ) {
    this.places = new Int32Array(firstLocation.length);
  }

  sort(rank: number): Sorted {
    const { calls, sends, receives } = this.messages;
    const [first, end] = [this.firstLocation[rank], this.firstLocation[rank + 1]];
    const outbox = this.sortSide(sends, stretchesOf(sends, calls, first, end), this.outbox);
    const posted = stretchesOf(receives, calls, first, end);
    const inbox = this.sortSide(receives, posted, this.inbox);
    let [openReceives, firstOpen] = [0, Number.POSITIVE_INFINITY];
    const isComplete = inbox.length === posted.reduce((rows, [from, to]) => rows + to - from, 0);
    for (const [from, to] of isComplete ? [] : posted) {
      for (let row = from; row < to; row++) {
        const peer = receives.peer.get(row);
        if (peer >= 0 || peer === CANCELLED || receives.completeCall.get(row) >= 0) continue;
        openReceives++;
        firstOpen = Math.min(firstOpen, calls.enter.get(receives.call.get(row)));
      }
    }
    return { outbox, inbox, openReceives, firstOpen };
  }

  private sortSide(table: Messages["sends" | "receives"], stretches: readonly Stretch[], packer: RowPacker): Rows {
    const { places } = this;
    for (const [start, end] of stretches) this.count(table.peer.page(start), start & ROW_MASK, end - start);
    let length = 0;
    const partners = new Int32Array(this.partners.splice(0)).sort();
    for (const partner of partners) {
      const count = places[partner];
      places[partner] = length;
      length += count;
    }
    const hasTimes = packer === this.outbox;
    this.columns = this.columns.map((column) => grown(column, length));
    if (hasTimes) this.times = grown(this.times, length);
    for (const [start, end] of stretches) this.place(table, start, end, hasTimes);
    for (let at = 0, start = 0; at < partners.length; at++) {
      this.columns[0].fill(partners[at], start, places[partners[at]]);
      start = places[partners[at]];
      places[partners[at]] = 0;
    }
    packer.addColumns(hasTimes ? [...this.columns, this.times] : this.columns, length);
    return packer.take(length);
  }

  private count(peers: Int32Array, from: number, count: number): void {
    const { places, partners } = this;
    for (let at = from; at < from + count; at++) {
      const partner = Math.min(peers[at], places.length - 1);
      if (partner >= 0 && places[partner]++ === 0) partners.push(partner);
    }
  }

  private place(table: Messages["sends" | "receives"], start: number, end: number, hasTimes: boolean): void {
    const { places, times } = this;
    const [, communicators, tags, rows] = this.columns;
    const peer = table.peer.page(start);
    const communicator = table.communicator.page(start);
    const tag = table.tag.page(start);
    const time = hasTimes ? table.time.page(start) : times;
    for (let row = start, at = start & ROW_MASK; row < end; row++, at++) {
      const partner = Math.min(peer[at], places.length - 1);
      if (partner < 0) continue;
      const place = places[partner]++;
      communicators[place] = communicator[at];
      tags[place] = tag[at];
      rows[place] = row;
      if (hasTimes) times[place] = time[at];
    }
  }
}
