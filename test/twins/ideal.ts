// The twin of the ideal replay: "The ideal network" in docs/methods.md.
import { groupBy } from "./tally.js";
import { awaitedBy } from "./waits.js";

/** Pairs of a call and a call that must have begun before the first can end. */
function* dependences({ threads, messages, collectives, probes, barriers, inits, finalizes }) {
  for (const { send, receive } of messages) {
    yield [receive.complete, send.start];
    const { name } = send.start;
    const needsReceiver = /ssend/i.test(name) || (send.bytes >= 32_768 && name !== "MPI_Bsend");
    if (needsReceiver && receive.start.enter <= send.complete.leave) yield [send.complete, receive.start];
  }
  for (const { probe, send } of probes) yield [probe, send];
  for (const members of collectives)
    for (const member of members)
      for (const { start } of awaitedBy(member, members, member.finish)) yield [member.complete, start];
  for (const calls of [inits, finalizes, ...barriers])
    for (const call of calls) for (const other of calls) yield [call, other];
  for (const call of threads.flat()) if (call.name === "idle") yield [call, call.wokenBy];
}

/** What a call does after its waiting is no work of the network's, unless it communicates. */
const keepsItsWork = ({ name }) => !name.startsWith("MPI_") || name === "MPI_Init" || name === "MPI_Finalize";

/** Each call's replayed `enter` and `leave`, and the `ticks` from the first end of MPI_Init to the last MPI_Finalize. */
export function idealReplay(matched) {
  const needs = groupBy([...dependences(matched)], ([call]) => call);
  const [enter, leave] = [new Map(), new Map()];
  const next = matched.threads.map(() => 0);
  for (const [first] of matched.threads) enter.set(first, first.enter);

  for (let hasMoved = true; hasMoved; ) {
    hasMoved = false;
    for (const [location, calls] of matched.threads.entries()) {
      const call = calls[next[location]];
      const awaited = [call, ...(needs.get(call) ?? []).map(([, other]) => other)];
      if (!awaited.every((other) => enter.has(other))) continue;
      const work = keepsItsWork(call) ? call.leave - Math.max(...awaited.map((other) => other.enter)) : 0;
      leave.set(call, Math.max(...awaited.map((other) => enter.get(other))) + work);
      const following = calls[++next[location]];
      if (following) enter.set(following, leave.get(call) + following.enter - call.leave);
      hasMoved = true;
    }
  }
  const start = Math.min(...matched.inits.map((call) => leave.get(call)));
  return { enter, leave, ticks: Math.max(...matched.finalizes.map((call) => enter.get(call))) - start };
}
