import { CallKind, COMMUNICATION, ROOT, RowWriter, type Run } from "@rankscope/core";
import { callerOf, callKindOf, createTable, EXTENTS, ROW_MASK, SEGMENTS } from "@rankscope/core/internal";
import { byCallPath } from "@rankscope/engine";
import { GRAPH } from "../keys.js";
import { followsPoll } from "../replay/spins.js";
import { GAPS, type Gaps } from "./changes.js";

/** Fills a table of gaps, one location after the other. `add` takes calls in order; ticks of one call add up. */
export function writeGaps(
  run: Run,
  fill: (location: number, add: (call: number, ticks: number) => void) => void,
): Gaps {
  const gaps = createTable(run.host.store, GAPS);
  const writer = new RowWriter(GAPS);
  let lastCall = -1;
  let at = 0;
  const add = (call: number, ticks: number): void => {
    if (ticks === 0) return;
    if (call !== lastCall) {
      at = writer.add();
      writer.last.call[at] = lastCall = call;
      writer.last.ticks[at] = 0;
    }
    writer.last.ticks[at] += ticks;
  };
  for (let location = 0; location < run.definitions.locations.length; location++) {
    fill(location, add);
    gaps.append(writer.take());
  }
  return gaps;
}

/**
 * Each gap's computation, weighted by call path. With `countsStartUp` false, what comes before MPI_Init is left out.
 * `before` marks MPI call paths whose whole gap counts, for traces that have no other regions to name.
 */
export async function weighGaps(
  run: Run,
  weights: Float64Array,
  countsStartUp: boolean,
  before?: Uint8Array,
): Promise<Gaps> {
  const [communication, segments] = await Promise.all([run.get(COMMUNICATION), run.get(SEGMENTS)]);
  const { calls, init, rankOf, teamSyncs } = communication;
  const { locations: extents } = await run.get(EXTENTS);
  const { callTree } = run;
  const callerWeights = Float64Array.from({ length: callTree.length }, (_, path) =>
    before?.[path] ? 1 : weights[callerOf(callTree, path)],
  );
  const isCall = byCallPath(run, 0, (region) => Number(callKindOf(region) !== CallKind.None));
  // A caller's time has no rows, so only then must every call be looked at.
  const hasThreads = run.definitions.locations.length > run.definitions.ranks || teamSyncs.length > 0;
  const hasCallers = callerWeights.some(
    (weight, path) => weight !== 0 && (hasThreads || isCall[path] === 1 || path === ROOT),
  );

  const { polls } = await run.get(GRAPH);
  return writeGaps(run, (location, addAny) => {
    // The loop around a poll is waiting, and no work to speed up or share.
    const add: typeof addAny = polls
      ? (call, ticks) => addAny(call, followsPoll(communication, polls, call) ? 0 : ticks)
      : addAny;
    const first = calls.first[location];
    const initCall = init[rankOf[location]];
    const from = !countsStartUp && initCall >= first && initCall < calls.end[location] ? initCall + 1 : first;
    const end = segments.end[location];
    let row = segments.first[location];
    while (row < end && first + segments.call.get(row) < from) row++;
    if (!hasCallers) {
      while (row < end) {
        const call = segments.call.page(row);
        const callPath = segments.callPath.page(row);
        const ticks = segments.ticks.page(row);
        for (let at = row & ROW_MASK; at < call.length; at++, row++) {
          const weight = weights[callPath[at]];
          if (weight !== 0) add(first + call[at], weight * ticks[at]);
        }
      }
      return;
    }
    for (let call = from; call < calls.end[location]; call++) {
      const callPath = calls.callPath.get(call);
      let rest = calls.enter.get(call) - (call > first ? calls.leave.get(call - 1) : extents[location].start);
      for (; row < end && first + segments.call.get(row) === call; row++) {
        if (before?.[callPath]) continue;
        // Corrected clocks can make a gap a little shorter than its parts.
        const ticks = Math.min(segments.ticks.get(row), Math.max(0, rest));
        add(call, weights[segments.callPath.get(row)] * ticks);
        rest -= ticks;
      }
      if (rest > 0) add(call, callerWeights[callPath] * rest);
    }
  });
}

/** The sum of several tables of gaps, which are released. */
export function sumGaps(run: Run, parts: readonly Gaps[]): Gaps | undefined {
  if (parts.length < 2) return parts[0];
  const sum = writeGaps(run, (location, add) => {
    const rows = parts.map((part) => part.first[location]);
    const callOf = (index: number): number =>
      rows[index] < parts[index].end[location] ? parts[index].call.get(rows[index]) : Number.POSITIVE_INFINITY;
    for (;;) {
      let next = 0;
      for (let index = 1; index < parts.length; index++) if (callOf(index) < callOf(next)) next = index;
      if (callOf(next) === Number.POSITIVE_INFINITY) return;
      add(callOf(next), parts[next].ticks.get(rows[next]++));
    }
  });
  for (const part of parts) part.release();
  return sum;
}
