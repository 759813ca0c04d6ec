import { PACKED_BYTES } from "../../../core/src/store/page-format";
import { List } from "../values";

/** Where a page lies on its way between the host and a kernel's columns. */
export const packed = memory.data(PACKED_BYTES, 16);

@unmanaged
export class Column {
  values: usize;
  width: i32;
  /** Its number with the host. */
  id: i32;
}

export function copyRows(columns: List<Column>, from: i32, count: i32, to: i32): void {
  for (let at = 0; at < columns.length; at++) {
    const column = columns[at];
    memory.copy(column.values + to * column.width, column.values + from * column.width, count * column.width);
  }
}
