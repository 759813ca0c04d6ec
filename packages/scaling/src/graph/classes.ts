import type { Profile, Run } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { max } from "d3-array";
import type { Member } from "./program.js";

/** Ranks that behave alike. */
export interface RankClass {
  readonly name: string;
  readonly ranks: readonly number[];
  /** Means over its ranks. */
  readonly computationSeconds: number;
  readonly mpiSeconds: number;
}

const MAX_CLASSES = 6;
const MAX_ROLES = 4;
const COMPARED_CALL_PATHS = 32;
/** Ranks are alike if their computation, call path by call path, differs by less than this share of the most. */
const ALIKE = 0.2;

interface Cluster {
  readonly role: number;
  readonly sum: Float64Array;
  readonly members: number[];
}

/** Each rank joins the nearest cluster within `reach` of it. Null if that takes too many. */
function cluster(vectors: readonly Float64Array[], roles: readonly number[], reach: number): Cluster[] | null {
  const clusters: Cluster[] = [];
  for (const [member, vector] of vectors.entries()) {
    let [nearest, least]: [Cluster | undefined, number] = [undefined, reach];
    for (const other of clusters) {
      const distance = vector.reduce(
        (sum, value, at) => sum + Math.abs(value - other.sum[at] / other.members.length),
        0,
      );
      if (other.role === roles[member] && distance <= least) [nearest, least] = [other, distance];
    }
    nearest ??= { role: roles[member], sum: new Float64Array(vector.length), members: [] };
    if (nearest.members.push(member) === 1 && clusters.push(nearest) > MAX_CLASSES) return null;
    for (const [at, value] of vector.entries()) nearest.sum[at] += value;
  }
  return clusters;
}

/** Groups ranks by the call sites that they use and by where they compute. The largest class comes first. */
export function classesOf(run: Run, { callPaths }: Profile, members: readonly Member[]): RankClass[] {
  const isMpi = run.callTree.under((region) => run.definitions.regions[region].paradigm === "mpi");
  const eachRow = ({ location }: Member, visit: (callPath: number, seconds: number) => void): void => {
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
      visit(callPaths.id[row], callPaths.seconds?.exclusive[row] ?? 0);
    }
  };
  const most = new Float64Array(run.callTree.length);
  const mpi = members.map((member) => {
    let total = 0;
    eachRow(member, (callPath, seconds) => {
      if (isMpi[callPath]) total += seconds;
      else most[callPath] = Math.max(most[callPath], seconds);
    });
    return total;
  });
  const compared = [...most.keys()].sort((a, b) => most[b] - most[a]).slice(0, COMPARED_CALL_PATHS);
  const slots = new Map(compared.map((callPath, slot) => [callPath, slot]));
  const vectors = members.map((member) => {
    const vector = new Float64Array(slots.size + 1);
    eachRow(member, (callPath, seconds) => {
      if (!isMpi[callPath]) vector[slots.get(callPath) ?? slots.size] += seconds;
    });
    return vector;
  });
  // Measured against the busiest rank, since time in MPI_Init says nothing about the work.
  const busiest = Math.max(1e-9, max(vectors, (vector) => sum(vector)) ?? 0);
  const hasRoles = new Set(members.map(({ role }) => role)).size <= MAX_ROLES;
  const roles = members.map(({ role }) => (hasRoles ? role : 0));
  let clusters: Cluster[] | null = null;
  for (let reach = ALIKE * busiest; !clusters; reach *= 1.5) clusters = cluster(vectors, roles, reach);
  return clusters
    .sort((a, b) => b.members.length - a.members.length)
    .map(({ sum: byCallPath, members: own }, index) => ({
      name: String.fromCharCode(65 + index),
      ranks: own.map((member) => members[member].rank),
      computationSeconds: sum(byCallPath) / own.length,
      mpiSeconds: sum(own.map((member) => mpi[member])) / own.length,
    }));
}
