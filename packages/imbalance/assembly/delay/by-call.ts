import { Values } from "../../../engine/assembly/values";

/** An integer for each of some calls. Its memory is used for one location after the other. */
@unmanaged
export class ByCall {
  private room: i32 = 0;
  private values: Values<i32> = changetype<Values<i32>>(0);

  /** They are not cleared. */
  between(firstCall: i32, lastCall: i32): Values<i32> {
    if (lastCall - firstCall >= this.room) {
      this.room = max(lastCall - firstCall + 1, 2 * this.room);
      this.values = Values.of<i32>(this.room);
    }
    return this.values.from(-firstCall);
  }
}
