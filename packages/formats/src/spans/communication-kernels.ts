import { formatRanks, formatSeconds, type Warning } from "@rankscope/core";
import { isCommunicationKernel, median } from "@rankscope/core/internal";

/** One rank's part in a collective of NCCL or RCCL. Times are nanoseconds. */
export interface CommunicationKernel {
  /** Its process group, or "" where the trace does not say. */
  readonly group: string;
  readonly operation: string;
  readonly start: number;
  readonly end: number;
  /** The id of its launch, or -1. */
  readonly launch: number;
  /** Set by matching: the same for all members of one collective, or -1. */
  collective: number;
}

/** Recordings start at different moments, so one rank's first kernel may be up to this many ahead of another's. */
const MAX_LEAD = 8;
const SAMPLES = 64;
/** With fewer collectives, any two lists of kernels would fit each other after a shift of the clock. */
const MIN_FOR_CLOCKS = 4;
/** The share of a group's collectives that must be possible as matched, with and without the group's name. */
const MIN_FITTING = { named: 0.5, guessed: 0.9 } as const;

/** `ncclDevKernel_AllReduce_Sum_f32_RING_LL(…)` is an "AllReduce". Undefined for any other kernel. */
export function communicationOf(name: string): string | undefined {
  return isCommunicationKernel(name) ? (/Kernel_([A-Za-z]+)/.exec(name)?.[1] ?? "Generic") : undefined;
}

interface Member {
  readonly rank: number;
  readonly kernels: CommunicationKernel[];
  /** Its kernel k + lead belongs to the first member's kernel k. */
  lead: number;
  shift: number;
}

/** Some of the pairs of kernels that a lead makes, spread over the run. */
function pairsOf(first: Member, other: Member, lead: number): [CommunicationKernel, CommunicationKernel][] {
  const from = Math.max(0, -lead);
  const count = Math.min(first.kernels.length, other.kernels.length - lead) - from;
  const length = Math.max(0, Math.min(count, SAMPLES));
  return Array.from({ length }, (_, k) => from + Math.floor((k * count) / length)).map((at) => [
    first.kernels[at],
    other.kernels[at + lead],
  ]);
}

/** The members of a collective end together, so the right lead gives the steadiest difference between their ends. */
function align(first: Member, other: Member): void {
  const apart = other.shift - first.shift;
  const middle = first.kernels.length >> 1;
  const later = other.kernels.findIndex(({ end }) => end + apart >= first.kernels[middle].end);
  const near = (centre: number): number[] => Array.from({ length: 2 * MAX_LEAD + 1 }, (_, k) => centre + k - MAX_LEAD);
  const enough = Math.min(SAMPLES, Math.ceil(0.75 * Math.min(first.kernels.length, other.kernels.length)));
  let least = Number.POSITIVE_INFINITY;
  for (const lead of new Set([...near(0), ...(later < 0 ? [] : near(later - middle))])) {
    const differences = pairsOf(first, other, lead).map(([a, b]) => b.end + apart - a.end);
    if (differences.length < enough) continue;
    const typical = median(differences);
    // In a run of equal steps every lead is as steady, and the clocks decide.
    const cost = median(differences.map((one) => Math.abs(one - typical))) + Math.abs(typical) / 100;
    if (cost < least) [least, other.lead] = [cost, lead];
  }
}

/** By how much a member's clock must move so that it does not leave collectives before the first has entered them. */
function clockError(first: Member, other: Member): number {
  const apart = other.shift - first.shift;
  const pairs = pairsOf(first, other, other.lead);
  const impossible = pairs.filter(([a, b]) => b.end + apart < a.start || a.end < b.start + apart);
  if (pairs.length < MIN_FOR_CLOCKS || impossible.length < pairs.length / 4) return 0;
  return Math.round(median(pairs.map(([a, b]) => a.end - b.end - apart)));
}

/** The collectives that every member's recording holds, and those of them in which all were at one moment. */
function collectivesOf(members: readonly Member[]): { held: number; fitting: CommunicationKernel[][] } {
  const from = members.reduce((most, { lead }) => Math.max(most, -lead), 0);
  const to = members.reduce((least, { lead, kernels }) => Math.min(least, kernels.length - lead), Infinity);
  const fitting: CommunicationKernel[][] = [];
  for (let at = from; at < to; at++) {
    const kernels = members.map((member) => member.kernels[at + member.lead]);
    const lastStart = kernels.reduce((time, { start }, k) => Math.max(time, start + members[k].shift), -Infinity);
    if (kernels.every(({ end }, k) => end + members[k].shift >= lastStart)) fitting.push(kernels);
  }
  return { held: to - from, fitting };
}

function groupsOf(byRank: readonly (readonly CommunicationKernel[])[]): Member[][] {
  const groups = new Map<string, Member[]>();
  for (const [rank, kernels] of byRank.entries()) {
    for (const kernel of kernels.toSorted((a, b) => a.start - b.start)) {
      const key = `${kernel.operation} ${kernel.group}`;
      const members = groups.get(key) ?? [];
      groups.set(key, members);
      if (members.at(-1)?.rank !== rank) members.push({ rank, kernels: [], lead: 0, shift: 0 });
      members[members.length - 1].kernels.push(kernel);
    }
  }
  // A root or a sender may leave before the others come, so those operations say nothing about clocks.
  const weight = ([{ kernels }, ...others]: Member[]): number =>
    Number(isOfAll(kernels[0])) * (others.length + 1 - 1 / (kernels.length + 1));
  return [...groups.values()].filter(({ length }) => length > 1).sort((a, b) => weight(b) - weight(a));
}

const isOfAll = ({ operation }: CommunicationKernel): boolean => !/^(Broadcast|Reduce|SendRecv)$/.test(operation);

/**
 * Joins the k-th kernel of an operation and process group on each rank into one collective. `shifts` take each rank's
 * times to the run's, and are corrected where the collectives prove them wrong.
 */
export function matchCommunicationKernels(
  byRank: readonly (readonly CommunicationKernel[])[],
  shifts: number[],
): Warning[] {
  const isSettled = new Uint8Array(byRank.length);
  const moved = new Map<number, number>();
  let next = 0;
  for (const members of groupsOf(byRank)) {
    members.sort((a, b) => isSettled[b.rank] - isSettled[a.rank]);
    for (const member of members) member.shift = shifts[member.rank];
    const [first, ...others] = members;
    for (const other of others) {
      align(first, other);
      if (!isSettled[other.rank] && isOfAll(first.kernels[0])) other.shift += clockError(first, other);
    }
    const { held, fitting } = collectivesOf(members);
    if (fitting.length < Math.max(1, held * MIN_FITTING[first.kernels[0].group ? "named" : "guessed"])) continue;
    for (const kernels of fitting) {
      for (const kernel of kernels) kernel.collective = next;
      next++;
    }
    for (const { rank, shift } of members) {
      if (shift !== shifts[rank]) moved.set(rank, Math.abs(shift - shifts[rank]));
      shifts[rank] = shift;
      isSettled[rank] = 1;
    }
  }
  if (moved.size === 0) return [];
  const most = [...moved.values()].reduce((a, b) => Math.max(a, b));
  const message = `The clocks of ${formatRanks([...moved.keys()].sort((a, b) => a - b))} contradict the communication kernels, and were moved by up to ${formatSeconds(most / 1e9)} so that the ranks leave those together.`;
  return [{ code: "clocks-corrected", message }];
}
