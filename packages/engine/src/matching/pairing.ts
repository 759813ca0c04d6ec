// The second half of matching. Sender and receiver each work out the same pairs, and each writes only its own rows.
import type { RowTable } from "@rankscope/core";
import { grown, type PagedTable, ROW_MASK, RowPacker, type Rows } from "@rankscope/core/internal";
import { TupleIndex } from "../tuple-index.js";
import type { Mailbox, Messages, OUTBOX } from "./mailboxes.js";

export interface PairingSetup {
  readonly messages: Messages;
  readonly outbox: RowTable<typeof OUTBOX>;
  readonly inbox: Mailbox;
  readonly firstLocation: Int32Array;
  /** By rank: from these times on, some of its sends, and some of its receives, are not in the trace. */
  readonly sendsMissing: Float64Array;
  readonly receivesMissing: Float64Array;
}

/** One rank's `sends.receive` and `receives.send`, by location. */
export interface Paired {
  readonly sends: Rows[];
  readonly receives: Rows[];
  /** Of its receives: those that have a send, and those whose record precedes that of their send. */
  readonly matched: number;
  readonly backwards: number;
}

/** Rows of the two mailboxes: all that one rank sent to another, and all that this one received from it. */
interface Traffic {
  readonly sender: number;
  readonly receiver: number;
  readonly sent: number;
  readonly endSent: number;
  readonly received: number;
  readonly endReceived: number;
}

/** Pairs the k-th send started on each channel with the k-th receive posted. */
export class Pairing {
  private readonly packers = { sends: new RowPacker({ receive: "int32" }), receives: new RowPacker({ send: "int32" }) };
  /** By rank: where its mailbox was last looked at. */
  private readonly hints: { readonly outbox: Int32Array; readonly inbox: Int32Array };
  /** By row of the present side, from `base` on: its partner, and for a receive when that was sent. */
  private partners = new Int32Array(0);
  private sentAt = new Float64Array(0);
  private base = 0;
  private isSender = false;
  /** By send of some traffic: the next one on its channel. */
  private next = new Int32Array(0);
  private readonly channels = new TupleIndex();

  constructor(private readonly setup: PairingSetup) {
    this.hints = { outbox: new Int32Array(setup.outbox.first), inbox: new Int32Array(setup.inbox.first) };
  }

  pair(rank: number): Paired {
    const { firstLocation, messages } = this.setup;
    const sends = this.pairSide(rank, "sends");
    const receives = this.pairSide(rank, "receives");
    const counts = { matched: 0, backwards: 0 };
    for (let location = firstLocation[rank]; location < firstLocation[rank + 1]; location++)
      for (const block of messages.receives.blocksOf(location)) this.count(block, counts);
    return { sends, receives, ...counts };
  }

  private count(block: number, counts: { matched: number; backwards: number }): void {
    const { partners, sentAt } = this;
    const time = this.setup.messages.receives.time.page(block);
    for (let at = 0, place = block - this.base; at < time.length; at++, place++) {
      if (partners[place] < 0) continue;
      counts.matched++;
      if (time[at] < sentAt[place]) counts.backwards++;
    }
  }

  private pairSide(rank: number, side: "sends" | "receives"): Rows[] {
    const { messages, firstLocation, outbox, inbox } = this.setup;
    const table: PagedTable = messages[side];
    const [first, end] = [firstLocation[rank], firstLocation[rank + 1]];
    const length = end > first ? table.end[end - 1] - table.first[first] : 0;
    this.isSender = side === "sends";
    this.base = table.first[first];
    this.partners = grown(this.partners, length).fill(-1, 0, length);
    if (!this.isSender) this.sentAt = grown(this.sentAt, length);
    const [own, other] = this.isSender ? [outbox, inbox] : [inbox, outbox];
    const hints = this.isSender ? this.hints.inbox : this.hints.outbox;
    for (let row = own.first[rank], next = row; row < own.end[rank]; row = next) {
      const peer = own.peer.get(row);
      next = own.peer.search(row, own.end[rank], peer + 1, row + 1);
      if (peer === other.first.length) break;
      const from = other.peer.search(other.first[peer], other.end[peer], rank, hints[peer]);
      const to = other.peer.search(from, other.end[peer], rank + 1, from + next - row);
      hints[peer] = to;
      this.pairTraffic(
        this.isSender
          ? { sender: rank, receiver: peer, sent: row, endSent: next, received: from, endReceived: to }
          : { sender: peer, receiver: rank, sent: from, endSent: to, received: row, endReceived: next },
      );
    }
    return table.first.slice(first, end).map((start, thread) => {
      const rows = table.end[first + thread] - start;
      this.packers[side].addColumns([this.partners.subarray(start - this.base)], rows);
      return this.packers[side].take(rows);
    });
  }

  /** Messages are mostly received in the order in which they were sent, and then need no queues. */
  private pairTraffic(traffic: Traffic): void {
    const { sent, endSent, received, endReceived } = traffic;
    const count = endSent - sent;
    let done = 0;
    for (let step = 1; count === endReceived - received && done < count && step > 0; done += step)
      step = this.pairInOrder(sent + done, received + done, count - done);
    if (done < count) this.pairByChannel(traffic, done);
  }

  /** Goes on to the end of a page, or to the first pair that disagrees. Returns how many it took. */
  private pairInOrder(sent: number, received: number, most: number): number {
    const { outbox, inbox } = this.setup;
    const { partners, sentAt, base, isSender } = this;
    const [sentIn, sentTag, sends] = [outbox.communicator.page(sent), outbox.tag.page(sent), outbox.row.page(sent)];
    const receivedIn = inbox.communicator.page(received);
    const receivedTag = inbox.tag.page(received);
    const receives = inbox.row.page(received);
    const time = isSender ? sentAt : outbox.time.page(sent);
    const from = sent & ROW_MASK;
    const shift = (received & ROW_MASK) - from;
    const end = Math.min(from + most, sends.length, receives.length - shift);
    let at = from;
    for (; at < end && sentIn[at] === receivedIn[at + shift] && sentTag[at] === receivedTag[at + shift]; at++) {
      if (isSender) partners[sends[at] - base] = receives[at + shift];
      else {
        partners[receives[at + shift] - base] = sends[at];
        sentAt[receives[at + shift] - base] = time[at];
      }
    }
    return at - from;
  }

  /** Within one communicator and tag, messages keep their order. The first `done` are paired already. */
  private pairByChannel(traffic: Traffic, done: number): void {
    const { outbox, inbox } = this.setup;
    const { sent, endSent, received, endReceived } = traffic;
    const { channels } = this;
    channels.clear();
    this.next = grown(this.next, endSent - sent);
    /** By channel: its next send, and how many more sends than receives it has. */
    const [heads, surplus]: number[][] = [[], []];
    // Backwards, so that each queue ends up with its earliest send in front.
    for (let row = endSent - 1; row >= sent + done; row--) {
      const channel = channels.numberOf(outbox.communicator.get(row), outbox.tag.get(row), 0, 0);
      this.next[row - sent] = heads[channel] ?? -1;
      heads[channel] = row;
      surplus[channel] = (surplus[channel] ?? 0) + 1;
    }
    for (let row = received + done; row < endReceived; row++) {
      const channel = channels.numberOf(inbox.communicator.get(row), inbox.tag.get(row), 0, 0);
      surplus[channel] = (surplus[channel] ?? 0) - 1;
      const send = heads[channel] ?? -1;
      if (send < 0) continue;
      heads[channel] = this.next[send - sent];
      this.note(send, row);
    }
    if (surplus.some((more) => more !== 0)) this.dropDoubtful(traffic, surplus);
  }

  private note(sent: number, received: number): void {
    const { outbox, inbox } = this.setup;
    const [send, receive] = [outbox.row.get(sent), inbox.row.get(received)];
    if (this.isSender) this.partners[send - this.base] = receive;
    else {
      this.partners[receive - this.base] = send;
      this.sentAt[receive - this.base] = outbox.time.get(sent);
    }
  }

  /** After a record went missing from the middle of a channel, counting pairs the wrong messages. Better none. */
  private dropDoubtful(traffic: Traffic, surplus: readonly number[]): void {
    const { messages, outbox, inbox, sendsMissing, receivesMissing } = this.setup;
    const { calls, sends, receives } = messages;
    const { partners, base, isSender } = this;
    const [own, first, end] = isSender
      ? [outbox, traffic.sent, traffic.endSent]
      : [inbox, traffic.received, traffic.endReceived];
    for (let at = first; at < end; at++) {
      const row = own.row.get(at);
      const partner = partners[row - base];
      if (partner < 0 || !surplus[this.channels.find(own.communicator.get(at), own.tag.get(at), 0, 0)]) continue;
      const posted = calls.enter.get(receives.call.get(isSender ? partner : row));
      const sent = sends.time.get(isSender ? row : partner);
      if (posted > receivesMissing[traffic.receiver] || sent > sendsMissing[traffic.sender]) partners[row - base] = -1;
    }
  }
}
