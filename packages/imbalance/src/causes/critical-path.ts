import {
  COMMUNICATION,
  type Communication,
  CRITICAL_PATH,
  type CriticalPath,
  type Run,
  SCOPE,
  type WaitStates,
} from "@rankscope/core";
import { firstSegment, SEGMENTS } from "@rankscope/core/internal";
import { Gaps, PairTable } from "@rankscope/engine";

/** The last entry into MPI_Finalize, or else the run's last event. */
function lastCall({ calls, finalize }: Communication): number {
  const ends = Int32Array.from(calls.end, (end, location) => (end > calls.first[location] ? end - 1 : -1));
  return (finalize.some((call) => call >= 0) ? finalize : ends).reduce(
    (last, call) => (call >= 0 && (last < 0 || calls.enter.get(call) > calls.enter.get(last)) ? call : last),
    -1,
  );
}

/** Walks back from the run's end, and at each wait goes over to the call that was waited for. */
export function findCriticalPath(communication: Communication, waits: WaitStates): CriticalPath {
  const { calls, init, rankOf, locationStart } = communication;
  const stretches = { location: [] as number[], start: [] as number[], end: [] as number[] };
  /** No wait is taken twice, so that the walk ends even where clocks contradict the messages. */
  const untaken = Int32Array.from(waits.end);
  let call = lastCall(communication);
  for (let time = calls.enter.get(call); call >= 0; ) {
    const location = calls.locationOf(call);
    const own = init[rankOf[location]];
    let row = Math.min(firstSegment(waits, location, call, untaken[location] - 1), untaken[location]) - 1;
    while (row >= waits.first[location] && waits.start.get(row) >= time) row--;
    const isLast = row < waits.first[location];
    const begin = own >= calls.first[location] && own <= call ? calls.enter.get(own) : locationStart[location];
    const start = Math.min(time, isLast ? begin : waits.start.get(row) + waits.ticks.get(row));
    stretches.location.push(location);
    stretches.start.push(start);
    stretches.end.push(time);
    untaken[location] = row;
    time = start;
    call = isLast ? -1 : waits.cause.get(row);
  }
  return {
    length: stretches.location.length,
    location: Int32Array.from(stretches.location).reverse(),
    start: Float64Array.from(stretches.start).reverse(),
    end: Float64Array.from(stretches.end).reverse(),
  };
}

/** The selected ticks of the critical path, by call path and rank. */
export async function criticalPathProfile(run: Run): Promise<PairTable> {
  const [communication, segments, path, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(CRITICAL_PATH),
    run.get(SCOPE),
  ]);
  const { calls, rankOf } = communication;
  const gaps = new Gaps(run.callTree, communication, segments);
  const profile = new PairTable(1);
  let rank = 0;
  const add = (callPath: number, ticks: number): void => {
    if (scope.callPaths?.[callPath] === 0) return;
    const at = profile.at(callPath, rank);
    profile.sums[at] += ticks;
  };
  const addCall = (call: number, ticks: number): void => add(calls.callPath.get(call), ticks);
  for (let stretch = 0; stretch < path.length; stretch++) {
    const location = path.location[stretch];
    rank = rankOf[location];
    const from = Math.max(path.start[stretch], scope.window?.from[rank] ?? Number.NEGATIVE_INFINITY);
    const to = Math.min(path.end[stretch], scope.window?.to[rank] ?? Number.POSITIVE_INFINITY);
    if (scope.ranks[rank] === 1 && to > from) gaps.between(location, from, to, add, addCall);
  }
  return profile;
}
