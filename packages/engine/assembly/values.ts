/** The most that the allocator gives in one piece. */
const MAX_BYTES: i64 = 1 << 30;
/** The codec may touch some bytes past the last value, and arrays a power of two apart would share cache sets. */
const PADDING_BYTES: i32 = 112;

/** Memory that is not cleared. */
export function allocate(count: i32, bytes: i32): usize {
  if (i64(count) * i64(bytes) >= MAX_BYTES) unreachable();
  return heap.alloc(count * bytes + PADDING_BYTES);
}

export function allocateZeros(count: i32, bytes: i32): usize {
  const address = allocate(count, bytes);
  memory.fill(address, 0, count * bytes);
  return address;
}

/** Numbers or references at some address, with no header and no check of bounds. */
@unmanaged
export class Values<T> {
  /** They are not cleared. */
  static of<T>(length: i32): Values<T> {
    return changetype<Values<T>>(allocate(length, i32(sizeof<T>())));
  }

  static zeros<T>(length: i32): Values<T> {
    return changetype<Values<T>>(allocateZeros(length, i32(sizeof<T>())));
  }

  @inline @operator("[]") get(at: i32): T {
    return load<T>(changetype<usize>(this) + at * sizeof<T>());
  }

  @inline @operator("[]=") set(at: i32, value: T): void {
    store<T>(changetype<usize>(this) + at * sizeof<T>(), value);
  }

  /** The same values, counted from the one at `at`. */
  @inline from(at: i32): Values<T> {
    return changetype<Values<T>>(changetype<usize>(this) + at * sizeof<T>());
  }

  /** Sets every byte of the first values, so `byte` is 0 or -1. */
  @inline fill(byte: i32, length: i32): Values<T> {
    memory.fill(changetype<usize>(this), u8(byte), length * sizeof<T>());
    return this;
  }

  @inline copy(source: Values<T>, length: i32): void {
    memory.copy(changetype<usize>(this), changetype<usize>(source), length * sizeof<T>());
  }
}

/** Objects of an unmanaged class, side by side. */
@unmanaged
export class Records<Record> {
  /** They are not cleared. */
  static of<Record>(length: i32): Records<Record> {
    return changetype<Records<Record>>(allocate(length, i32(offsetof<Record>())));
  }

  static zeros<Record>(length: i32): Records<Record> {
    return changetype<Records<Record>>(allocateZeros(length, i32(offsetof<Record>())));
  }

  @inline @operator("[]") get(at: i32): Record {
    return changetype<Record>(changetype<usize>(this) + at * offsetof<Record>());
  }
}

/** Records that grow in number, and move when they do. */
@unmanaged
export class List<Record> {
  length: i32 = 0;
  private room: i32 = 0;
  all: Records<Record> = changetype<Records<Record>>(0);

  @inline @operator("[]") get(at: i32): Record {
    return this.all[at];
  }

  /** The new record is not cleared. */
  @inline push(): Record {
    this.reserve(1);
    return this.all[this.length++];
  }

  /** Makes room for so many more. */
  @inline reserve(count: i32): void {
    if (this.length + count > this.room) this.grow(count);
  }

  private grow(count: i32): void {
    const old = changetype<usize>(this.all);
    this.room = max(this.length + count, 2 * this.room);
    this.all = Records.of<Record>(this.room);
    memory.copy(changetype<usize>(this.all), old, this.length * offsetof<Record>());
  }
}

/** For an instance that shares its memory with others: what it allocates lies from this address on. */
export function beginHeapAt(address: usize): void {
  heap.alloc(address - heap.alloc(0));
}
