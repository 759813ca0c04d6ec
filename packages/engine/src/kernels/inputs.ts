import { type Column, type Page, type PagedTable, pageTypeOf } from "@rankscope/core/internal";
import { checkWidth, type Heap, stringAt, viewLike } from "./heap.js";

/** The tables, arrays and numbers that a kernel may ask for, by name. Anything else in it is passed over. */
export type Inputs = object;

function gather(array: Page, indices: Int32Array, from: number, count: number, into: Page, place: number): void {
  for (let at = 0; at < count; at++) if (indices[from + at] >= 0) into[place + at] = array[indices[from + at]];
}

/** The part of assembly/tables/host.ts through which a kernel reads. */
export function inputHost(inputs: Inputs, heap: () => Heap): WebAssembly.ModuleImports {
  const named = <T>(within: object, name: number): T => (within as Record<string, T>)[stringAt(heap(), name)];
  const tables: PagedTable[] = [];
  const columns: { table: PagedTable; column: Column<Page> }[] = [];
  const arrays: Page[] = [];
  return {
    openTable: (name: number) => tables.push(named(inputs, name)) - 1,
    openColumn(table: number, name: number, width: number) {
      const column = named<Column<Page> | undefined>(tables[table] ?? {}, name);
      checkWidth(stringAt(heap(), name), width, column && pageTypeOf(column.type).BYTES_PER_ELEMENT);
      return columns.push({ table: tables[table], column: column as Column<Page> }) - 1;
    },
    firstRow: (table: number, location: number) => tables[table].first[location],
    endRow: (table: number, location: number) => tables[table].end[location],
    fetchPage(index: number, block: number, into: number) {
      const { table, column } = columns[index];
      column.copyPacked(block, heap().bytes, into);
      return table.rowsIn(block);
    },
    numberOf(name: number) {
      const value = named<number | boolean | undefined>(inputs, name);
      if (value === undefined)
        throw new TypeError(`A kernel asks for "${stringAt(heap(), name)}", which it is not given.`);
      return Number(value);
    },
    openArray(name: number, width: number) {
      const array = named<Page | undefined>(inputs, name);
      checkWidth(stringAt(heap(), name), width, array?.BYTES_PER_ELEMENT);
      return arrays.push(array as Page) - 1;
    },
    arrayLength: (array: number) => arrays[array].length,
    copyArray(index: number, into: number) {
      const array = arrays[index];
      viewLike(heap(), array).set(array, (into >>> 0) / array.BYTES_PER_ELEMENT);
    },
    gatherArray(index: number, indices: number, count: number, into: number) {
      const array = arrays[index];
      gather(array, heap().ints, indices >>> 2, count, viewLike(heap(), array), (into >>> 0) / array.BYTES_PER_ELEMENT);
    },
  };
}
