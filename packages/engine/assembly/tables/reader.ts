import { unpack } from "../../../core/assembly/page";
import { BLOCK_ROWS, BLOCK_SHIFT, ROW_MASK } from "../../../core/src/store/page-format";
import { List, Values } from "../values";
import { endRow, fetchPage, firstRow, openColumn, openTable } from "./host";
import { Column, copyRows, packed } from "./pages";

/**
 * Some columns of one of the run's tables, a block at a time. It always unpacks to the same memory, which so stays in
 * the processor's cache. A subclass has the columns as fields, and no constructor: AssemblyScript would set those
 * before it calls this one.
 */
@unmanaged
export class Reader {
  /** The present block, and how many rows it has. */
  private block: i32 = -1;
  rows: i32 = 0;
  readonly room: i32;
  private readonly table: i32;
  private readonly columns: List<Column> = new List<Column>();

  /** The columns have `room` rows, or a block. */
  constructor(name: string, room: i32 = 0) {
    this.room = max(room, BLOCK_ROWS);
    this.table = openTable(name);
  }

  column<T>(name: string): Values<T> {
    const values = Values.of<T>(this.room);
    const column = this.columns.push();
    column.values = changetype<usize>(values);
    column.width = sizeof<T>();
    column.id = openColumn(this.table, name, sizeof<T>());
    return values;
  }

  first(location: i32): i32 {
    return firstRow(this.table, location);
  }

  end(location: i32): i32 {
    return endRow(this.table, location);
  }

  /** How far through its location's rows one lies. */
  shareOf(location: i32, row: i32): f64 {
    return f64(row - this.first(location)) / f64(this.end(location) - this.first(location));
  }

  /** Makes a row's block the present one, and returns the row's place in the columns. */
  @inline seek(row: i32): i32 {
    if (row >> BLOCK_SHIFT !== this.block) this.load(row >> BLOCK_SHIFT);
    return row & ROW_MASK;
  }

  protected copyRows(from: i32, count: i32, to: i32): void {
    copyRows(this.columns, from, count, to);
  }

  private load(block: i32): void {
    this.block = block;
    for (let at = 0; at < this.columns.length; at++) {
      const column = this.columns[at];
      this.rows = fetchPage(column.id, block, packed);
      unpack(packed, this.rows, column.width, column.values);
    }
  }
}

/** The first row of the block after that of `row`. */
export function nextBlock(row: i32): i32 {
  return (row | ROW_MASK) + 1;
}

/**
 * In a location's rows, which `reader.keyAt` sorts, the first with at least `key`. Looking at a block is costly, so it
 * begins at the `share` of the rows at which that is expected.
 */
export function search<Sorted extends Reader>(reader: Sorted, location: i32, key: f64, share: f64): i32 {
  const first = reader.first(location);
  const end = reader.end(location);
  let low = first >> BLOCK_SHIFT;
  let high = (end - 1) >> BLOCK_SHIFT;
  let block = (first + i32(share * f64(end - first))) >> BLOCK_SHIFT;
  for (let step = 1; low <= high; step *= 2) {
    if (block < low || block > high) block = (low + high) >> 1;
    reader.seek(block << BLOCK_SHIFT);
    let from = 0;
    let to = reader.rows;
    while (from < to) {
      const middle = (from + to) >> 1;
      if (reader.keyAt(middle) >= key) to = middle;
      else from = middle + 1;
    }
    if (from > 0 && from < reader.rows) return (block << BLOCK_SHIFT) + from;
    if (from === 0) high = block - 1;
    else low = block + 1;
    block += from === 0 ? -step : step;
  }
  return min(end, low << BLOCK_SHIFT);
}
