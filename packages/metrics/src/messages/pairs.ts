import type { Table } from "@rankscope/core";

/** Point-to-point traffic by sender and receiver, in plain columns, as there may be millions of pairs. */
export class Pairs {
  readonly sender: number[] = [];
  /** -1 where the trace does not say. */
  readonly receiver: number[] = [];
  readonly messages: number[] = [];
  readonly bytes: number[] = [];
  /** Of the messages whose receipt is known. */
  readonly timedBytes: number[] = [];
  readonly seconds: number[] = [];

  add(sender: number, receiver: number): number {
    this.receiver.push(receiver);
    this.messages.push(0);
    this.bytes.push(0);
    this.timedBytes.push(0);
    this.seconds.push(Number.NaN);
    return this.sender.push(sender) - 1;
  }

  table(note?: string): Table {
    const { sender, receiver, messages, bytes, timedBytes, seconds } = this;
    const order = Int32Array.from(sender.keys()).sort(
      (a, b) => bytes[b] - bytes[a] || sender[a] - sender[b] || receiver[a] - receiver[b],
    );
    const column = (value: (row: number) => number): Float64Array => {
      const values = new Float64Array(order.length);
      for (let at = 0; at < order.length; at++) values[at] = value(order[at]);
      return values;
    };
    const detail = seconds.every(Number.isNaN);
    const rate = (row: number): number => (seconds[row] > 0 ? timedBytes[row] / seconds[row] : Number.NaN);
    return {
      name: "pairs",
      title: "Sender by receiver",
      note: detail ? undefined : note,
      columns: [
        { name: "sender", unit: "rank", values: column((row) => sender[row]) },
        { name: "receiver", unit: "rank", values: column((row) => (receiver[row] < 0 ? Number.NaN : receiver[row])) },
        { name: "messages", unit: "count", values: column((row) => messages[row]) },
        { name: "bytes", unit: "bytes", values: column((row) => bytes[row]) },
        { name: "seconds", unit: "seconds", label: "Time", detail, values: column((row) => seconds[row]) },
        { name: "bytesPerSecond", unit: "bytesPerSecond", label: "Rate", detail, values: column(rate) },
      ],
    };
  }
}
