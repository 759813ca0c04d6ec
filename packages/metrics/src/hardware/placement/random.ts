/** A xorshift generator with a fixed seed, so that a search gives the same placement every time. */
export class Random {
  private state = 0x2545f491;

  /** From 0 up to 1. */
  next(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  below(bound: number): number {
    return Math.floor(this.next() * bound);
  }

  permutation(length: number): Int32Array {
    const items = new Int32Array(length);
    for (let item = 0; item < length; item++) {
      const place = this.below(item + 1);
      items[item] = items[place];
      items[place] = item;
    }
    return items;
  }
}
