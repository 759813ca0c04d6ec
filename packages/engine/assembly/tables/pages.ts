import { PACKED_BYTES } from "../../../core/src/store/page-format";

/** Where a page lies on its way between the host and a kernel's columns. */
export const packed = memory.data(PACKED_BYTES, 16);

@unmanaged
export class Column {
  values: usize;
  width: i32;
  /** Its number with the host. */
  id: i32;
}
