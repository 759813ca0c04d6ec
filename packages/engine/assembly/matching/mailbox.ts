// The first half of matching: a band of ranks sorts its sends, or its receives, by channel. What two bands exchanged
// then lies in one piece on either side, so the second half reads in order however many partners a rank has.
import { CANCELLED } from "../../../core/src/model/kinds";
import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { Keyed } from "../keyed";
import { arrayOf, keepList } from "../tables/arrays";
import { Reader } from "../tables/reader";
import { Writer } from "../tables/writer";
import { List, Values } from "../values";
import { Channel, Piece } from "./channel";

@unmanaged
class Envelopes extends Reader {
  readonly peer: Values<i32> = this.column<i32>("peer");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly tag: Values<i32> = this.column<i32>("tag");
}

@unmanaged
class Starts extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly time: Values<f64> = this.column<f64>("time");
}

@unmanaged
class Completions extends Reader {
  readonly call: Values<i32> = this.column<i32>("completeCall");
}

@unmanaged
class Calls extends Reader {
  readonly enter: Values<f64> = this.column<f64>("enter");
}

@unmanaged
class Mail extends Writer {
  readonly row: Values<i32> = this.column<i32>("row");
  readonly call: Values<i32> = this.column<i32>("call");
  readonly enter: Values<f64> = this.column<f64>("enter");
  readonly time: Values<f64> = this.column<f64>("time");
}

@unmanaged
class Channels extends Writer {
  readonly sender: Values<i32> = this.column<i32>("sender");
  readonly receiver: Values<i32> = this.column<i32>("receiver");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly tag: Values<i32> = this.column<i32>("tag");
  readonly count: Values<i32> = this.column<i32>("count");
  readonly sure: Values<i32> = this.column<i32>("sure");
}

/** The mail that is being put in order, for the comparison. */
let compared!: Mail;

function permute<T>(values: Values<T>, order: StaticArray<i32>, start: i32, spare: Values<T>): void {
  for (let at = 0; at < order.length; at++) spare[at] = values[order[at]];
  values.from(start).copy(spare, order.length);
}

/** Several threads may use one channel. MPI then takes its messages in the order in which their calls began. */
function orderByTime(mail: Mail, start: i32, count: i32): void {
  let at = start + 1;
  while (at < start + count && mail.enter[at - 1] <= mail.enter[at]) at++;
  if (at >= start + count) return;
  const order = new StaticArray<i32>(count);
  for (at = 0; at < count; at++) order[at] = start + at;
  compared = mail;
  order.sort((a: i32, b: i32): i32 => i32(Math.sign(compared.enter[a] - compared.enter[b])) || a - b);
  const spare = Values.of<f64>(count);
  permute(mail.row, order, start, changetype<Values<i32>>(spare));
  permute(mail.call, order, start, changetype<Values<i32>>(spare));
  permute(mail.enter, order, start, spare);
  permute(mail.time, order, start, spare);
}

@unmanaged
class Sorter {
  /** Receives that were posted and never completed. */
  open: i32 = 0;
  private readonly envelopes: Envelopes = new Envelopes("messages");
  private readonly starts: Starts = new Starts("messages");
  private readonly completions: Completions = new Completions("messages");
  private readonly calls: Calls = new Calls("calls");
  private readonly rankOf: Values<i32> = arrayOf<i32>("rankOf");
  /** By rank: from this time on, some of its messages are not in the trace. */
  private readonly missingFrom: Values<f64> = arrayOf<f64>("measurementOff");
  private readonly channels: Keyed<Channel> = new Keyed<Channel>();

  constructor(private readonly isInbox: bool) {}

  sort(firstLocation: i32, endLocation: i32, ranks: i32, bands: i32): void {
    const envelopes = this.envelopes;
    let rows = 0;
    for (let at = firstLocation; at < endLocation; at++) rows += envelopes.end(at) - envelopes.first(at);
    // For each row in turn: its channel, or its peer if that is negative.
    const numbers = Values.of<i32>(rows);
    for (let at = firstLocation, next = numbers; at < endLocation; at++) {
      for (let block = envelopes.first(at); block < envelopes.end(at); block += BLOCK_ROWS)
        next = this.count(block, this.rankOf[at], next);
    }
    const order = this.arrange(ranks, bands);
    const mail = new Mail("mail", rows);
    for (let at = firstLocation, next = numbers; at < endLocation; at++) {
      for (let block = envelopes.first(at); block < envelopes.end(at); block += BLOCK_ROWS)
        next = this.place(block, this.rankOf[at], next, mail);
    }
    this.write(
      order,
      mail,
      endLocation - firstLocation > this.rankOf[endLocation - 1] - this.rankOf[firstLocation] + 1,
    );
  }

  private count(block: i32, rank: i32, numbers: Values<i32>): Values<i32> {
    const envelopes = this.envelopes;
    const channels = this.channels;
    const isInbox = this.isInbox;
    envelopes.seek(block);
    for (let at = 0, rows = envelopes.rows; at < rows; at++) {
      const peer = envelopes.peer[at];
      numbers[at] = peer;
      if (peer < 0) continue;
      const sender = select(peer, rank, isInbox);
      const number = channels.numberOf(sender, peer + rank - sender, envelopes.communicator[at], envelopes.tag[at]);
      channels.records[number].count++;
      numbers[at] = number;
    }
    return numbers.from(envelopes.rows);
  }

  /** Sorts the channels by the band of their other side, and gives each its place. Peers that the run lacks come last. */
  private arrange(ranks: i32, bands: i32): Values<i32> {
    const channels = this.channels.records;
    const bandOfRank = arrayOf<i32>("bandOfRank");
    const ends = Values.zeros<i32>(bands + 2);
    for (let at = 0; at < channels.length; at++) {
      const peer = this.isInbox ? channels[at].first : channels[at].second;
      channels[at].start = peer < ranks ? bandOfRank[peer] : bands;
      ends[channels[at].start + 1] += 1;
    }
    for (let band = 0; band < bands; band++) ends[band + 1] += ends[band];
    const order = Values.of<i32>(channels.length);
    for (let at = 0; at < channels.length; at++) {
      const band = channels[at].start;
      order[ends[band]] = at;
      ends[band] += 1;
    }
    const pieces = new List<Piece>();
    for (let at = 0, start = 0, last = -1; at < channels.length; at++) {
      const channel = channels[order[at]];
      if (channel.start !== last && channel.start < bands) {
        const piece = pieces.push();
        piece.band = last = channel.start;
        piece.firstChannel = at;
        piece.endChannel = ends[last];
        piece.firstMessage = start;
      }
      channel.start = start;
      start += channel.count;
    }
    keepList("pieces", pieces);
    return order;
  }

  /** Moves each channel's `start` on to its end. */
  private place(block: i32, rank: i32, numbers: Values<i32>, mail: Mail): Values<i32> {
    const starts = this.starts;
    const calls = this.calls;
    const channels = this.channels.records.all;
    starts.seek(block);
    for (let at = 0, rows = starts.rows; at < rows; at++) {
      const call = starts.call[at];
      if (numbers[at] < 0) {
        if (this.isInbox && numbers[at] !== CANCELLED) this.noteIfOpen(block + at, call, rank);
        continue;
      }
      const enter = calls.enter[calls.seek(call)];
      const place = channels[numbers[at]].start++;
      mail.row[place] = block + at;
      mail.call[place] = call;
      mail.enter[place] = enter;
      mail.time[place] = starts.time[at];
    }
    return numbers.from(starts.rows);
  }

  private noteIfOpen(row: i32, call: i32, rank: i32): void {
    if (this.completions.call[this.completions.seek(row)] >= 0) return;
    this.open++;
    this.missingFrom[rank] = min(this.missingFrom[rank], this.calls.enter[this.calls.seek(call)]);
  }

  private write(order: Values<i32>, mail: Mail, hasThreads: bool): void {
    const channels = this.channels.records;
    const table = new Channels("channels");
    const times = this.isInbox ? mail.enter : mail.time;
    let end = 0;
    for (let index = 0; index < channels.length; index++) {
      const channel = channels[order[index]];
      const start = end;
      end += channel.count;
      if (hasThreads) orderByTime(mail, start, channel.count);
      const missingFrom = this.missingFrom[this.isInbox ? channel.second : channel.first];
      let endSure = end;
      while (endSure > start && times[endSure - 1] > missingFrom) endSure--;
      const at = table.add();
      table.sender[at] = channel.first;
      table.receiver[at] = channel.second;
      table.communicator[at] = channel.third;
      table.tag[at] = channel.fourth;
      table.count[at] = channel.count;
      table.sure[at] = endSure - start;
    }
    table.end();
    mail.endWith(0, end);
  }
}

/** Returns how many receives were never completed. */
export function sortMail(isInbox: bool, firstLocation: i32, endLocation: i32, ranks: i32, bands: i32): i32 {
  const sorter = new Sorter(isInbox);
  sorter.sort(firstLocation, endLocation, ranks, bands);
  return sorter.open;
}
