// The twin of the wait states: "Wait states" in docs/methods.md.
import { groupBy, largest, Tally } from "./tally.js";

const PATTERN_OF = {
  Barrier: "wait-at-barrier",
  Allreduce: "wait-at-nxn",
  Allgather: "wait-at-nxn",
  Alltoall: "wait-at-nxn",
  Alltoallv: "wait-at-alltoallv",
  Bcast: "late-broadcast",
  Scatter: "late-broadcast",
  Reduce: "early-reduce",
  Gather: "early-reduce",
  Scan: "early-scan",
};
/** Scalasca does not know these. In a call that has one of its waits too, they get what outlasts that one. */
const FURTHER = ["late-receiver-sendrecv", "wait-at-nonblocking-collective", "late-member"];
const ROOTED = ["late-broadcast", "early-reduce", "early-scan"];
const SHORTEST_LATE_MEMBER_TICKS = 50_000;

const lastToEnter = (calls) => largest(calls, ({ enter }) => enter);

/** The members of a collective without which `member` cannot leave it, given that it was seen to leave at `finish`. */
export function awaitedBy(member, members, finish) {
  const { operation, peer: root, rank } = member;
  const pattern = PATTERN_OF[operation];
  if (pattern === "late-broadcast") return members.filter((other) => other.rank === root);
  if (pattern === "early-reduce") return rank === root ? members : [];
  if (pattern === "early-scan") return members.slice(0, members.indexOf(member));
  return members.filter(({ begin }) => begin <= finish);
}

/** The call of the last member to come while `member` was inside, if that was much later than those that it needs. */
function lateMemberOf(member, members) {
  const byBegin = ({ begin }) => begin;
  const needed = [member, ...awaitedBy(member, members, member.finish)];
  const since = Math.max(member.complete.enter, ...needed.map(byBegin));
  const last = largest(members, byBegin);
  const late = largest(
    members.filter(({ begin }) => begin < member.finish),
    byBegin,
  );
  return late?.begin - since > Math.max(SHORTEST_LATE_MEMBER_TICKS, last.start.leave - last.begin)
    ? late.start
    : undefined;
}

/** The ticks that a member spends in a barrier or an N×N collective after the first has left. */
export function completionOf({ finish }, members) {
  const lastBegin = Math.max(...members.map((other) => other.begin));
  return finish - Math.max(Math.min(lastBegin, finish), Math.min(...members.map((other) => other.finish)));
}

/** Every reason that a call has to wait. */
function candidatesOf({ threads, messages, collectives, probes, barriers, finalizes }) {
  const candidates = [];
  const offer = (pattern, call, cause, more = {}) => {
    const end = Math.min(cause?.enter, call.leave);
    if (end > call.enter) candidates.push({ pattern, call, cause, start: call.enter, end, ...more });
  };
  for (const { send, receive } of messages) {
    offer("late-sender", receive.complete, send.start, { send });
    const { name, leave } = send.complete;
    if (receive.start.enter >= leave) continue;
    if (name === "MPI_Sendrecv") offer("late-receiver-sendrecv", send.complete, receive.start);
    else if (/^MPI_(Send|Ssend|Wait.*|Test)$/.test(name)) offer("late-receiver", send.complete, receive.start);
  }
  for (const { probe, send } of probes) offer("late-sender-probe", probe, send);
  for (const members of collectives) {
    for (const member of members) {
      const pattern = member.complete === member.start ? PATTERN_OF[member.operation] : FURTHER[1];
      offer(pattern, member.complete, lastToEnter(awaitedBy(member, members, member.finish).map(({ start }) => start)));
      if (ROOTED.includes(PATTERN_OF[member.operation]))
        offer("late-member", member.complete, lateMemberOf(member, members));
    }
  }
  for (const call of finalizes) offer("wait-at-finalize", call, lastToEnter(finalizes));
  for (const calls of barriers) for (const call of calls) offer("wait-at-omp-barrier", call, lastToEnter(calls));
  for (const call of threads.flat()) if (call.name === "idle") offer("idle-threads", call, call.wokenBy);
  return candidates;
}

/** Each wait's `pattern`, `call`, `cause`, `start`, `end` and `ticks`, by location and in time order. */
export function findWaits(matched) {
  const waits = [...groupBy(candidatesOf(matched), ({ call }) => call).values()].flatMap((ofCall) => {
    const longest = (fits) =>
      largest(
        ofCall.filter(({ pattern }) => fits(pattern)),
        ({ end }) => end,
      );
    const first = longest((pattern) => pattern === "late-sender") ?? longest((pattern) => !FURTHER.includes(pattern));
    const further = longest((pattern) => FURTHER.includes(pattern) || pattern === "late-receiver");
    if (!first || !further) return first ?? further;
    const pattern = further.pattern === "late-receiver" ? "late-receiver-waitall" : further.pattern;
    return further.end > first.end ? [first, { ...further, pattern, start: first.end }] : first;
  });
  return waits
    .map((wait) => ({ ...wait, ticks: wait.end - wait.start }))
    .map((wait) =>
      wait.call.name === "MPI_Test" && /^late-(sender|receiver)/.test(wait.pattern)
        ? { ...wait, pattern: "wait-in-poll" }
        : wait,
    )
    .sort((a, b) => a.call.location - b.call.location || a.start - b.start);
}

/** By rank: the late senders during which an older message was there to be received. */
export function wrongOrder({ threads, messages }, waits) {
  const ticks = new Tally();
  const received = groupBy(messages, ({ receive }) => receive.complete);
  const lateSenders = new Map(waits.filter(({ send }) => send).map((wait) => [wait.call, wait]));
  for (const calls of threads) {
    let kept = [];
    for (const call of calls) {
      for (const { send } of received.get(call) ?? []) {
        for (const wait of kept.filter((late) => send.begin < late.send.begin)) ticks.add(call.rank, wait.ticks);
        kept = kept.filter((late) => send.begin >= late.send.begin);
      }
      if (lateSenders.has(call)) kept = [...kept, lateSenders.get(call)].slice(-100);
    }
  }
  return ticks;
}
