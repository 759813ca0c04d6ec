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

/** One column of one block. */
export type Page = Float64Array | Int32Array | Uint8Array;
export type PageType = Float64ArrayConstructor | Int32ArrayConstructor | Uint8ArrayConstructor;

type PageOf<T extends ColumnType> = T extends "float64" ? Float64Array : T extends "uint8" ? Uint8Array : Int32Array;
export type BlockColumns<L extends Layout> = { readonly [Name in keyof L]: PageOf<L[Name]> };

export function pageTypeOf(type: ColumnType): PageType {
  if (type === "float64") return Float64Array;
  return type === "uint8" ? Uint8Array : Int32Array;
}

/** One location's rows of a table, as plain data. */
export interface Rows {
  readonly layout: Layout;
  readonly length: number;
  /** The packed pages, block after block, and within a block in the order of the layout. */
  readonly bytes: Uint8Array;
}
