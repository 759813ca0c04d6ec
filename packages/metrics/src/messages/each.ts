import {
  CANCELLED,
  COMMUNICATION,
  callPathNamer,
  formatCount,
  InputError,
  type Run,
  SCOPE,
  type Table,
} from "@rankscope/core";

/** A result is held in memory, at about 100 bytes a row here. */
const MAX_LISTED = 5_000_000;

/** The table `messages`: each of the `count` selected messages, by the time of its send. */
export async function eachMessageTable(run: Run, count: number): Promise<Table> {
  if (count > MAX_LISTED) {
    throw new InputError(
      `${run.path}: --each lists at most ${formatCount(MAX_LISTED)} messages, and this has ${formatCount(count)}. ` +
        "Narrow it with --from, --to, --steps or --ranks.",
    );
  }
  const [{ sends, receives, calls, rankOf, start }, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SCOPE),
  ]);
  const [sender, receiver, tag, bytes, sent, received] = Array.from({ length: 6 }, () => new Float64Array(count));
  const [callPath, communicator] = [new Int32Array(count), new Int32Array(count)];
  const secondsAt = (ticks: number): number => (ticks - start) / run.ticksPerSecond;
  let at = 0;
  for (const [location, rank] of rankOf.entries()) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const peer = sends.peer.get(row);
      const node = calls.callPath.get(sends.call.get(row));
      if (peer === CANCELLED || !scope.holds(rank, node, sends.time.get(row))) continue;
      const receive = sends.receive.get(row);
      sender[at] = rank;
      receiver[at] = peer < 0 ? Number.NaN : peer;
      tag[at] = sends.tag.get(row);
      bytes[at] = sends.bytes.get(row);
      sent[at] = secondsAt(sends.time.get(row));
      received[at] = receive < 0 ? Number.NaN : secondsAt(receives.time.get(receive));
      callPath[at] = node;
      communicator[at++] = sends.communicator.get(row);
    }
  }
  const order = Int32Array.from(sent.keys()).sort((a, b) => sent[a] - sent[b] || a - b);
  const sorted = (column: Float64Array): Float64Array => column.map((_, row) => column[order[row]]);
  const namesOf = callPathNamer(run);
  const names = new Map([...new Set(callPath)].map((node) => [node, namesOf(node)]));
  const { communicators } = run.definitions;
  return {
    name: "messages",
    title: "Each message",
    note: "Times count from the run's first event.",
    columns: [
      { name: "sender", unit: "rank", values: sorted(sender) },
      { name: "receiver", unit: "rank", values: sorted(receiver) },
      {
        name: "communicator",
        unit: "text",
        detail: true,
        values: Array.from(order, (row) => communicators[communicator[row]]?.name ?? null),
      },
      { name: "tag", unit: "count", values: sorted(tag) },
      { name: "bytes", unit: "bytes", values: sorted(bytes) },
      { name: "sendSeconds", unit: "seconds", label: "Sent", values: sorted(sent) },
      { name: "receiveSeconds", unit: "seconds", label: "Received", values: sorted(received) },
      {
        name: "seconds",
        unit: "seconds",
        label: "Time",
        values: sorted(received.map((time, row) => Math.max(0, time - sent[row]))),
      },
      {
        name: "callPath",
        unit: "callPath",
        detail: true,
        values: Array.from(order, (row) => names.get(callPath[row]) ?? null),
      },
    ],
  };
}
