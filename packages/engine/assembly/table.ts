import { keepPage, patch } from "./host";

/** As in core's store. */
const BLOCK_ROWS: i32 = 1 << 12;
/** A request is mostly completed soon after its start, so a full block stays until the next one is full too. */
const KEPT_ROWS: i32 = 2 * BLOCK_ROWS;
/** Columns a power of two apart would fight for the same cache sets. */
const PADDING_BYTES: i32 = 192;

/**
 * One location's rows of a table, of which the last are here and the others are with the host. Declare the columns in
 * the order of the host's layout.
 */
@unmanaged
export class Table {
  length: i32 = 0;
  /** The first row that is here. */
  first: i32 = 0;
  private readonly values: StaticArray<usize> = new StaticArray<usize>(16);
  private readonly widths: StaticArray<i32> = new StaticArray<i32>(16);
  private columns: i32 = 0;

  constructor(readonly id: i32) {}

  column<T>(): Column<T> {
    const values = heap.alloc(KEPT_ROWS * sizeof<T>() + PADDING_BYTES);
    this.values[this.columns] = values;
    this.widths[this.columns] = sizeof<T>();
    return new Column<T>(this, this.columns++, values);
  }

  /** Adds a row. Set every column of it: its memory is not cleared. */
  @inline add(): i32 {
    if (this.length - this.first === KEPT_ROWS) this.handOver();
    return this.length++;
  }

  /** Hands over the last rows, and starts on the next location. */
  end(): void {
    while (this.first < this.length) this.handOver();
    this.length = this.first = 0;
  }

  private handOver(): void {
    const rows = min(BLOCK_ROWS, this.length - this.first);
    for (let column = 0; column < this.columns; column++)
      keepPage(this.id, column, this.values[column] + (this.first & (KEPT_ROWS - 1)) * this.widths[column], rows);
    this.first += rows;
  }
}

@unmanaged
export class Column<T> {
  constructor(
    private readonly table: Table,
    private readonly index: i32,
    private readonly values: usize,
  ) {}

  /** Only for a row that is here. */
  @inline @operator("[]") get(row: i32): T {
    return load<T>(this.values + (row & (KEPT_ROWS - 1)) * sizeof<T>());
  }

  @inline @operator("[]=") set(row: i32, value: T): void {
    store<T>(this.values + (row & (KEPT_ROWS - 1)) * sizeof<T>(), value);
  }

  /** Changes any earlier row. */
  @inline update(row: i32, value: T): void {
    if (row >= this.table.first) this.set(row, value);
    else patch(this.table.id, this.index, row, f64(value));
  }
}
