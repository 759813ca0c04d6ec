import { firstLocations, type Profile, ROOT, type Run } from "@rankscope/core";
import { classifyCallPaths, TIME_CLASSES } from "../time-classes.js";

/** Fewer repetitions are no loop. */
export const MIN_STEPS = 3;
/** A step may hold this many like stages, as in a Runge-Kutta scheme. More are steps, with occasional extra work. */
export const MAX_STAGES = 3;
const MIN_RUNTIME_CALLS = 8;
/** Ranks that sit in MPI while one of them starts up must not make the start-up look like the main loop. */
const MPI_WEIGHT = 0.05;

/** A loop as the call counts show it: call paths with one parent that are entered equally often. */
export interface RegionLoop {
  readonly count: number;
  /** The heaviest of the regions that are entered once a step. */
  readonly head: number;
  /** Every child of the loop's parent that is entered the same number of times in each step. */
  readonly body: readonly number[];
  /** Set if more work is done between repeated MPI calls, outside any repeated region. */
  readonly isOutweighed: boolean;
}

/** By call path, over main threads: how often most ranks enter it, and its work. */
function tally(run: Run, { callPaths }: Profile): { counts: Float64Array; own: Float64Array; isMpi: Uint8Array } {
  const { length } = run.callTree;
  const isMpi = classifyCallPaths(run).timeClass.map((timeClass) => Number(TIME_CLASSES[timeClass].isMpi));
  const [counts, votes, own] = Array.from({ length: 3 }, () => new Float64Array(length));
  const { first, id, calls, seconds } = callPaths;
  for (const location of firstLocations(run.definitions).subarray(0, -1)) {
    for (let row = first[location]; row < first[location + 1]; row++) {
      const node = id[row];
      // Boyer and Moore's majority vote.
      if (votes[node] === 0) counts[node] = calls[row];
      votes[node] += counts[node] === calls[row] ? 1 : -1;
      own[node] += (seconds?.exclusive[row] ?? 0) * (isMpi[node] ? MPI_WEIGHT : 1);
    }
  }
  return { counts, own, isMpi };
}

/** The outermost repeated regions that do the most work, or null if no region repeats. */
export function findRegionLoop(run: Run, profile: Profile): RegionLoop | null {
  const { parent, region, length } = run.callTree;
  const { counts, own, isMpi } = tally(run, profile);
  const work = own.slice();
  const repeatsMpi = Uint8Array.from(counts, (count, node) => Number(count >= MIN_STEPS) & isMpi[node]);
  for (let node = length - 1; node > ROOT; node--) {
    work[parent[node]] += work[node];
    if (counts[node] >= MIN_STEPS) repeatsMpi[parent[node]] |= repeatsMpi[node];
  }

  const isRepeated = new Uint8Array(length);
  const groups = new Map<string, { count: number; head: number; work: number }>();
  let unmarkedWork = repeatsMpi[ROOT] * own[ROOT];
  for (let node = ROOT + 1; node < length; node++) {
    const count = counts[node];
    isRepeated[node] = isRepeated[parent[node]] || Number(count >= MIN_STEPS);
    if (!isRepeated[node] && repeatsMpi[node]) unmarkedWork = Math.max(unmarkedWork, own[node]);
    if (!isRepeated[node] || isRepeated[parent[node]] || isMpi[node]) continue;
    // A program allocates a few buffers and records a few events without any loop.
    if (count < MIN_RUNTIME_CALLS && run.definitions.regions[region[node]].paradigm === "device") continue;
    const group = groups.get(`${parent[node]} ${count}`) ?? { count, head: node, work: 0 };
    group.work += work[node];
    if (work[node] > work[group.head]) group.head = node;
    groups.set(`${parent[node]} ${count}`, group);
  }
  if (groups.size === 0) return null;

  // Of two loops with like work, the one with more steps is the main one.
  const score = (group: { count: number; work: number }): number => group.work * Math.log(Math.min(group.count, 100));
  const heaviest = [...groups.values()].reduce((best, group) => (score(group) > score(best) ? group : best));
  let loop = heaviest;
  for (let stages = 2; stages <= MAX_STAGES; stages++) {
    const outer = groups.get(`${parent[heaviest.head]} ${heaviest.count / stages}`);
    if (outer && outer.work >= heaviest.work / 10) loop = outer;
  }
  const { count, head } = loop;
  const body = [...counts.keys()].filter(
    (node) => parent[node] === parent[head] && counts[node] > 0 && counts[node] % count === 0,
  );
  return { count, head, body, isOutweighed: unmarkedWork > heaviest.work };
}
