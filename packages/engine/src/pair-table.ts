import { grown } from "@rankscope/core/internal";
import { TupleIndex } from "./tuple-index.js";

/** A row of sums for each pair of integers, in the order in which they are first seen. */
export class PairTable {
  length = 0;
  first = new Int32Array(64);
  second = new Int32Array(64);
  /** Row r's sums start at r × width. It is replaced when the table grows. */
  sums: Float64Array;
  private readonly index = new TupleIndex();

  constructor(readonly width: number) {
    this.sums = new Float64Array(64 * width);
  }

  /** Where the pair's sums start. */
  at(first: number, second: number): number {
    const row = this.index.numberOf(first, second, 0, 0);
    if (row === this.length) this.add(first, second);
    return row * this.width;
  }

  /** As `at`, but negative for a pair that has no row. */
  find(first: number, second: number): number {
    return this.index.find(first, second, 0, 0) * this.width;
  }

  private add(first: number, second: number): void {
    const row = this.length++;
    this.first = grown(this.first, this.length);
    this.second = grown(this.second, this.length);
    this.sums = grown(this.sums, this.length * this.width);
    this.first[row] = first;
    this.second[row] = second;
  }
}
