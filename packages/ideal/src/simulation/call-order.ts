import { grown } from "@rankscope/core/internal";

/** Gathers entries for a stretch of calls in any order, and gives them back by call. Those of one call keep their order. */
export class CallOrder {
  length = 0;
  call = new Int32Array(1024);
  kind = new Uint8Array(1024);
  value = new Int32Array(1024);
  private order = new Int32Array(1024);
  private starts = new Int32Array(1024);

  add(call: number, kind: number, value: number): void {
    const at = this.length++;
    if (at === this.call.length) {
      this.call = grown(this.call, at + 1);
      this.kind = grown(this.kind, at + 1);
      this.value = grown(this.value, at + 1);
    }
    this.call[at] = call;
    this.kind[at] = kind;
    this.value[at] = value;
  }

  /** The entries' indices, by a counting sort. They are valid until the next `add`, which starts a new stretch. */
  take(firstCall: number, endCall: number): Int32Array {
    const { length, call } = this;
    this.order = grown(this.order, length);
    this.starts = grown(this.starts, endCall - firstCall + 1).fill(0, 0, endCall - firstCall + 1);
    const { order, starts } = this;
    for (let at = 0; at < length; at++) starts[call[at] - firstCall + 1]++;
    for (let index = 1; index < endCall - firstCall; index++) starts[index] += starts[index - 1];
    for (let at = 0; at < length; at++) order[starts[call[at] - firstCall]++] = at;
    this.length = 0;
    return order.subarray(0, length);
  }
}
