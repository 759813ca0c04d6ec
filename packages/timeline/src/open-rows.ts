import { type BlockColumns, grown, type Layout, pageTypeOf, RowPacker, type Rows } from "@rankscope/core/internal";

/** As a `RowWriter`, but all of a location's rows can be read until they are taken. */
export class OpenRows<L extends Layout> {
  length = 0;
  /** `add` may replace them. */
  columns: BlockColumns<L>;
  private capacity = 0;
  private readonly packer: RowPacker;

  constructor(layout: L) {
    const columns = Object.entries(layout).map(([name, type]) => [name, new (pageTypeOf(type))(0)]);
    this.columns = Object.fromEntries(columns);
    this.packer = new RowPacker(layout);
  }

  /** Adds a row and returns its place in `columns`. */
  add(): number {
    if (this.length === this.capacity) this.grow();
    return this.length++;
  }

  take(): Rows {
    const { length } = this;
    this.length = 0;
    this.packer.addColumns(Object.values(this.columns), length);
    return this.packer.end(length).take();
  }

  private grow(): void {
    this.capacity = Math.max(1024, 2 * this.capacity);
    const columns = Object.entries(this.columns).map(([name, values]) => [name, grown(values, this.capacity)]);
    this.columns = Object.fromEntries(columns);
  }
}
