import type { RowWriter } from "@rankscope/core";
import { grown } from "@rankscope/core/internal";
import { CallOrder } from "./call-order.js";
import { type DEPENDENCE_ROWS, Dependence, NO_PATTERN } from "./rows.js";

/** Gathers one rank's rows of the dependence table in any order, and writes them by call. */
export class Entries {
  private readonly order = new CallOrder();
  private until = new Float64Array(1024);
  private pattern = new Uint8Array(1024);
  private sorted: Int32Array = new Int32Array(0);
  private written = 0;

  add(call: number, kind: number, on = 0, pattern: number = NO_PATTERN, until = 0): void {
    const at = this.order.length;
    this.order.add(call, kind, on);
    if (at === this.until.length) {
      this.until = grown(this.until, at + 1);
      this.pattern = grown(this.pattern, at + 1);
    }
    this.until[at] = until;
    this.pattern[at] = pattern;
  }

  /** Ends a rank, whose calls are those from `firstCall` up to `endCall`. */
  sort(firstCall: number, endCall: number): void {
    this.sorted = this.order.take(firstCall, endCall);
    this.written = 0;
  }

  /** Writes the rows of the rank's next location. That a call waits for nothing is said only if nothing else is. */
  write(endCall: number, writer: RowWriter<typeof DEPENDENCE_ROWS>): void {
    const { sorted, until, pattern } = this;
    const { call, kind, value } = this.order;
    const { call: calls, on: ons, until: untils, kind: kinds, pattern: patterns } = writer.last;
    let index = this.written;
    for (let previous = -1; index < sorted.length; index++) {
      const entry = sorted[index];
      if (call[entry] >= endCall) break;
      if (kind[entry] === Dependence.None && call[entry] === previous) continue;
      const at = writer.add();
      calls[at] = previous = call[entry];
      ons[at] = value[entry];
      untils[at] = until[entry];
      kinds[at] = kind[entry];
      patterns[at] = pattern[entry];
    }
    this.written = index;
  }
}
