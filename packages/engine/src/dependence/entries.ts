import { grown } from "@rankscope/core/internal";
import { NO_PATTERN } from "./rows.js";

/** As `HostEntry` in assembly/dependence/entries.ts. */
const FIELDS = 5;

/** Rows of the dependence table on their way to the kernel, which sorts them. They may come in any order of calls. */
export class Entries {
  length = 0;
  private values = new Float64Array(256 * FIELDS);

  add(call: number, kind: number, on = 0, pattern: number = NO_PATTERN, until = 0): void {
    const at = FIELDS * this.length++;
    if (at === this.values.length) this.values = grown(this.values, at + FIELDS);
    const { values } = this;
    values[at] = call;
    values[at + 1] = kind;
    values[at + 2] = on;
    values[at + 3] = pattern;
    values[at + 4] = until;
  }

  /** Valid until more are added. */
  take(): Uint8Array {
    const bytes = new Uint8Array(this.values.buffer, 0, 8 * FIELDS * this.length);
    this.length = 0;
    return bytes;
  }
}
