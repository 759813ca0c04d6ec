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
