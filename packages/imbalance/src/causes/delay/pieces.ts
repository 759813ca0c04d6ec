import type { RowTable } from "@rankscope/core";
import { createTable, ROW_MASK, RowPacker, type Store } from "@rankscope/core/internal";

const WORDS = { word: "int32" } as const;

/** A stack of pieces of the kernel's memory, which the store may move to disk. */
export class Pieces {
  private readonly tables: RowTable<typeof WORDS>[] = [];
  private readonly packer = new RowPacker(WORDS);

  constructor(private readonly store: Store) {}

  push(words: Int32Array): void {
    this.packer.addColumns([words], words.length);
    const table = createTable(this.store, WORDS);
    table.append(this.packer.take(words.length));
    this.tables.push(table);
  }

  /** Returns how many words it wrote. */
  pop(into: Int32Array): number {
    const table = this.tables.pop() as RowTable<typeof WORDS>;
    for (let at = 0; at < table.length; at += ROW_MASK + 1) into.set(table.word.page(at), at);
    table.release();
    return table.length;
  }
}
