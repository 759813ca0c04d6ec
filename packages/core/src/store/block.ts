import type { Arena } from "./arena.js";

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

/** Up to BLOCK_ROWS rows of one location, column after column from `start` on. Small blocks share a buffer. */
export interface Block {
  readonly rows: number;
  readonly buffer: ArrayBufferLike;
  readonly start: number;
  /** Set if it lies in the scratch file, and its buffer is empty. */
  readonly position?: number;
}

/** With thousands of ranks most blocks are small, and a buffer for each would cost more than filling it. */
const MAX_POOLED_BYTES = 8 << 10;
const BLOCKS_PER_POOL = 8;
const NO_BYTES = new ArrayBuffer(0);

function arrayTypeOf(type: ColumnType): Float64ArrayConstructor | Int32ArrayConstructor | Uint8ArrayConstructor {
  if (type === "float64") return Float64Array;
  return type === "uint8" ? Uint8Array : Int32Array;
}

/** Where a layout's columns lie in a block. */
export class BlockShape<L extends Layout> {
  readonly rowBytes: number;
  readonly columns;
  private pool = new ArrayBuffer(0);
  private pooled = 0;

  constructor(
    readonly layout: L,
    private readonly arena?: Arena,
  ) {
    let offset = 0;
    this.columns = Object.entries(layout)
      .map(([name, type]) => ({ name, type, ArrayType: arrayTypeOf(type), offset: 0 }))
      // Widest first keeps every column aligned, whatever the number of rows.
      .sort((a, b) => b.ArrayType.BYTES_PER_ELEMENT - a.ArrayType.BYTES_PER_ELEMENT);
    for (const column of this.columns) {
      column.offset = offset;
      offset += column.ArrayType.BYTES_PER_ELEMENT;
    }
    this.rowBytes = offset;
  }

  allocate(rows: number): Block {
    const bytes = Math.ceil((rows * this.rowBytes) / 8) * 8;
    const place = this.arena?.take(bytes);
    if (place) return { rows, buffer: place.buffer, start: place.start };
    if (bytes > MAX_POOLED_BYTES || rows === BLOCK_ROWS) return { rows, buffer: new ArrayBuffer(bytes), start: 0 };
    // A pool that went to another thread has no bytes left.
    if (this.pooled + bytes > this.pool.byteLength) {
      this.pool = new ArrayBuffer(bytes * BLOCKS_PER_POOL);
      this.pooled = 0;
    }
    this.pooled += bytes;
    return { rows, buffer: this.pool, start: this.pooled - bytes };
  }

  /** For a full block that will not be read soon: itself, or its place in the scratch file if memory is short. */
  setAside(block: Block): Block {
    const position = this.arena?.overflow?.take(this.bytes(block)) ?? -1;
    return position < 0 ? block : { rows: block.rows, buffer: NO_BYTES, start: 0, position };
  }

  /** Changes one value of a block, wherever that lies. `index` is the column's place in `columns`. */
  patch(block: Block, index: number, at: number, value: number): void {
    const { ArrayType, offset } = this.columns[index];
    if (block.position === undefined) this.column(block, index)[at] = value;
    else {
      const position = block.position + offset * block.rows + at * ArrayType.BYTES_PER_ELEMENT;
      this.arena?.overflow?.store.save(new Uint8Array(ArrayType.of(value).buffer), position);
    }
  }

  bytes({ rows, buffer, start }: Block): Uint8Array {
    return new Uint8Array(buffer, start, rows * this.rowBytes);
  }

  view(block: Block): BlockColumns<L> {
    const views: Record<string, unknown> = {};
    for (const [index, { name }] of this.columns.entries()) views[name] = this.column(block, index);
    return views as BlockColumns<L>;
  }

  /** `index` is the column's place in `columns`. */
  column({ rows, buffer, start }: Block, index: number): Float64Array | Int32Array | Uint8Array {
    const { ArrayType, offset } = this.columns[index];
    return new ArrayType(buffer as ArrayBuffer, start + offset * rows, rows);
  }

  /** A block of exactly the first `rows` rows of `block`. */
  shrink(block: Block, rows: number): Block {
    const small = this.allocate(rows);
    const target = this.bytes(small);
    for (const { ArrayType, offset } of this.columns) {
      const start = block.start + offset * block.rows;
      target.set(new Uint8Array(block.buffer, start, rows * ArrayType.BYTES_PER_ELEMENT), offset * rows);
    }
    return small;
  }
}
