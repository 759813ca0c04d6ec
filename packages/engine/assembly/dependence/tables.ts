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
class Operations extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly completeCall: Values<i32> = this.column<i32>("completeCall");
  /** The present location's next row, and their end. */
  next: i32 = 0;
  last: i32 = 0;

  moveTo(location: i32): void {
    this.next = this.first(location);
    this.last = this.end(location);
  }
}

@unmanaged
export class Collectives extends Operations {
  readonly instance: Values<i32> = this.column<i32>("instance");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly operation: Values<u8> = this.column<u8>("operation");
  readonly root: Values<i32> = this.column<i32>("root");
  readonly sent: Values<f64> = this.column<f64>("sent");
  readonly received: Values<f64> = this.column<f64>("received");
  readonly begin: Values<f64> = this.column<f64>("begin");
  readonly finish: Values<f64> = this.column<f64>("finish");
}

@unmanaged
export class Messages extends Operations {
  readonly peer: Values<i32> = this.column<i32>("peer");
  readonly partnerCall: Values<i32> = this.column<i32>("partnerCall");
  readonly partnerEnter: Values<f64> = this.column<f64>("partnerEnter");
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
