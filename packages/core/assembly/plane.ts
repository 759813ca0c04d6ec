// Packs a plane of 32-bit integers, four at a time. Programs repeat themselves, so each value is predicted by the one
// some rows before it, at the lag that suits the plane best. A group of values keeps the least of their differences
// from the prediction, and what each has above that in as many bits as the largest needs. A plane that repeats, or
// that rises evenly, so takes next to nothing. All lengths here are in bytes of the plane.

const VECTOR: usize = 16;
const GROUP: usize = 32 * VECTOR;
/** With less, unpacking has to wait for the values that it has just stored. */
const MIN_LAG: usize = 3 * VECTOR;
const MAX_LAG: usize = GROUP;
/** A lag is tried on so much in the middle of the plane. */
const TRIAL: usize = 12 * VECTOR;

/** Its bits follow it, in four lanes side by side. */
@unmanaged
class Group {
  least: i32;
  bits: u8;
  /** Groups without bits join where they have the same `least`. */
  groups: u8;
}

/** The prediction of the values that have none. */
const zeros = memory.data(i32(GROUP + 4 * VECTOR), 16);
/** What `bitsFor` found. */
let least: i32 = 0;

function differenceAt(values: usize, predictions: usize, offset: usize): v128 {
  return i32x4.sub(v128.load(values + offset), v128.load(predictions + offset));
}

function bitsFor(values: usize, predictions: usize, length: usize): i32 {
  let low = differenceAt(values, predictions, 0);
  let high = low;
  for (let offset = VECTOR; offset < length; offset += VECTOR) {
    const difference = differenceAt(values, predictions, offset);
    low = i32x4.min_s(low, difference);
    high = i32x4.max_s(high, difference);
  }
  low = i32x4.min_s(low, i32x4.shuffle(low, low, 2, 3, 0, 1));
  high = i32x4.max_s(high, i32x4.shuffle(high, high, 2, 3, 0, 1));
  least = min(i32x4.extract_lane(low, 0), i32x4.extract_lane(low, 1));
  return 32 - clz(max(i32x4.extract_lane(high, 0), i32x4.extract_lane(high, 1)) - least);
}

/** 0 if no prediction is best. */
function bestLag(plane: usize, length: usize): usize {
  const middle = (length >> 1) & ~(VECTOR - 1);
  const trial = min(TRIAL, length - middle);
  let best: usize = 0;
  let fewest = bitsFor(plane + middle, zeros, trial);
  for (let lag = MIN_LAG; lag <= min(MAX_LAG, length >> 2) && fewest > 0; lag += VECTOR) {
    const bits = bitsFor(plane + middle, plane + middle - lag, trial);
    if (bits >= fewest) continue;
    fewest = bits;
    best = lag;
  }
  return best;
}

function writeBits(values: usize, predictions: usize, length: usize, bits: i32, to: usize): usize {
  const base = i32x4.splat(least);
  let at = to;
  let open = i32x4.splat(0);
  let used = 0;
  for (let offset: usize = 0; offset < length; offset += VECTOR) {
    const excess = i32x4.sub(differenceAt(values, predictions, offset), base);
    open = v128.or(open, i32x4.shl(excess, used));
    used += bits;
    if (used < 32) continue;
    v128.store(at, open);
    at += VECTOR;
    used -= 32;
    open = used === 0 ? i32x4.splat(0) : i32x4.shr_u(excess, bits - used);
  }
  v128.store(at, open);
  return used > 0 ? at + VECTOR : at;
}

/** Returns the end of what it wrote at `to`. The first group has the values that nothing predicts. */
export function packPlane(plane: usize, length: usize, to: usize): usize {
  const lag = bestLag(plane, length);
  store<u16>(to, lag);
  let at = to + 2;
  let last: Group | null = null;
  for (let offset: usize = 0, size = lag || GROUP; offset < length; offset += size, size = GROUP) {
    const predictions = offset === 0 || lag === 0 ? zeros : plane + offset - lag;
    const bits = bitsFor(plane + offset, predictions, min(size, length - offset));
    if (last && bits === 0 && last.bits === 0 && last.least === least) {
      last.groups++;
      continue;
    }
    const group = changetype<Group>(at);
    group.least = least;
    group.bits = u8(bits);
    group.groups = 1;
    last = group;
    at += offsetof<Group>();
    if (bits > 0) at = writeBits(plane + offset, predictions, min(size, length - offset), bits, at);
  }
  return at;
}

function readBits(values: usize, predictions: usize, length: usize, group: Group): usize {
  const bits = u32(group.bits);
  const base = i32x4.splat(group.least);
  const from = changetype<usize>(group) + offsetof<Group>();
  if (bits === 0) {
    // Four vectors at a time, which may write past the plane's end.
    for (let to = values, at = predictions; to < values + length; to += 4 * VECTOR, at += 4 * VECTOR) {
      v128.store(to, i32x4.add(v128.load(at), base));
      v128.store(to, i32x4.add(v128.load(at, 16), base), 16);
      v128.store(to, i32x4.add(v128.load(at, 32), base), 32);
      v128.store(to, i32x4.add(v128.load(at, 48), base), 48);
    }
    return from;
  }
  const mask = i32x4.splat(u32.MAX_VALUE >> (32 - bits));
  let bit: u32 = 0;
  for (let offset: usize = 0; offset < length; offset += VECTOR, bit += bits) {
    const at = from + (bit >> 5) * VECTOR;
    // Always from two vectors, because a branch on whether the second is needed is often mispredicted.
    const upper = i32x4.shl(i32x4.shl(v128.load(at, 16), 1), ~bit);
    const excess = v128.and(v128.or(i32x4.shr_u(v128.load(at), bit), upper), mask);
    v128.store(values + offset, i32x4.add(v128.load(predictions + offset), i32x4.add(excess, base)));
  }
  return from + ((bit + 31) >> 5) * VECTOR;
}

/** Returns the end of what it read at `from`. */
export function unpackPlane(plane: usize, length: usize, from: usize): usize {
  const lag = usize(load<u16>(from));
  let at = from + 2;
  let left = 0;
  for (let offset: usize = 0, size = lag || GROUP; offset < length; offset += size, size = GROUP) {
    const group = changetype<Group>(at);
    const predictions = offset === 0 || lag === 0 ? zeros : plane + offset - lag;
    const end = readBits(plane + offset, predictions, min(size, length - offset), group);
    left = (left || i32(group.groups)) - 1;
    if (left === 0) at = end;
  }
  return at;
}
