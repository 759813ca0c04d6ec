import type { Arena, Block, Layout, Rows } from "@rankscope/core/internal";
import { BLOCK_SHIFT, BlockShape, ROW_MASK } from "@rankscope/core/internal";

/** The host of a kernel's tables, as assembly/table.ts numbers them. It takes their blocks as they fill. */
export class KernelRows {
  private readonly shapes: BlockShape<Layout>[];
  private readonly blocks: Block[][];

  constructor(
    layouts: readonly Layout[],
    arena: Arena | undefined,
    private readonly memory: () => ArrayBuffer,
  ) {
    this.shapes = layouts.map((layout) => new BlockShape(layout, arena));
    this.blocks = layouts.map(() => []);
  }

  readonly host = {
    keepBlock: (table: number, from: number, rows: number): void => {
      const shape = this.shapes[table];
      const block = shape.allocate(rows);
      shape.bytes(block).set(new Uint8Array(this.memory(), from, rows * shape.rowBytes));
      this.blocks[table].push(rows > ROW_MASK ? shape.setAside(block) : block);
    },
    patch: (table: number, column: number, row: number, value: number): void => {
      this.shapes[table].patch(this.blocks[table][row >>> BLOCK_SHIFT], column, row & ROW_MASK, value);
    },
  };

  /** A location's rows, once the kernel has ended that table. */
  take(table: number): Rows {
    return { layout: this.shapes[table].layout, blocks: this.blocks[table].splice(0) };
  }
}
