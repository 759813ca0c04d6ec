// A thread's events as a list of calls: the places where it may wait or be waited for.
import { Tally } from "./tally.js";

const isCall = (name) => name.startsWith("MPI_") || name.includes("barrier");

/**
 * A call has `name`, `path`, `enter`, `leave`, the `records` inside it, and in `gap` the exclusive ticks by call path
 * since the call before. Beside MPI calls and OpenMP barriers there are "fork", a worker's "idle" and the "end".
 */
function callsOf({ rank, events }, location, mainCalls) {
  const calls = [];
  let [stack, gap, open, last] = [[], new Tally(), undefined, events[0].time];
  const begin = (name, time) => {
    const path = stack.join("/") || "(outside)";
    calls.push({ name, path, rank, location, index: calls.length, enter: time, leave: time, gap, records: [] });
    gap = new Tally();
    return calls.at(-1);
  };
  const forks = mainCalls?.filter(({ name }) => name === "fork");
  if (mainCalls) open = begin("idle", mainCalls.start);
  for (const event of events) {
    if (open) open.leave = event.time;
    else gap.add(stack.join("/"), event.time - last);
    last = event.time;
    if (event.kind === "Enter") {
      stack.push(event.name);
      if (isCall(event.name)) open = begin(event.name, event.time);
    } else if (event.kind === "Leave") {
      stack.pop();
      open = undefined;
    } else if (event.kind === "Fork") begin("fork", event.time);
    else if (event.kind === "TeamBegin" && mainCalls) {
      // A worker goes on from the call path of the fork that woke it.
      open.wokenBy = forks.shift();
      stack = open.wokenBy.path.split("/");
      open = undefined;
    } else if (event.kind === "TeamEnd" && mainCalls) {
      stack = [];
      open = begin("idle", event.time);
    } else open?.records.push(event);
  }
  if (mainCalls) Object.assign(open, { wokenBy: mainCalls.at(-1), leave: mainCalls.at(-1).enter });
  else begin("end", last);
  return Object.assign(calls, { start: mainCalls?.start ?? events[0].time });
}

/** The calls of each location. Each list also has the `start` of its location. */
export function threadsOf({ locations }) {
  const mains = [];
  return locations.map((thread, location) => {
    const calls = callsOf(thread, location, mains[thread.rank]);
    mains[thread.rank] ??= calls;
    return calls;
  });
}
