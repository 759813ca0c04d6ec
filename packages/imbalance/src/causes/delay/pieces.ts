import type { RowTable } from "@rankscope/core";
import { createTable, ROW_MASK, RowPacker, type Store } from "@rankscope/core/internal";

const WORDS = { word: "int32" } as const;
/** Further pieces go to the store. */
const MAX_HELD = 256;

/** A stack of pieces of the kernel's log. */
export class Pieces {
  private readonly tables: RowTable<typeof WORDS>[] = [];
  private readonly packer = new RowPacker(WORDS);

  constructor(
    private readonly store: Store,
    private readonly held: Int32Array[] = [],
  ) {}

  push(words: Int32Array): void {
    if (this.held.length < MAX_HELD) {
      this.held.push(words.slice());
      return;
    }
    this.packer.addColumns([words], words.length);
    const table = createTable(this.store, WORDS);
    table.append(this.packer.take(words.length));
    this.tables.push(table);
  }

  pop(): Int32Array {
    const table = this.tables.pop();
    if (!table) return this.held.pop() as Int32Array;
    const words = new Int32Array(table.length);
    for (let at = 0; at < table.length; at += ROW_MASK + 1) words.set(table.word.page(at), at);
    table.release();
    return words;
  }

  /** Empties the stack, and returns it from the bottom up. */
  takeAll(): Int32Array[] {
    return Array.from({ length: this.held.length + this.tables.length }, () => this.pop()).reverse();
  }
}
