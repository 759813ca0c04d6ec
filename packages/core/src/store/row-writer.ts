import type { Arena } from "./arena.js";
import { BLOCK_ROWS, BLOCK_SHIFT, type Block, type BlockColumns, BlockShape, type Layout, ROW_MASK } from "./block.js";

/** One location's rows of a table, as plain data. */
export interface Rows {
  readonly layout: Layout;
  readonly blocks: readonly Block[];
}

/** Appends rows for one location after another. Set every column of a new row: its memory is not cleared. */
export class RowWriter<L extends Layout> {
  /** Rows of the present location so far. */
  length = 0;
  /** The block that holds the newest row. */
  last: BlockColumns<L>;
  private readonly shape: BlockShape<L>;
  private blocks: Block[];
  private views: (BlockColumns<L> | undefined)[];

  constructor(
    private readonly layout: L,
    private readonly arena?: Arena,
  ) {
    this.shape = new BlockShape(layout, arena);
    this.blocks = [this.shape.allocate(BLOCK_ROWS)];
    this.last = this.shape.view(this.blocks[0]);
    this.views = [this.last];
  }

  /** Adds a row and returns its place in `last`. */
  add(): number {
    const at = this.length++ & ROW_MASK;
    if (at === 0 && this.length > 1) this.addBlock();
    return at;
  }

  /** The block that holds an earlier row, at `row & ROW_MASK`. Not for a writer with an arena. */
  blockOf(row: number): BlockColumns<L> {
    if (this.arena)
      throw new TypeError("Earlier rows may have gone to disk. To come back to them, give the RowWriter no arena.");
    return this.views[row >>> BLOCK_SHIFT] as BlockColumns<L>;
  }

  /** Hands over this location's rows and starts on the next location. */
  take(): Rows {
    const { blocks, length } = this;
    const open = blocks.pop() as Block;
    if (length > 0) blocks.push(this.shape.shrink(open, length - blocks.length * BLOCK_ROWS));
    this.blocks = [open];
    this.views = [this.last];
    this.length = 0;
    return { layout: this.layout, blocks };
  }

  private addBlock(): void {
    const full = this.blocks.length - 1;
    this.blocks[full] = this.shape.setAside(this.blocks[full]);
    if (this.blocks[full].position !== undefined) this.views[full] = undefined;
    const block = this.shape.allocate(BLOCK_ROWS);
    this.last = this.shape.view(block);
    this.blocks.push(block);
    this.views.push(this.last);
  }
}
