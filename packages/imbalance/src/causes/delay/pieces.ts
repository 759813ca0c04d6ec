import { type RowTable, RowWriter } from "@rankscope/core";
import { createTable, ROW_MASK, type Store } from "@rankscope/core/internal";

const WORDS = { word: "int32" } as const;

/** A stack of pieces of the kernel's memory, which the store may move to disk. */
export class Pieces {
  private readonly tables: RowTable<typeof WORDS>[] = [];
  private readonly writer = new RowWriter(WORDS);

  constructor(private readonly store: Store) {}

  push(words: Int32Array): void {
    const { writer } = this;
    for (let at = 0; at < words.length; at += ROW_MASK + 1) {
      const block = words.subarray(at, at + ROW_MASK + 1);
      writer.add();
      writer.last.word.set(block);
      writer.length += block.length - 1;
    }
    const table = createTable(this.store, WORDS);
    table.append(writer.take().blocks);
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
