// How the tables in a job's shared data reach other threads.
import { Overflow, PagedTable, type SharedTable, Store } from "@rankscope/core/internal";

type Tree = Readonly<Record<string, unknown>>;

const isTree = (value: unknown): value is Tree =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
/** Not by its class, because the table may come from another copy of core. */
const isTable = (value: unknown): value is PagedTable =>
  typeof (value as PagedTable | undefined)?.toShared === "function";

function mapTree(tree: Tree, map: (value: unknown) => unknown): Tree {
  return Object.fromEntries(Object.entries(tree).map(([name, value]) => [name, map(value)]));
}

export function tablesIn(value: unknown): PagedTable[] {
  if (isTable(value)) return [value];
  return isTree(value) ? Object.values(value).flatMap(tablesIn) : [];
}

export function pack(value: unknown): unknown {
  // The scratch file belongs to this thread.
  if (value instanceof Overflow) return undefined;
  if (isTable(value)) return { sharedTable: value.toShared() };
  return isTree(value) ? mapTree(value, pack) : value;
}

export function unpack(value: unknown, store: Store = new Store()): unknown {
  if (!isTree(value)) return value;
  if (value.sharedTable) return PagedTable.fromShared(store, value.sharedTable as SharedTable);
  return mapTree(value, (part) => unpack(part, store));
}
