import type { RowTable } from "@rankscope/core";
import { createTable, grown, ROW_MASK, RowPacker, type Store } from "@rankscope/core/internal";

const LAYOUT = { value: "float64" } as const;
const BLOCK_VALUES = ROW_MASK + 1;
const packer = new RowPacker(LAYOUT);
const NO_VALUES = new Float64Array(0);

export type SpoolTable = RowTable<typeof LAYOUT>;

/** Holds the full blocks of many spools within the store's budget. */
export function spoolTable(store: Store): SpoolTable {
  return createTable(store, LAYOUT);
}

/** One location's numbers, in the order in which a file that interleaves locations gave them. */
export class Spool {
  length = 0;
  private open = NO_VALUES;
  /** The first row of each full block. */
  private readonly blocks: number[] = [];

  constructor(private readonly table: SpoolTable) {}

  push(value: number): void {
    const at = this.length++ % BLOCK_VALUES;
    if (at === this.open.length) this.open = grown(this.open, Math.max(16, at + 1));
    this.open[at] = value;
    if (at < BLOCK_VALUES - 1) return;
    this.blocks.push(this.table.nextRow);
    packer.add(this.open);
    this.table.append(packer.end(BLOCK_VALUES).take());
  }

  get(index: number): number {
    const [block, at] = [Math.floor(index / BLOCK_VALUES), index % BLOCK_VALUES];
    return block < this.blocks.length ? this.table.value.get(this.blocks[block] + at) : this.open[at];
  }

  /** All its numbers, block by block. Each block but the last holds a multiple of 4, and is valid until the next. */
  *pieces(): Generator<Float64Array> {
    // A page would last only until other spools have been read.
    const piece = new Float64Array(this.blocks.length > 0 ? BLOCK_VALUES : 0);
    for (const row of this.blocks) {
      piece.set(this.table.value.page(row));
      yield piece;
    }
    yield this.open.subarray(0, this.length % BLOCK_VALUES);
  }

  /** Returns the place after the last number. */
  copyTo(values: Float64Array, start: number): number {
    let at = start;
    for (const piece of this.pieces()) {
      values.set(piece, at);
      at += piece.length;
    }
    return at;
  }

  toArray(): Float64Array {
    const values = new Float64Array(this.length);
    this.copyTo(values, 0);
    return values;
  }
}
