/** A row's id is its block's number shifted left by this, plus its place in the block. */
export const BLOCK_SHIFT = 12;
export const BLOCK_ROWS = 1 << BLOCK_SHIFT;
export const ROW_MASK = BLOCK_ROWS - 1;

/**
 * A collector writes `callPath` and `row:TABLE` columns with its own location's numbering; stage 1 turns them into
 * the run's. Negative rows mean "none" and are left as they are.
 */
export type ColumnType = "float64" | "int32" | "uint8" | "callPath" | `row:${string}`;
export type Layout = Readonly<Record<string, ColumnType>>;

type ArrayOf<T extends ColumnType> = T extends "float64" ? Float64Array : T extends "uint8" ? Uint8Array : Int32Array;
export type BlockColumns<L extends Layout> = { readonly [Name in keyof L]: ArrayOf<L[Name]> };

/** Up to BLOCK_ROWS rows of one location, column after column in one buffer. */
export interface Block {
  readonly rows: number;
  readonly buffer: ArrayBufferLike;
}

function arrayTypeOf(type: ColumnType): Float64ArrayConstructor | Int32ArrayConstructor | Uint8ArrayConstructor {
  if (type === "float64") return Float64Array;
  return type === "uint8" ? Uint8Array : Int32Array;
}

/** Where a layout's columns lie in a block. */
export class BlockShape<L extends Layout> {
  readonly rowBytes: number;
  private readonly columns;

  constructor(layout: L) {
    let offset = 0;
    this.columns = Object.entries(layout)
      .map(([name, type]) => ({ name, ArrayType: arrayTypeOf(type), offset: 0 }))
      // Widest first keeps every column aligned, whatever the number of rows.
      .sort((a, b) => b.ArrayType.BYTES_PER_ELEMENT - a.ArrayType.BYTES_PER_ELEMENT);
    for (const column of this.columns) {
      column.offset = offset;
      offset += column.ArrayType.BYTES_PER_ELEMENT;
    }
    this.rowBytes = offset;
  }

  allocate(rows: number): Block {
    return { rows, buffer: new ArrayBuffer(rows * this.rowBytes) };
  }

  view({ rows, buffer }: Block): BlockColumns<L> {
    const views: Record<string, unknown> = {};
    for (const { name, ArrayType, offset } of this.columns) {
      views[name] = new ArrayType(buffer as ArrayBuffer, offset * rows, rows);
    }
    return views as BlockColumns<L>;
  }

  column({ rows, buffer }: Block, name: string): Float64Array | Int32Array | Uint8Array {
    const { ArrayType, offset } = this.columns[this.columns.findIndex((column) => column.name === name)];
    return new ArrayType(buffer as ArrayBuffer, offset * rows, rows);
  }

  /** A block of exactly the first `rows` rows of `block`. */
  shrink(block: Block, rows: number): Block {
    const small = this.allocate(rows);
    const target = new Uint8Array(small.buffer);
    for (const { ArrayType, offset } of this.columns) {
      target.set(new Uint8Array(block.buffer, offset * block.rows, rows * ArrayType.BYTES_PER_ELEMENT), offset * rows);
    }
    return small;
  }
}
