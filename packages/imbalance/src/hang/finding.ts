import { type Finding, formatRanks } from "@rankscope/core";
import { capitalised, place } from "../findings/wording.js";
import type { Group } from "./groups.js";
import type { PartnerFinder, Partners } from "./partners.js";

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

export function hangFinding(
  groups: readonly Group[],
  partners: readonly (Partners | undefined)[],
  finder: PartnerFinder,
): Pick<Finding, "title" | "advice" | "evidence" | "callPath" | "ranks"> {
  const blocked = groups.filter(({ state }) => state === "blocked");
  const awaited = new Set(blocked.flatMap((group) => group.partners?.ranks ?? []));
  const circle = findCircle(partners);
  const culprits = groups.flatMap((group) => {
    const ranks = group.state === "blocked" ? [] : group.ranks.filter((rank) => awaited.has(rank));
    return ranks.length > 0 ? [{ ...group, ranks }] : [];
  });
  const largest = blocked.reduce((a, b) => (b.ranks.length > a.ranks.length ? b : a));
  const others = groups.filter((group) => group !== largest);
  const [stray] = blocked.flatMap(({ ranks, callPath }) =>
    /recv|probe/i.test(callPath[callPath.length - 1]) && !/sendrecv/i.test(callPath[callPath.length - 1])
      ? ranks.flatMap(
          (rank) =>
            finder.unreceived
              .get(rank)
              ?.slice(0, 1)
              .map((send) => ({ ...send, to: rank })) ?? [],
        )
      : [],
  );
  // A rank outside MPI may yet release a circle that rests on inference, so it comes first.
  const [culprit] = culprits;
  const isDeadlock = !culprit && (circle.length > 0 || blocked.length === groups.length);
  const cause = culprit
    ? ` ${capitalised(describe(culprit))}.`
    : circle.length > 1
      ? ` ${capitalised(formatRanks(circle))} wait for each other.`
      : "";
  return {
    title: `The run ${isDeadlock ? "deadlocked" : "hung"}: ${describe(largest)}.${cause}`,
    evidence: [
      ...others
        .filter((group) => group.callPath !== culprit?.callPath)
        .slice(0, GROUPS_NAMED)
        .map((group) => `${capitalised(describe(group))}.`),
      ...(stray
        ? [`Rank ${stray.to} never received a message that rank ${stray.rank} sent it with tag ${stray.tag}.`]
        : []),
    ],
    advice:
      culprit?.state === "finished"
        ? "That rank skipped a call that the others make. Check the conditions around the call."
        : culprit
          ? "Find out why that rank did not go on: look in the job's output for a crash, an abort or an endless loop."
          : "Check that all ranks make these calls in the same order, with matching peers, tags and communicators. " +
            "Where two ranks send to each other first, use MPI_Sendrecv or MPI_Isend.",
    callPath: largest.callPath,
    ranks: blocked.flatMap(({ ranks }) => ranks).sort((a, b) => a - b),
  };
}
