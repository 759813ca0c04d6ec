// Packs a page of a column without loss, and unpacks it. Bytes and integers make one plane, and floats make two: the
// lower halves of their bits, and the upper ones. `width` is a value's bytes.
import { BLOCK_ROWS, Form, HEADER_BYTES, MAX_PLAIN_ROWS } from "../src/store/page-format";
import { packPlane, unpackPlane } from "./plane";

/** Both functions touch up to so many bytes past a page's last value. */
export const SLACK_BYTES: i32 = 64;
/** With this added, the bits of whole numbers are as far apart as the numbers. */
const WHOLE_OFFSET: f64 = 1.5 * 2 ** 52;

@unmanaged
class Header {
  /** A multiple of 8. */
  length: u16;
  form: u16;
  /** To be added to each value that is not negative. */
  base: i32;
}

const lower = memory.data(4 * BLOCK_ROWS + 64, 16);
const upper = memory.data(4 * BLOCK_ROWS + 64, 16);

/** False if the offset changes a value for good. */
function splitFloats(values: usize, length: usize, offset: f64): bool {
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
    v128.store(at, i32x4.shuffle(first, second, 0, 2, 4, 6), lower);
    v128.store(at, i32x4.shuffle(first, second, 1, 3, 5, 7), upper);
  }
  return !v128.any_true(lost);
}

function joinFloats(values: usize, length: usize, offset: f64): void {
  const offsets = f64x2.splat(offset);
  for (let at: usize = 0; at < length; at += 16) {
    const low = v128.load(at, lower);
    const high = v128.load(at, upper);
    v128.store(values + 2 * at, f64x2.sub(i32x4.shuffle(low, high, 0, 4, 1, 5), offsets));
    v128.store(values + 2 * at, f64x2.sub(i32x4.shuffle(low, high, 2, 6, 3, 7), offsets), 16);
  }
}

function widenBytes(values: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16)
    v128.store(at, i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(values + (at >> 2)))), lower);
}

function narrowBytes(values: usize, length: usize): void {
  for (let at = lower; at < lower + length; at += 64) {
    const first = i16x8.narrow_i32x4_u(v128.load(at), v128.load(at, 16));
    const second = i16x8.narrow_i32x4_u(v128.load(at, 32), v128.load(at, 48));
    v128.store(values + ((at - lower) >> 2), i8x16.narrow_i16x8_u(first, second));
  }
}

function addBase(values: usize, length: usize, base: i32): void {
  const bases = i32x4.splat(base);
  for (let at = values; at < values + length; at += 16) {
    const rows = v128.load(at);
    v128.store(at, i32x4.add(rows, v128.andnot(bases, i32x4.shr_s(rows, 31))));
  }
}

/** The bytes of a plane, which has whole vectors. */
function planeLength(rows: i32): usize {
  return 4 * ((rows + 3) & ~3);
}

/** Returns the end of what it wrote. The last value fills up the last vector for that long. */
function packPlanes(values: usize, rows: i32, width: i32, header: Header): usize {
  const length = planeLength(rows);
  const past = values + rows * width;
  const first = v128.load(past);
  const second = v128.load(past, 16);
  for (let row = rows; row & 3; row++) memory.copy(values + row * width, past - width, width);
  const isWhole = width === 8 && splitFloats(values, length, WHOLE_OFFSET);
  header.form = u16(isWhole ? Form.WholePlanes : Form.Planes);
  if (width === 8 && !isWhole) splitFloats(values, length, 0);
  if (width === 1) widenBytes(values, length);
  const end = packPlane(width === 4 ? values : lower, length, changetype<usize>(header) + HEADER_BYTES);
  v128.store(past, first);
  v128.store(past, second, 16);
  return width === 8 ? packPlane(upper, length, end) : end;
}

/** Returns the packed length. */
export function pack(values: usize, rows: i32, width: i32, packed: usize): i32 {
  const header = changetype<Header>(packed);
  let end = packed + HEADER_BYTES + rows * width;
  header.form = u16(Form.Plain);
  header.base = 0;
  if (rows > MAX_PLAIN_ROWS) end = packPlanes(values, rows, width, header);
  else memory.copy(packed + HEADER_BYTES, values, rows * width);
  store<u64>(end, 0);
  header.length = u16((end - packed + 7) & ~7);
  return header.length;
}

export function unpack(packed: usize, rows: i32, width: i32, values: usize): void {
  const header = changetype<Header>(packed);
  const form = i32(header.form);
  const length = planeLength(rows);
  if (form === Form.Plain) memory.copy(values, packed + HEADER_BYTES, rows * width);
  else if (form === Form.Blank) memory.fill(values, u8(header.base), rows * width);
  else {
    const end = unpackPlane(width === 4 ? values : lower, length, packed + HEADER_BYTES);
    if (header.base !== 0) addBase(values, length, header.base);
    if (width === 1) narrowBytes(values, length);
    if (width !== 8) return;
    unpackPlane(upper, length, end);
    joinFloats(values, length, form === Form.WholePlanes ? WHOLE_OFFSET : 0);
  }
}
