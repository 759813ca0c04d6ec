/** Remembers what the host answered for a pair of integers. A pair that takes another's place puts that out. */
@unmanaged
export class Cached {
  private first: i32;
  private second: i32;
  /** Entries of earlier generations are stale. The first generation is 1. */
  private generation: i32;
  value: i32;

  /** The place for a pair in a cache of `CACHE_BYTES`. */
  @inline static of(cache: usize, first: i32, second: i32): Cached {
    return changetype<Cached>(cache + ((second + ((u32(first) * 0x9e3779b1) >> 18)) & (ENTRIES - 1)) * 16);
  }

  @inline holds(first: i32, second: i32, generation: i32): bool {
    return ((this.first ^ first) | (this.second ^ second) | (this.generation ^ generation)) === 0;
  }

  keep(first: i32, second: i32, generation: i32, value: i32): i32 {
    this.first = first;
    this.second = second;
    this.generation = generation;
    this.value = value;
    return value;
  }
}

const ENTRIES: i32 = 1 << 14;
export const CACHE_BYTES: i32 = 16 * ENTRIES;
