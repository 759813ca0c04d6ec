import { expect, test } from "vitest";
import { firstNear } from "./search.js";

test("every answer is found from every hint, without a look outside the range", () => {
  const [low, high] = [3, 40];
  for (let answer = low; answer <= high; answer++) {
    const isPast = (index) => {
      if (index < low || index >= high) throw new RangeError(`${index}`);
      return index >= answer;
    };
    for (let hint = low - 2; hint < high + 2; hint++) expect(firstNear(low, high, hint, isPast)).toBe(answer);
  }
});
