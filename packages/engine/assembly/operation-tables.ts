// The tables of core's `Operations` that nearly every event adds to.
import { BLOCK_ROWS } from "../../core/src/store/page-format";
import { Writer } from "./tables/writer";
import { Values } from "./values";

/** A request is mostly completed soon after its start, so the last rows stay when a block is handed over. */
export const ROOM: i32 = BLOCK_ROWS + 1024;

@unmanaged
export class Calls extends Writer {
  readonly enter: Values<f64> = this.column<f64>("enter");
  readonly leave: Values<f64> = this.column<f64>("leave");
  readonly callPath: Values<i32> = this.column<i32>("callPath");
  readonly kind: Values<u8> = this.column<u8>("kind");
}

@unmanaged
export class Receives extends Writer {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly completeCall: Values<i32> = this.column<i32>("completeCall");
  readonly peer: Values<i32> = this.column<i32>("peer");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly tag: Values<i32> = this.column<i32>("tag");
  readonly time: Values<f64> = this.column<f64>("time");
}

@unmanaged
export class Sends extends Receives {
  readonly bytes: Values<f64> = this.column<f64>("bytes");
}

@unmanaged
export class Collectives extends Writer {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly completeCall: Values<i32> = this.column<i32>("completeCall");
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly operation: Values<u8> = this.column<u8>("operation");
  readonly root: Values<i32> = this.column<i32>("root");
  readonly sent: Values<f64> = this.column<f64>("sent");
  readonly received: Values<f64> = this.column<f64>("received");
  readonly enter: Values<f64> = this.column<f64>("enter");
  readonly begin: Values<f64> = this.column<f64>("begin");
  readonly finish: Values<f64> = this.column<f64>("finish");
}
