import { type Finding, formatRanks } from "@rankscope/core";
import { capitalised } from "@rankscope/core/internal";
import { place } from "../findings/wording.js";
import type { Partners } from "./endings.js";
import type { Group } from "./groups.js";
import type { Unreceived } from "./partners.js";

const GROUPS_NAMED = 4;

/** Ranks that wait for each other in a circle, in that order; empty if there is none. */
function findCircle(partners: readonly (Partners | undefined)[]): number[] {
  const onPath = new Map<number, number>();
  const done = new Set<readonly number[]>();
  for (const [start, own] of partners.entries()) {
    const path = own ? [{ rank: start, ranks: own.ranks, next: 0 }] : [];
    onPath.set(start, 0);
    while (path.length > 0) {
      const top = path[path.length - 1];
      if (done.has(top.ranks) || top.next === top.ranks.length) {
        done.add(top.ranks);
        onPath.delete(top.rank);
        path.pop();
        continue;
      }
      const rank = top.ranks[top.next++];
      if (onPath.has(rank)) return path.slice(onPath.get(rank)).map((step) => step.rank);
      const ranks = partners[rank]?.ranks;
      if (ranks) onPath.set(rank, path.push({ rank, ranks, next: 0 }) - 1);
    }
    onPath.delete(start);
  }
  return [];
}

function describe({ state, ranks, callPath, partners }: Group): string {
  const [subject, was] = [formatRanks(ranks), ranks.length > 1 ? "were" : "was"];
  if (state === "finished") return `${subject} had reached MPI_Finalize`;
  if (state === "lost") return `the last events of ${subject} are lost`;
  if (state === "running")
    return `${subject} ${was} last ${callPath.length > 0 ? `in ${place(callPath)}` : "outside MPI"}`;
  const whom = partners?.ranks.length
    ? `${partners.isInferred ? "probably " : ""}waiting for ${formatRanks(partners.ranks)}`
    : "whose partner the trace does not name";
  return `${subject} ${was} blocked in ${place(callPath)}, ${whom}`;
}

const isAtTheEnd = ({ state, callPath }: Group): boolean =>
  state === "finished" || callPath.some((name) => /^p?mpi_finalize/i.test(name));

/** The ranks that others wait for, and that wait for no message themselves. */
function findCulprit(groups: readonly Group[]): [whole: Group, awaited: Group] | [] {
  const lists = new Set(
    groups.flatMap((group) => (isAtTheEnd(group) || !group.partners ? [] : [group.partners.ranks])),
  );
  const awaited = new Set([...lists].flat());
  const suspects = [...groups.filter(({ state }) => state !== "blocked"), ...groups.filter(isAtTheEnd)];
  for (const group of suspects) {
    const ranks = group.ranks.filter((rank) => awaited.has(rank));
    if (ranks.length > 0) return [group, { ...group, ranks, ...(isAtTheEnd(group) && { state: "finished" }) }];
  }
  return [];
}

function adviceFor(culprit: Group | undefined, groups: readonly Group[]): string {
  const suspect = culprit ?? groups.find(({ state }) => state === "running");
  if (!suspect) {
    return (
      "Check that all ranks make these calls in the same order, with matching peers, tags and communicators. " +
      "Where two ranks send to each other first, use MPI_Sendrecv or MPI_Isend."
    );
  }
  const who = formatRanks(suspect.ranks);
  return suspect.state === "finished"
    ? `${capitalised(who)} skipped a call that the others wait for. Check the conditions around it.`
    : `Find out why ${who} did not go on: look in the job's output for a crash, an abort or an endless loop.`;
}

export function hangFinding(
  groups: readonly Group[],
  partners: readonly (Partners | undefined)[],
  stray: Unreceived | undefined,
): Pick<Finding, "title" | "advice" | "evidence" | "callPath" | "ranks"> {
  const blocked = groups.filter(({ state }) => state === "blocked");
  // Ranks in MPI_Finalize wait for whoever is stuck, so they are the least telling.
  const weight = (group: Group): number => (isAtTheEnd(group) ? 0 : group.ranks.length);
  const largest = blocked.reduce((a, b) => (weight(b) > weight(a) ? b : a));
  // A rank outside MPI may yet release a circle that rests on inference, so it comes first.
  const [culpritGroup, culprit] = findCulprit(groups);
  const circle = culprit ? [] : findCircle(partners);
  const isDeadlock = !culprit && (circle.length > 0 || blocked.length === groups.length);
  const cause = culprit ? describe(culprit) : circle.length > 1 ? `${formatRanks(circle)} wait for each other` : "";
  const others = groups.filter((group) => group !== largest && group !== culpritGroup);
  return {
    title: `The run ${isDeadlock ? "deadlocked" : "hung"}: ${describe(largest)}.${cause && ` ${capitalised(cause)}.`}`,
    evidence: [
      ...others.slice(0, GROUPS_NAMED).map((group) => `${capitalised(describe(group))}.`),
      ...(stray
        ? [`Rank ${stray.to} never received a message that rank ${stray.from} sent it with tag ${stray.tag}.`]
        : []),
    ],
    advice: adviceFor(culprit, groups),
    callPath: largest.callPath,
    ranks: blocked.flatMap(({ ranks }) => ranks).sort((a, b) => a - b),
  };
}
