// The twin of matching: "Wait states" in docs/methods.md.
import { threadsOf } from "./calls.js";
import { groupBy, largest } from "./tally.js";

/** A rank's sends, receives and collectives in the order of their starts, each with its `start` and `complete` call. */
function operationsOf(calls) {
  const records = calls.flatMap((call) => call.records.map((record) => ({ ...record, call })));
  const [operations, requests] = [[], new Map()];
  const types = { Send: "send", Isend: "send", Recv: "receive", IrecvRequest: "receive" };
  for (const { kind, call, request, time, ...fields } of records.sort((a, b) => a.time - b.time)) {
    if (["Send", "Isend", "Recv", "IrecvRequest", "CollectiveBegin", "CollectiveRequest"].includes(kind)) {
      operations.push({ type: types[kind] ?? "collective", rank: call.rank, start: call, begin: time });
      requests.set(request, operations.at(-1));
    }
    Object.assign(requests.get(request), fields, { complete: call, finish: time });
    if (kind === "RequestCancelled") requests.get(request).type = "cancelled";
  }
  return operations.sort((a, b) => a.start.enter - b.start.enter);
}

/** The k-th item of every list, for each k. */
const zip = (lists) => lists[0].map((_, k) => lists.map((list) => list[k]));

/**
 * A probe leaves no record of its message. If the send of a later receive started while it blocked, it waited for
 * that one. Otherwise it found the first of those messages that was there.
 */
function sendFoundBy(probe, messages) {
  const later = messages
    .filter(({ receive }) => receive.start.location === probe.location && receive.start.index > probe.index)
    .sort((a, b) => a.receive.start.index - b.receive.start.index)
    .map(({ send }) => send.start)
    .filter(({ enter }) => enter <= probe.leave);
  const during = later.filter(({ enter }) => enter > probe.enter);
  return largest(during, ({ enter }) => enter) ?? later[0];
}

/**
 * - `messages`: each `{ send, receive }`
 * - `collectives`: each instance's members, in the order of their communicator
 * - `probes`: each `{ probe, send }`, two calls
 * - `barriers`: the calls of each OpenMP barrier; `inits` and `finalizes`: those of all ranks
 */
export function match(recording) {
  const threads = threadsOf(recording);
  const calls = threads.flat();
  const named = (name) => calls.filter((call) => call.name === name);
  const operations = [...groupBy(calls, ({ rank }) => rank).values()].flatMap(operationsOf);
  const ofType = (type) => operations.filter((operation) => operation.type === type);

  const sends = groupBy(ofType("send"), (send) => `${send.rank} ${send.peer} ${send.communicator} ${send.tag}`);
  const receives = groupBy(ofType("receive"), (post) => `${post.peer} ${post.rank} ${post.communicator} ${post.tag}`);
  const messages = [...sends].flatMap(([channel, list]) =>
    list.map((send, k) => ({ send, receive: receives.get(channel)[k] })),
  );

  const parts = groupBy(ofType("collective"), ({ communicator, rank }) => `${communicator} ${rank}`);
  const collectives = recording.communicators.flatMap((members, communicator) =>
    zip(members.map((rank) => parts.get(`${communicator} ${rank}`) ?? [])),
  );

  const barriers = [...groupBy(named("!$omp implicit barrier"), ({ rank }) => rank).values()].flatMap((ofRank) =>
    zip([...groupBy(ofRank, ({ location }) => location).values()]),
  );
  const probes = named("MPI_Probe").map((probe) => ({ probe, send: sendFoundBy(probe, messages) }));
  return {
    threads,
    messages,
    collectives,
    probes,
    barriers,
    inits: named("MPI_Init"),
    finalizes: named("MPI_Finalize"),
  };
}
