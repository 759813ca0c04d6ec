import { type ColumnType, type Layouts, pageTypeOf, RowPacker, type Rows } from "@rankscope/core/internal";
import { checkWidth, type Heap, stringAt } from "./heap.js";

interface Output {
  readonly name: string;
  /** The columns that the kernel writes, in its order. */
  readonly layout: Record<string, ColumnType>;
  packer?: RowPacker;
}

/** Takes what a kernel writes. */
export class Outputs {
  /** The copies of its memory that it has handed over. */
  readonly bytes: Record<string, Uint8Array> = {};
  private readonly tables: Output[] = [];

  constructor(
    private readonly layouts: Layouts,
    private readonly heap: () => Heap,
  ) {}

  /** Its part of assembly/tables/host.ts. */
  readonly host = {
    createTable: (name: number): number => this.tables.push({ name: stringAt(this.heap(), name), layout: {} }) - 1,
    createColumn: (index: number, address: number, width: number): void => {
      const [table, name] = [this.tables[index], stringAt(this.heap(), address)];
      const type = this.layouts[table.name][name];
      checkWidth(name, width, type && pageTypeOf(type).BYTES_PER_ELEMENT);
      table.layout[name] = type;
    },
    keepPage: (table: number, from: number, bytes: number): void =>
      this.packerOf(table).addPacked(this.heap().bytes.subarray(from, from + bytes)),
    patch: (table: number, column: number, row: number, value: number): void =>
      this.packerOf(table).patch(column, row, value),
    endLocation: (table: number, rows: number): void => void this.packerOf(table).end(rows),
    keepBytes: (name: number, from: number, bytes: number): void => {
      this.bytes[stringAt(this.heap(), name)] = this.heap().bytes.slice(from >>> 0, (from >>> 0) + bytes);
    },
  };

  integers(name: string): Int32Array {
    return new Int32Array(this.bytes[name].buffer);
  }

  floats(name: string): Float64Array {
    return new Float64Array(this.bytes[name].buffer);
  }

  /** The rows of the locations that have ended since it was last asked. */
  take(name: string): Rows {
    return this.packerOf(this.tables.findIndex((table) => table.name === name)).take();
  }

  private packerOf(index: number): RowPacker {
    const table = this.tables[index];
    table.packer ??= new RowPacker(table.layout);
    return table.packer;
  }
}
