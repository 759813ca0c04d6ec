// How the tables in a job's shared data reach other threads and processes.
import { PagedTable, type SharedStore, type SharedTable, type Store } from "@rankscope/core/internal";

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

/** A job's shared data as plain data. All its tables lie in one store. */
export interface Sent {
  readonly value: unknown;
  readonly store?: SharedStore;
}

/** With `mirror` it is for other processes, which share no memory with this one. */
export function toSent(shared: unknown, mirror?: (store: Store) => SharedStore): Sent {
  const replace = (value: unknown): unknown => {
    if (isTable(value)) return { sharedTable: value.toShared() };
    if (mirror && value instanceof Int32Array) return value.slice();
    return isTree(value) ? mapTree(value, replace) : value;
  };
  // In this order, because sharing a table may add to the store.
  const [value, store] = [replace(shared), tablesIn(shared)[0]?.store];
  return { value, store: store && (mirror?.(store) ?? store.toShared()) };
}

export function fromSent({ value: shared, store: sent }: Sent, open: (store: SharedStore) => Store): unknown {
  if (!sent) return shared;
  const store = open(sent);
  const replace = (value: unknown): unknown => {
    if (!isTree(value)) return value;
    return value.sharedTable ? PagedTable.fromShared(store, value.sharedTable as SharedTable) : mapTree(value, replace);
  };
  return replace(shared);
}
