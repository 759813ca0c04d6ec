import { keepBlock, patch } from "./host";

/** As in core's store. */
const BLOCK_ROWS: i32 = 1 << 12;

/**
 * One location's rows of a table, of which the last block is here and the others are with the host. Declare the
 * columns in the order of the host's `BlockShape`: widest first, and else as in the layout.
 */
@unmanaged
export class Table {
  length: i32 = 0;
  /** The first row of the block. */
  first: i32 = 0;
  private readonly block: usize;
  private readonly widths: StaticArray<i32> = new StaticArray<i32>(16);
  private columns: i32 = 0;
  private rowBytes: i32 = 0;

  constructor(
    readonly id: i32,
    rowBytes: i32,
  ) {
    this.block = heap.alloc(rowBytes * BLOCK_ROWS);
  }

  column<T>(): Column<T> {
    const values = this.block + this.rowBytes * BLOCK_ROWS;
    this.rowBytes += sizeof<T>();
    this.widths[this.columns] = sizeof<T>();
    return new Column<T>(this, this.columns++, values);
  }

  /** Adds a row. Set every column of it: its memory is not cleared. */
  @inline add(): i32 {
    if (this.length - this.first === BLOCK_ROWS) {
      keepBlock(this.id, this.block, BLOCK_ROWS);
      this.first = this.length;
    }
    return this.length++;
  }

  /** Hands over the last rows, and starts on the next location. */
  end(): void {
    const rows = this.length - this.first;
    for (let column = 0, offset = 0; column < this.columns; offset += this.widths[column++])
      memory.copy(this.block + offset * rows, this.block + offset * BLOCK_ROWS, this.widths[column] * rows);
    if (rows > 0) keepBlock(this.id, this.block, rows);
    this.length = this.first = 0;
  }
}

@unmanaged
export class Column<T> {
  constructor(
    private readonly table: Table,
    private readonly index: i32,
    private readonly values: usize,
  ) {}

  /** Only for a row of the last block. */
  @inline @operator("[]") get(row: i32): T {
    return load<T>(this.values + (row & (BLOCK_ROWS - 1)) * sizeof<T>());
  }

  @inline @operator("[]=") set(row: i32, value: T): void {
    store<T>(this.values + (row & (BLOCK_ROWS - 1)) * sizeof<T>(), value);
  }

  /** Changes any earlier row. */
  @inline update(row: i32, value: T): void {
    if (row >= this.table.first) this.set(row, value);
    else patch(this.table.id, this.index, row, f64(value));
  }
}
