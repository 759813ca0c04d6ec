// The second half of matching: the k-th send of a channel is paired with its k-th receive. Sender and receiver each
// work out the same pairs, and each writes only its own rows.
import { BLOCK_ROWS, BLOCK_SHIFT, ROW_MASK } from "../../../core/src/store/page-format";
import { Keyed } from "../keyed";
import { listOf } from "../tables/arrays";
import { Reader } from "../tables/reader";
import { Writer } from "../tables/writer";
import { Values } from "../values";
import { Channel, Piece } from "./channel";

@unmanaged
class Channels extends Reader {
  readonly sender: Values<i32> = this.column<i32>("sender");
  readonly receiver: Values<i32> = this.column<i32>("receiver");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly tag: Values<i32> = this.column<i32>("tag");
  readonly count: Values<i32> = this.column<i32>("count");
  readonly sure: Values<i32> = this.column<i32>("sure");
}

/** Only the receiver compares the times of the two records. */
@unmanaged
class Mail extends Reader {
  readonly row: Values<i32> = this.column<i32>("row");
  time: Values<f64> = changetype<Values<f64>>(0);

  addTimes(): void {
    this.time = this.column<f64>("time");
  }
}

@unmanaged
class OtherMail extends Mail {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly enter: Values<f64> = this.column<f64>("enter");
}

@unmanaged
class Partners extends Writer {
  readonly call: Values<i32> = this.column<i32>("partnerCall");
  readonly enter: Values<f64> = this.column<f64>("partnerEnter");
  row: Values<i32> = changetype<Values<i32>>(0);

  begin(rowName: string, rows: i32): void {
    this.row = this.column<i32>(rowName).fill(-1, rows);
    this.call.fill(-1, rows);
    this.enter.fill(0, rows);
  }
}

/** Of the last band that was paired: its messages that have a partner, and the receives that precede their send. */
let matched: i32 = 0;
let backwards: i32 = 0;

@unmanaged
class Pairing {
  private readonly channels: Keyed<Channel> = new Keyed<Channel>();
  private readonly otherChannels: Channels = new Channels("otherChannels");
  private readonly other: OtherMail;
  private readonly partners: Partners;
  /** For each message of the band's own mailbox: its place in `partners`, and the time of its record. */
  private readonly places: Values<i32>;
  private readonly times: Values<f64>;

  constructor(
    private readonly isInbox: bool,
    rows: i32,
  ) {
    this.other = new OtherMail("otherMail");
    this.partners = new Partners("partners", rows);
    this.places = Values.of<i32>(rows);
    this.times = Values.of<f64>(isInbox ? rows : 0);
    this.partners.begin(isInbox ? "send" : "receive", rows);
    if (isInbox) this.other.addTimes();
  }

  loadChannels(band: i32): void {
    const own = new Channels("ownChannels");
    for (let row = own.first(band), end = own.end(band), start = 0; row < end; row++) {
      const at = own.seek(row);
      const channel = this.channels.at(own.sender[at], own.receiver[at], own.communicator[at], own.tag[at]);
      channel.count = own.count[at];
      channel.sure = own.sure[at];
      channel.start = start;
      start += channel.count;
    }
  }

  /** `placeOfBlock` says where each block of the band's rows begins in `partners`. */
  loadMail(own: Mail, block: i32, into: i32, placeOfBlock: Values<i32>): void {
    own.seek(block);
    const places = this.places.from(into);
    for (let at = 0, rows = own.rows; at < rows; at++)
      places[at] = placeOfBlock[own.row[at] >> BLOCK_SHIFT] + (own.row[at] & ROW_MASK);
    if (this.isInbox) this.times.from(into).copy(own.time, own.rows);
  }

  pair(piece: Piece): void {
    const other = this.otherChannels;
    for (let row = piece.firstChannel, message = piece.firstMessage; row < piece.endChannel; row++) {
      const at = other.seek(row);
      const number = this.channels.find(other.sender[at], other.receiver[at], other.communicator[at], other.tag[at]);
      if (number >= 0) {
        const own = this.channels.records[number];
        // After a record went missing from the middle of a channel, counting pairs the wrong messages. Better none.
        const count = own.count === other.count[at] ? own.count : min(own.sure, other.sure[at]);
        for (let done = 0; done < count; ) done += this.pairInBlock(own.start + done, message + done, count - done);
        matched += count;
      }
      message += other.count[at];
    }
  }

  /** Returns how many it took. */
  private pairInBlock(start: i32, message: i32, most: i32): i32 {
    const other = this.other;
    const partners = this.partners;
    const first = other.seek(message);
    const end = min(first + most, other.rows);
    const places = this.places.from(start - first);
    for (let at = first; at < end; at++) {
      const place = places[at];
      partners.row[place] = other.row[at];
      partners.call[place] = other.call[at];
      partners.enter[place] = other.enter[at];
    }
    if (this.isInbox) {
      const times = this.times.from(start - first);
      let early = 0;
      for (let at = first; at < end; at++) early += i32(times[at] < other.time[at]);
      backwards += early;
    }
    return end - first;
  }

  write(first: i32, rows: i32): void {
    this.partners.endWith(first, rows);
  }
}

/** Returns how many of the band's messages have a partner. */
export function pairMail(isInbox: bool, band: i32, firstLocation: i32, endLocation: i32): i32 {
  const messages = new Reader("messages");
  const firstBlock = messages.first(firstLocation) >> BLOCK_SHIFT;
  const blocks = (messages.end(endLocation - 1) >> BLOCK_SHIFT) + 1 - firstBlock;
  const placeOfBlock = Values.of<i32>(blocks).from(-firstBlock);
  let rows = 0;
  for (let location = firstLocation; location < endLocation; location++) {
    for (let block = messages.first(location), end = messages.end(location); block < end; block += BLOCK_ROWS) {
      placeOfBlock[block >> BLOCK_SHIFT] = rows;
      rows += min(BLOCK_ROWS, end - block);
    }
  }
  const pairing = new Pairing(isInbox, rows);
  pairing.loadChannels(band);
  const own = new Mail("ownMail");
  if (isInbox) own.addTimes();
  for (let first = own.first(band), block = first; block < own.end(band); block += BLOCK_ROWS)
    pairing.loadMail(own, block, block - first, placeOfBlock);
  const pieces = listOf<Piece>("pieces");
  for (let at = 0; at < pieces.length; at++) pairing.pair(pieces[at]);
  for (let location = firstLocation, first = 0; location < endLocation; location++) {
    const length = messages.end(location) - messages.first(location);
    pairing.write(first, length);
    first += length;
  }
  return matched;
}

export function receivedBackwards(): i32 {
  return backwards;
}
