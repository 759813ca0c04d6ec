// The twin of the delay costs: "Delay costs" in docs/methods.md.
import { groupBy, largest, sum, Tally } from "./tally.js";
import { completionOf } from "./waits.js";

const OF_THREADS = ["wait-at-omp-barrier", "idle-threads"];
const OF_MESSAGES = [
  "late-sender",
  "late-receiver",
  "late-sender-probe",
  "late-receiver-sendrecv",
  "late-receiver-waitall",
  "wait-in-poll",
];
const SYNCHRONISING = ["Barrier", "Allreduce", "Allgather", "Alltoall", "Alltoallv"];

/**
 * Each is a list of `{ call, completion, later }`: the calls that meet, their ticks that count for the next interval,
 * and their waits that follow the meeting.
 */
function synchronisations({ threads, collectives, barriers, inits }, waits, waitsOf) {
  const isHeldTogether = (members) =>
    SYNCHRONISING.includes(members[0].operation) &&
    members.every(({ start, complete, finish }) => start === complete && members.every(({ begin }) => begin <= finish));
  const init = inits.map((call) => ({ start: call, begin: call.enter, finish: call.leave }));
  const ofCollectives = [init, ...collectives.filter(isHeldTogether)].map((members) =>
    members.map((member) => ({ call: member.start, completion: completionOf(member, members) })),
  );

  const inCollective = new Set(ofCollectives.flat().map(({ call }) => call));
  const ofWaits = waits
    .filter(({ pattern, call }) => pattern !== "early-scan" && !OF_THREADS.includes(pattern) && !inCollective.has(call))
    .map(({ call, cause, end }) => [
      {
        call,
        completion: Math.max(0, call.leave - cause.leave),
        later: waitsOf.get(call).filter((wait) => wait.end > end),
      },
      { call: cause, completion: Math.max(0, cause.leave - call.leave), later: waitsOf.get(cause) },
    ]);

  const idle = threads.flat().filter(({ name }) => name === "idle");
  const forks = [...groupBy(idle, ({ wokenBy }) => wokenBy)].map(([fork, woken]) => [fork, ...woken]);
  const ofThreads = [...forks, ...barriers].map((calls) => calls.map((call) => ({ call, completion: 0 })));
  return [...ofCollectives, ...ofWaits, ...ofThreads];
}

/** Exclusive ticks by call path, less waits, from a synchronisation (or the start) to the entry into `last`. */
function intervalOf(calls, opening, last, waitsOf) {
  const [ticks, waits] = [new Tally(), []];
  if (opening) {
    const { call, completion, later = [] } = opening;
    const waited = sum(later, (wait) => wait.ticks);
    const counted = Math.min(completion, waited);
    ticks.add(call.path, completion - counted);
    waits.push(...later.map((wait) => ({ wait, ticks: (wait.ticks * counted) / waited })));
  }
  for (const call of calls.slice((opening?.call.index ?? -1) + 1, last.index + 1)) {
    for (const [path, part] of call.gap) ticks.add(path, part);
    if (call === last) break;
    const own = waitsOf.get(call) ?? [];
    ticks.add(call.path, call.leave - call.enter - sum(own, (wait) => wait.ticks));
    waits.push(...own.map((wait) => ({ wait, ticks: wait.ticks })));
  }
  return { ticks, waits };
}

/**
 * `direct` and `indirect` ticks by "RANK PATH".
 *
 * Non-blocking calls let synchronisations cross: the last one on one rank is not the last one on the other, or one
 * lies before the wait on one rank only. The definition does not say where the interval begins then, so `doubtful`
 * has the cost that passes through such waits.
 */
export function delayCosts(matched, waits) {
  const waitsOf = groupBy(waits, ({ call }) => call);
  const pairs = synchronisations(matched, waits, waitsOf).flatMap((parts) =>
    parts.flatMap((own) => parts.filter((theirs) => theirs !== own).map((theirs) => ({ own, theirs }))),
  );
  const between = groupBy(pairs, ({ own, theirs }) => `${own.call.location} ${theirs.call.location}`);
  const [direct, indirect, inherited] = [new Tally(), new Tally(), new Tally()];
  let doubtful = 0;

  for (const wait of waits.toSorted((a, b) => b.end - a.end)) {
    const { call, cause } = wait;
    const shared = between.get(`${call.location} ${cause.location}`) ?? [];
    const before = shared.filter(({ own, theirs }) => own.call.index < call.index && theirs.call.index < cause.index);
    const previous = largest(before, ({ own }) => own.call.index);
    const crosses = (pair) =>
      pair !== previous &&
      (pair.own.call !== call || pair.theirs.call !== cause) &&
      (pair.own.call.index <= call.index || pair.theirs.call.index <= cause.index) &&
      (pair.own.call.index >= (previous?.own.call.index ?? 0) ||
        pair.theirs.call.index > (previous?.theirs.call.index ?? 0));
    if (shared.some(crosses)) doubtful += wait.ticks + inherited.of(wait);

    const waiter = intervalOf(matched.threads[call.location], previous?.own, call, waitsOf);
    const causer = intervalOf(matched.threads[cause.location], previous?.theirs, cause, waitsOf);
    const extra = [...causer.ticks].map(([path, ticks]) => [path, Math.max(0, ticks - waiter.ticks.of(path))]);
    // A thread that had not yet begun is late through no call path's fault.
    const lateStart = previous ? 0 : matched.threads[cause.location].start - matched.threads[call.location].start;
    const total = sum(extra, ([, ticks]) => ticks) + sum(causer.waits, ({ ticks }) => ticks) + Math.max(0, lateStart);
    if (total === 0) continue;
    const share = OF_MESSAGES.includes(wait.pattern) ? Math.min(1, wait.ticks / total) : wait.ticks / total;
    const passedOn = inherited.of(wait) / total;
    for (const [path, ticks] of extra) {
      direct.add(`${cause.rank} ${path}`, share * ticks);
      indirect.add(`${cause.rank} ${path}`, passedOn * ticks);
    }
    for (const earlier of causer.waits) inherited.add(earlier.wait, earlier.ticks * (share + passedOn));
  }
  return { direct, indirect, doubtful };
}
