/** Sums by name. */
export class Tally extends Map {
  of(name) {
    return this.get(name) ?? 0;
  }

  add(name, value) {
    return this.set(name, this.of(name) + value);
  }
}

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** The first of the items with the largest value; undefined if there are none. */
export const largest = (items, value) =>
  items.reduce((best, item) => (best === undefined || value(item) > value(best) ? item : best), undefined);

export function groupBy(items, nameOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(nameOf(item))) groups.set(nameOf(item), []);
    groups.get(nameOf(item)).push(item);
  }
  return groups;
}
