import { Reader } from "../tables/reader";
import { Writer } from "../tables/writer";
import { Values } from "../values";

@unmanaged
export class Calls extends Reader {
  readonly enter: Values<f64> = this.column<f64>("enter");
  readonly leave: Values<f64> = this.column<f64>("leave");
  readonly kind: Values<u8> = this.column<u8>("kind");
}

@unmanaged
export class Messages extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly completeCall: Values<i32> = this.column<i32>("completeCall");
  readonly peer: Values<i32> = this.column<i32>("peer");
  readonly partnerCall: Values<i32> = this.column<i32>("partnerCall");
  readonly partnerEnter: Values<f64> = this.column<f64>("partnerEnter");
  /** The present location's next row, and their end. */
  next: i32 = 0;
  last: i32 = 0;

  begin(location: i32): void {
    this.next = this.first(location);
    this.last = this.end(location);
  }
}

@unmanaged
export class Sends extends Messages {
  readonly bytes: Values<f64> = this.column<f64>("bytes");
}

@unmanaged
export class DependenceRows extends Writer {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly on: Values<i32> = this.column<i32>("on");
  readonly until: Values<f64> = this.column<f64>("until");
  readonly kind: Values<u8> = this.column<u8>("kind");
  readonly pattern: Values<u8> = this.column<u8>("pattern");
}
