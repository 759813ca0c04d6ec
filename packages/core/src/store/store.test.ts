import { expect, test } from "vitest";
import { memoryScratch } from "../../../../test/scratch.js";
import { Store } from "./store.js";

const MIB = 2 ** 20;
const pageOf = (number) => new Uint8Array(32 << 10).fill(number % 251);
const fill = (store, mebibytes) => Array.from({ length: 32 * mebibytes }, (_, number) => store.put(pageOf(number)));
const holdsAll = (store, places) => places.every((place, number) => store.get(place)[9] === number % 251);
const fullDisk = {
  write() {
    throw new Error("no space left");
  },
};

test("however large the budget, a long run keeps 96 MiB of its pages in memory", () => {
  const scratch = memoryScratch();
  const store = new Store(4096 * MIB, scratch);
  const places = fill(store, 102);
  expect(scratch.bytes()).toBe(6 * MIB);
  expect(holdsAll(store, places)).toBe(true);
});

test("a scratch file that cannot be written is an error only past the budget", () => {
  const store = new Store(104 * MIB, fullDisk);
  expect(holdsAll(store, fill(store, 102))).toBe(true);
  expect(() => fill(store, 3)).toThrow("no space left");
});

test("a mirror gets each change, and nothing twice", () => {
  const store = new Store(2 * MIB, memoryScratch());
  const copy = memoryScratch();
  let written = 0;
  const update = () =>
    store.mirror("copy", (bytes, position) => {
      written += bytes.length;
      copy.write(bytes, position);
    });
  const places = fill(store, 4);
  update();
  store.put(pageOf(7), places[100]);
  const other = Store.fromShared(update(), copy.read, store.cache);
  expect(written).toBe(5 * MIB);
  expect([0, 99, 100].map((number) => other.get(places[number])[9])).toEqual([0, 99, 7]);
});
