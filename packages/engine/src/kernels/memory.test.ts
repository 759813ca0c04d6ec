import { expect, test } from "vitest";
import { withGrowingMemory } from "./memory.js";

const PAGES_IN_600_MIB = 9600;

test("the memory is lent again, with the place of a kernel's static data cleared", () => {
  const first = withGrowingMemory((memory, heap) => heap().ints.fill(7) && memory);
  withGrowingMemory((memory, heap) => {
    expect(memory).toBe(first);
    expect(
      heap()
        .bytes.subarray(0, 640 << 10)
        .every((value) => value === 0),
    ).toBe(true);
  });
});

test("work that runs out of memory begins again with more, up to a limit", () => {
  const needing = (pages) => (memory) => {
    try {
      memory.grow(pages);
    } catch {
      throw new WebAssembly.RuntimeError("unreachable");
    }
    return memory.buffer.byteLength;
  };
  expect(withGrowingMemory(needing(PAGES_IN_600_MIB))).toBeGreaterThan(600 << 20);
  expect(() => withGrowingMemory(needing(70_000))).toThrow(/more than 3 GiB/);
});
