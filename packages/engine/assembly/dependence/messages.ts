// Who waits for whom in a message. Both functions take the rows of one block that were started before `endCall`, and
// say whether they have met a later one.
import { CallKind, isBuffered, isSynchronous } from "../../../core/src/model/kinds";
import { ROW_MASK } from "../../../core/src/store/page-format";
import { Dependence, INFERRED, NO_PATTERN } from "../../src/dependence/kinds";
import { integerOf } from "../tables/arrays";
import { Entries, Entry, Source } from "./entries";
import { Calls, Messages, Sends } from "./tables";

/** A send of this many bytes waits for its receive to be posted, even on the ideal network. */
const EAGER_LIMIT: f64 = 32768;

@unmanaged
export class MessageRules {
  private readonly lateSender: i32 = integerOf("late-sender");
  private readonly lateReceiver: i32 = integerOf("late-receiver");
  private readonly lateReceiverInSendrecv: i32 = integerOf("late-receiver-sendrecv");

  constructor(
    private readonly entries: Entries,
    private readonly calls: Calls,
  ) {}

  /**
   * A receive ends once its send has started. Waiting for that is Late Sender.
   *
   *   sender    ......SS..
   *   receiver  ..RRRRRRR.
   *               ^^^^
   */
  addReceives(receives: Messages, endCall: i32): bool {
    const entries = this.entries;
    const first = receives.seek(receives.next);
    let at = first;
    for (; at < receives.rows && receives.call[at] < endCall; at++) {
      const call = receives.completeCall[at];
      const sendCall = receives.partnerCall[at];
      if (call < 0 || receives.peer[at] < 0) continue;
      if (sendCall < 0) entries.add(Source.Receives, call, Dependence.Unknown, 0, NO_PATTERN, 0);
      else entries.add(Source.Receives, call, Dependence.Call, sendCall, this.lateSender, receives.partnerEnter[at]);
    }
    receives.next += at - first;
    return at < receives.rows;
  }

  /**
   * A long or synchronous send ends once its receive is posted, unless the trace shows that it did not wait. Waiting
   * for that is Late Receiver.
   *
   *   sender    ..SSSSSSS.
   *   receiver  ......RRR.
   *               ^^^^
   */
  addSends(sends: Sends, endCall: i32): bool {
    const entries = this.entries;
    const first = sends.seek(sends.next);
    let at = first;
    for (; at < sends.rows && sends.call[at] < endCall; at++) {
      const call = sends.completeCall[at];
      if (call < 0) continue;
      const kind = i32(this.calls.kind[sends.call[at] & ROW_MASK]);
      let waiting: i32 = kind === CallKind.Send ? Dependence.RecordedCall | INFERRED : Dependence.Observed;
      if (isSynchronous(kind) || (sends.bytes[at] >= EAGER_LIMIT && !isBuffered(kind)))
        waiting = Dependence.Call | INFERRED;
      const post = sends.partnerCall[at];
      if (post >= 0) entries.add(Source.Sends, call, waiting, post, NO_PATTERN, sends.partnerEnter[at]).isSend = 1;
      else if (waiting !== Dependence.Observed && sends.peer[at] >= 0)
        entries.add(Source.Sends, call, Dependence.Unknown, 0, NO_PATTERN, 0);
    }
    sends.next += at - first;
    return at < sends.rows;
  }

  /** For the call at some place in the present block. A call of no length at the very time of the posting did not wait. */
  @inline judgeSend(entry: Entry, at: i32): void {
    const enter = this.calls.enter[at];
    const leave = this.calls.leave[at];
    const posted = entry.until;
    const mayWait = i32(entry.kind) === (Dependence.Call | INFERRED) || posted > enter;
    if (!mayWait || posted > leave || (posted === leave && enter === leave)) {
      entry.kind = u8(Dependence.None);
      entry.on = 0;
      entry.until = 0;
    } else if (posted > enter && posted < leave) entry.pattern = u8(this.lateReceiverIn(this.calls.kind[at]));
  }

  private lateReceiverIn(kind: i32): i32 {
    if (kind === CallKind.Sendrecv) return this.lateReceiverInSendrecv;
    const blocks =
      kind === CallKind.Send || kind === CallKind.Ssend || kind === CallKind.Wait || kind === CallKind.Test;
    return blocks ? this.lateReceiver : NO_PATTERN;
  }
}
