type NumberArray = Uint8Array | Int32Array | Float64Array;

/** `array` itself if it holds `length` values, or else a copy with room to spare. */
export function grown<T extends NumberArray>(array: T, length: number): T {
  if (length <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => T)(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}
