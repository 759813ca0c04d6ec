/** Numbers at some address, with no header and no check of bounds. */
@unmanaged
export class Values<T> {
  @inline @operator("[]") get(at: i32): T {
    return load<T>(changetype<usize>(this) + at * sizeof<T>());
  }

  @inline @operator("[]=") set(at: i32, value: T): void {
    store<T>(changetype<usize>(this) + at * sizeof<T>(), value);
  }
}

/** What grows with the input lies from here to the end of the memory. As in src/kernels/batch-kernel.ts. */
export const TAIL: usize = 2 << 20;
