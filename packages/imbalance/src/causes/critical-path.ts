import type { Communication, CriticalPath, WaitStates } from "@rankscope/core";
import { firstSegment } from "@rankscope/core/internal";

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
