/**
 * Shares shards among at most `tasks` tasks, largest first and each to the task that has least so far. A task does
 * its shards in ascending order, in which the coordinator takes them.
 */
export function balance(shards: readonly number[], bytesOf: (shard: number) => number, tasks: number): number[][] {
  const shares = Array.from({ length: Math.min(tasks, shards.length) }, () => ({ bytes: 0, shards: [] as number[] }));
  for (const shard of shards.toSorted((a, b) => bytesOf(b) - bytesOf(a))) {
    const least = shares.reduce((best, share) => (share.bytes < best.bytes ? share : best));
    least.shards.push(shard);
    least.bytes += Math.max(1, bytesOf(shard));
  }
  return shares.map((share) => share.shards.sort((a, b) => a - b));
}
