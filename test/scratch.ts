/** A scratch file in memory. `bytes` is its length. */
export function memoryScratch() {
  let file = new Uint8Array(1 << 16);
  let length = 0;
  return {
    write(bytes, position) {
      length = Math.max(length, position + bytes.length);
      if (length > file.length) {
        const longer = new Uint8Array(2 * length);
        longer.set(file);
        file = longer;
      }
      file.set(bytes, position);
    },
    read: (into, position) => into.set(file.subarray(position, position + into.length)),
    bytes: () => length,
  };
}
