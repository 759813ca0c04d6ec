import { Values } from "../values";
import { Reader } from "./reader";

/** When each call was made, and where. */
@unmanaged
export class Calls extends Reader {
  readonly enter: Values<f64> = this.column<f64>("enter");
  readonly leave: Values<f64> = this.column<f64>("leave");
  readonly callPath: Values<i32> = this.column<i32>("callPath");
}
