function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + Number(a[i - 1] !== b[j - 1]));
    }
    above = row;
  }
  return above[b.length];
}

/** A sentence that offers the name most like `typed`, with a space before it; empty if none is close. */
export function suggestion(typed: string, names: Iterable<string>): string {
  const wanted = typed.toLowerCase().slice(0, 200);
  let best = "";
  let bestDistance = Math.max(2, wanted.length / 3) + 0.5;
  for (const name of names) {
    const lower = name.toLowerCase();
    const isPart = wanted.length > 3 && lower.includes(wanted);
    if (!isPart && Math.abs(lower.length - wanted.length) >= bestDistance) continue;
    const distance = isPart ? 1.5 - wanted.length / lower.length : editDistance(wanted, lower);
    if (distance < bestDistance) [best, bestDistance] = [name, distance];
  }
  return best && ` Did you mean "${best}"?`;
}
