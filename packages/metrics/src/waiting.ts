import { COMMUNICATION, type Run, SCOPE, WAIT_STATES } from "@rankscope/core";

/** The selected seconds of waiting, by index into PATTERNS or by call path. Null for a profile. */
export async function waitingBy(run: Run, key: "pattern" | "callPath"): Promise<Map<number, number> | null> {
  if (!run.trace || !run.has(WAIT_STATES)) return null;
  const [waits, { calls, rankOf }, scope] = await Promise.all([
    run.get(WAIT_STATES),
    run.get(COMMUNICATION),
    run.get(SCOPE),
  ]);
  const isByPattern = key === "pattern";
  const ticks = new Float64Array(isByPattern ? 256 : run.callTree.length);
  for (const [location, rank] of rankOf.entries()) {
    for (let row = waits.first[location]; row < waits.end[location]; row++) {
      const [start, callPath] = [waits.start.get(row), calls.callPath.get(waits.call.get(row))];
      const selected = scope.clip(rank, callPath, start, start + waits.ticks.get(row));
      ticks[isByPattern ? waits.pattern.get(row) : callPath] += selected;
    }
  }
  return new Map(
    [...ticks.entries()].filter(([, total]) => total > 0).map(([id, total]) => [id, total / run.ticksPerSecond]),
  );
}
