import { pack } from "../../../core/assembly/page";
import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { List, Values } from "../values";
import { createColumn, createTable, endLocation, keepPage, patch } from "./host";
import { Column, copyRows, packed } from "./pages";

/** Makes the rows of a table, one location after the other. Its subclasses are as those of `Reader`. */
@unmanaged
export class Writer {
  /** The present location's rows that the host has taken, and those that are still in the columns. */
  private taken: i32 = 0;
  private held: i32 = 0;
  private readonly room: i32;
  private readonly table: i32;
  private readonly columns: List<Column> = new List<Column>();

  /** The columns have `room` rows, or a block. What exceeds a block stays for a while, and is quick to change so. */
  constructor(name: string, room: i32 = 0) {
    this.room = max(room, BLOCK_ROWS);
    this.table = createTable(name);
  }

  column<T>(name: string): Values<T> {
    const values = Values.of<T>(this.room);
    const column = this.columns.push();
    column.values = changetype<usize>(values);
    column.width = sizeof<T>();
    createColumn(this.table, name, sizeof<T>());
    return values;
  }

  /** The present location's rows so far. */
  @inline get length(): i32 {
    return this.taken + this.held;
  }

  /** Adds a row, and returns its place in the columns. Set every one of them: they are not cleared. */
  @inline add(): i32 {
    if (this.held === this.room) this.makeRoom();
    return this.held++;
  }

  /** The place of the row that was added last. */
  @inline get last(): i32 {
    return this.held - 1;
  }

  /** Changes any earlier row of the present location. */
  @inline update<T>(column: Values<T>, row: i32, value: T): void {
    if (row >= this.taken) column[row - this.taken] = value;
    else this.patch(changetype<usize>(column), row, f64(value));
  }

  /** Ends a location. */
  end(): void {
    this.endWith(0, this.held);
  }

  /** Ends a location whose rows were not added one by one, but lie at these places. */
  endWith(first: i32, count: i32): void {
    for (let done = 0; done < count; done += BLOCK_ROWS) this.handOver(first + done, min(BLOCK_ROWS, count - done));
    endLocation(this.table, this.taken + count);
    this.taken = this.held = 0;
  }

  private makeRoom(): void {
    this.handOver(0, BLOCK_ROWS);
    this.taken += BLOCK_ROWS;
    this.held -= BLOCK_ROWS;
    copyRows(this.columns, BLOCK_ROWS, this.held, 0);
  }

  private handOver(first: i32, rows: i32): void {
    for (let at = 0; at < this.columns.length; at++) {
      const column = this.columns[at];
      keepPage(this.table, packed, pack(column.values + first * column.width, rows, column.width, packed));
    }
  }

  private patch(values: usize, row: i32, value: f64): void {
    for (let at = 0; at < this.columns.length; at++)
      if (this.columns[at].values === values) patch(this.table, at, row, value);
  }
}
