import { SLACK_BYTES } from "../../../core/assembly/page";
import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { Reader } from "../../../engine/assembly/tables/reader";
import { Values } from "../../../engine/assembly/values";

/** Where a location's rows lie that are kept at hand. */
@unmanaged
export class Window {
  first: i32;
  end: i32;
  /** From a row to its place in the columns. */
  shift: i32;
}

/** The wait states. Every step reads a slab's rows, so those are kept behind the present block, as far as room lasts. */
@unmanaged
export class Waits extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly cause: Values<i32> = this.column<i32>("cause");
  readonly callPath: Values<i32> = this.column<i32>("callPath");
  readonly pattern: Values<u8> = this.column<u8>("pattern");
  readonly start: Values<f64> = this.column<f64>("start");
  readonly ticks: Values<f64> = this.column<f64>("ticks");
  readonly due: Values<f64> = this.column<f64>("due");
  /** Unpacking may write a little past a block. */
  private used: i32 = BLOCK_ROWS + SLACK_BYTES;

  @inline keyAt(at: i32): f64 {
    return this.due[at];
  }

  /** A row's place in the columns. One outside its window is there until another block is read. */
  @inline placeOf(window: Window, row: i32): i32 {
    return row >= window.first && row < window.end ? row + window.shift : this.seek(row);
  }

  /** Adds some rows of the present block to a window. */
  keep(window: Window, first: i32, count: i32): void {
    if (window.end === 0) window.first = window.end = first;
    if (window.end !== first || this.used + count > this.room) return;
    window.shift = this.used - first;
    window.end += count;
    this.copyRows(this.seek(first), count, this.used);
    this.used += count;
  }
}
