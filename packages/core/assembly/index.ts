// Packs a page of a column without loss, and unpacks it. Bytes and integers make one plane, and floats make two: the
// lower halves of their bits, and the upper ones.
import { packPlane, unpackPlane } from "./plane";

/** As in src/store/block.ts. */
const BLOCK_ROWS: i32 = 1 << 12;
/** With this added, the bits of whole numbers are as far apart as the numbers. */
const WHOLE_OFFSET: f64 = 1.5 * 2 ** 52;

@unmanaged
class Header {
  /** The packed page's length in bytes, which is a multiple of 8. */
  length: u16;
  isWhole: u16;
}

export const values = memory.data(8 * BLOCK_ROWS + 64, 16);
const lower = memory.data(4 * BLOCK_ROWS + 64, 16);
const upper = memory.data(4 * BLOCK_ROWS + 64, 16);
/** With room for the longest page, and as much again that the store keeps spare. */
export const packed = memory.data(18 * BLOCK_ROWS, 16);
const header = changetype<Header>(packed);

/** False if the offset changes a value for good. */
function splitFloats(length: usize, offset: f64): bool {
  const offsets = f64x2.splat(offset);
  let lost = i32x4.splat(0);
  for (let at: usize = 0; at < length; at += 16) {
    let first = v128.load(values + 2 * at);
    let second = v128.load(values + 2 * at, 16);
    if (offset !== 0) {
      const both = v128.xor(f64x2.sub(f64x2.add(first, offsets), offsets), first);
      lost = v128.or(v128.or(lost, both), v128.xor(f64x2.sub(f64x2.add(second, offsets), offsets), second));
      first = f64x2.add(first, offsets);
      second = f64x2.add(second, offsets);
    }
    v128.store(lower + at, i32x4.shuffle(first, second, 0, 2, 4, 6));
    v128.store(upper + at, i32x4.shuffle(first, second, 1, 3, 5, 7));
  }
  return !v128.any_true(lost);
}

function joinFloats(length: usize, offset: f64): void {
  const offsets = f64x2.splat(offset);
  for (let at: usize = 0; at < length; at += 16) {
    const low = v128.load(lower + at);
    const high = v128.load(upper + at);
    v128.store(values + 2 * at, f64x2.sub(i32x4.shuffle(low, high, 0, 4, 1, 5), offsets));
    v128.store(values + 2 * at, f64x2.sub(i32x4.shuffle(low, high, 2, 6, 3, 7), offsets), 16);
  }
}

function widenBytes(length: usize): void {
  for (let at: usize = 0; at < length; at += 16)
    v128.store(lower + at, i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(values + (at >> 2)))));
}

function narrowBytes(length: usize): void {
  for (let at = lower; at < lower + length; at += 64) {
    const first = i16x8.narrow_i32x4_u(v128.load(at), v128.load(at, 16));
    const second = i16x8.narrow_i32x4_u(v128.load(at, 32), v128.load(at, 48));
    v128.store(values + ((at - lower) >> 2), i8x16.narrow_i16x8_u(first, second));
  }
}

/** The bytes of a plane, which has whole vectors. */
function planeLength(rows: i32): usize {
  return 4 * ((rows + 3) & ~3);
}

/** From `values` to `packed`. `width` is a value's bytes. Returns the packed length. */
export function pack(rows: i32, width: i32): i32 {
  const length = planeLength(rows);
  for (let row = rows; row & 3; row++) memory.copy(values + row * width, values + (rows - 1) * width, width);
  header.isWhole = u16(width === 8 && splitFloats(length, WHOLE_OFFSET));
  if (width === 8 && !header.isWhole) splitFloats(length, 0);
  if (width === 1) widenBytes(length);
  let end = packPlane(width === 4 ? values : lower, length, packed + offsetof<Header>());
  if (width === 8) end = packPlane(upper, length, end);
  store<u64>(end, 0);
  header.length = u16((end - packed + 7) & ~7);
  return header.length;
}

export function unpack(rows: i32, width: i32): void {
  const length = planeLength(rows);
  const end = unpackPlane(width === 4 ? values : lower, length, packed + offsetof<Header>());
  if (width === 1) narrowBytes(length);
  if (width !== 8) return;
  unpackPlane(upper, length, end);
  joinFloats(length, header.isWhole ? WHOLE_OFFSET : 0);
}
