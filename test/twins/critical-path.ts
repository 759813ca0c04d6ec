// The twin of the critical path: "Delay costs" in docs/methods.md.
import { largest, Tally } from "./tally.js";

/** The `stretches` in time order, each `{ location, start, end }`, and their exclusive `ticks` by "RANK PATH". */
export function criticalPath({ threads, finalizes }, waits) {
  const lastWaitOf = new Map(waits.map((wait) => [wait.call, wait]));
  const [stretches, ticks] = [[], new Tally()];
  let call = largest(finalizes, ({ enter }) => enter);
  let end = call.enter;
  while (call.name !== "MPI_Init") {
    for (const [path, part] of call.gap) ticks.add(`${call.rank} ${path}`, part);
    call = threads[call.location][call.index - 1];
    const wait = lastWaitOf.get(call);
    ticks.add(`${call.rank} ${call.path}`, call.leave - (wait?.end ?? call.enter));
    if (!wait) continue;
    stretches.push({ location: call.location, start: wait.end, end });
    [call, end] = [wait.cause, wait.end];
  }
  stretches.push({ location: call.location, start: call.enter, end });
  return { stretches: stretches.reverse(), ticks };
}
