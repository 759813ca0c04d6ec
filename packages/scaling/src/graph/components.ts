/**
 * The strongly connected components of a directed graph, in topological order (Kosaraju's method).
 * `successors` has an entry for every node. There is no recursion, as a program can have very many call sites.
 */
export function components(successors: ReadonlyMap<number, ReadonlySet<number>>): number[][] {
  const finished: number[] = [];
  const seen = new Set<number>();
  const predecessors = new Map<number, number[]>([...successors.keys()].map((node) => [node, []]));
  const open = (node: number): [number, Iterator<number>] => {
    seen.add(node);
    return [node, (successors.get(node) ?? new Set<number>()).values()];
  };
  // In reverse, so that of two unrelated nodes the one seen first comes first.
  for (const root of [...successors.keys()].reverse()) {
    for (const stack = seen.has(root) ? [] : [open(root)]; stack.length > 0; ) {
      const [node, rest] = stack[stack.length - 1];
      const next = rest.next();
      if (next.done) {
        finished.push(node);
        stack.pop();
        continue;
      }
      predecessors.get(next.value)?.push(node);
      if (!seen.has(next.value)) stack.push(open(next.value));
    }
  }
  return finished.reverse().flatMap((root) => {
    if (!seen.delete(root)) return [];
    const members = [root];
    for (const member of members) {
      for (const before of predecessors.get(member) ?? []) if (seen.delete(before)) members.push(before);
    }
    return [members];
  });
}
