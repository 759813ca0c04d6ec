// A stack tells from which line of each caller a call came. A program that comes back to a line has gone round a loop,
// so the outermost site that is visited again and again counts the iterations, whatever they do and however long.
import { firstWhere, median, sum } from "@rankscope/core/internal";
import { entriesOf, type Site, sitesOf, type Walk } from "./walk.js";

const MIN_ITERATIONS = 3;
/** Counts that differ by less than this factor are of one loop, some of whose iterations skip a site. */
const NEXT_LEVEL = 1.5;
/** Iterations are alike if they are within this factor of the usual one. */
const LONGEST = 3;
/** The shares of the run that the outermost loop must have, and of that loop that an inner one must have. */
const [OUTER_SHARE, INNER_SHARE] = [0.25, 0.15];
/** Each count that is tried takes a pass over the calls. */
const MAX_COUNTS = 48;

interface InnerLoop {
  /** 1 directly inside the last of the rivals. */
  readonly depth: number;
  /** A call of each iteration. */
  readonly marks: number[];
}

export interface SiteNest {
  /**
   * The outermost loop: the first call of each iteration, and the call after the last. Where there are several, the
   * stacks cannot tell a loop around another from a branch that some iterations take.
   */
  readonly rivals: readonly number[][];
  /** The main loops inside it, each before those inside that. */
  readonly inner: readonly InnerLoop[];
}

/** Sites of one function among which the walk goes round, from the call `from` up to `to`. */
interface Cycle {
  readonly sites: Site[];
  readonly from: number;
  to: number;
}

interface Candidate {
  readonly marks: number[];
  /** How many functions between the cycle and the site are known to be called only once in a visit. */
  readonly fences: number;
}

const repeats = ({ visits }: Site): boolean => visits >= MIN_ITERATIONS;
const timeOf = ({ times }: Walk, { from, to }: Cycle): number => times[to - 1] - times[from];
const before = (marks: readonly number[], call: number): number =>
  firstWhere(0, marks.length, (at) => marks[at] >= call);
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

function* below(sites: readonly Site[]): Generator<Site> {
  for (const open = [...sites]; open.length > 0; ) {
    const site = open.pop() as Site;
    yield site;
    for (const child of site.children) open.push(child);
  }
}

/** The longest cycle in a function that runs once or twice. One that is mostly a single piece of work reads commands. */
function mainCycle(walk: Walk, sites: readonly Site[]): Cycle | undefined {
  const cycles: Cycle[] = [];
  for (const holder of sites.filter((site) => !repeats(site))) {
    let last: Cycle | undefined;
    for (const site of holder.children.filter(repeats).sort((a, b) => a.first - b.first)) {
      if (!last || site.first >= last.to) {
        last = { sites: [], from: site.first, to: 0 };
        cycles.push(last);
      }
      last.sites.push(site);
      last.to = Math.max(last.to, site.last + 1);
    }
  }
  return cycles
    .sort((a, b) => timeOf(walk, b) - timeOf(walk, a))
    .find((cycle) => ![...below(cycle.sites)].some((site) => !repeats(site) && site.time * 2 > timeOf(walk, cycle)));
}

/** Calls of a function in a row look like one visit, unless something in it comes once at the start or the end. */
const isFence = ({ children, visits }: Site): boolean =>
  children.length > 1 &&
  children.some((child) => child.visits === visits && Math.max(child.opens, child.closes) === visits);

/** One site for each number of visits, the rarest first. */
function candidatesOf(walk: Walk, cycle: Cycle): Candidate[] {
  const byCount = new Map<number, { site: Site; fences: number }>();
  const add = (site: Site, fences: number): void => {
    const known = byCount.get(site.visits);
    if (!known || (fences - known.fences || site.first - known.site.first) < 0)
      byCount.set(site.visits, { site, fences });
    const inside = fences + Number(isFence(site));
    if (inside < 2) for (const child of site.children.filter(repeats)) add(child, inside);
  };
  for (const site of cycle.sites) add(site, 0);
  return [...byCount.values()]
    .sort((a, b) => a.fences - b.fences || b.site.visits - a.site.visits)
    .slice(0, MAX_COUNTS)
    .map(({ site, fences }) => ({ marks: entriesOf(walk, [site]), fences }))
    .sort((a, b) => a.marks.length - b.marks.length);
}

/** The finest marks that cut the time into like iterations. The calls of one exchange with several neighbours do not. */
function stepsOf({ times }: Walk, candidates: readonly Candidate[], time: number): number[] | undefined {
  let best: { marks: number[]; full: number } | undefined;
  for (const { marks } of candidates.filter(({ fences }) => fences === 0)) {
    const pieces = Float64Array.from(marks.slice(1), (mark, at) => times[mark] - times[marks[at]]).sort();
    const usual = pieces[Math.floor(0.4 * pieces.length)];
    const cover = pieces.reduce((total, piece) => total + Math.min(piece, LONGEST * usual), usual);
    const full = pieces.filter((piece) => piece * LONGEST >= usual).length;
    // A call that is sometimes repeated at once, such as MPI_Waitsome, adds only scraps.
    if (cover * 2 > time && (!best || (full - best.full) * 2 > marks.length - best.marks.length))
      best = { marks, full };
  }
  return best?.marks;
}

/** How many marks of `inner` lie between each two of `outer`. */
const tripsOf = (outer: readonly number[], inner: readonly number[]): number[] =>
  outer.slice(1).map((mark, at) => before(inner, mark) - before(inner, outer[at]));

/** People ask for output every 5, 10 or 100 steps, and the first and last step often have it out of turn. */
const isRound = (trips: readonly number[]): boolean =>
  (trips.length > 3 ? trips.slice(1, -1) : trips).reduce(gcd, 0) % 5 === 0;

/** The time from the first to the last mark of `inner`, in each iteration of `outer`. */
function spanOf({ times }: Walk, outer: readonly number[], inner: readonly number[]): number {
  const edges = [0, ...outer.map((mark) => before(inner, mark)), inner.length];
  return sum(edges.slice(1).map((end, at) => (end > edges[at] ? times[inner[end - 1]] - times[inner[edges[at]]] : 0)));
}

/** An iteration begins before its mark if the first one does, with the calls that the last one does not end with. */
function startsOf({ leaves }: Walk, { from, to }: Cycle, marks: readonly number[]): number[] {
  const tail = new Set(leaves.slice(marks[marks.length - 1], to));
  const starts = marks.map((mark, at) => {
    if (at === 0) return from;
    let start = mark;
    while (marks[0] > from && start > marks[at - 1] + 1 && !tail.has(leaves[start - 1])) start--;
    return start;
  });
  return [...starts, to];
}

/** Follows the time inwards. An inner loop's iterations count wherever its function is called from. */
function innerLoops(walk: Walk, all: readonly Site[], cycle: Cycle, steps: number): InnerLoop[] {
  const least = INNER_SHARE * timeOf(walk, cycle);
  const seen = new Set<string>();
  const inside = (sites: readonly Site[], count: number, depth: number): InnerLoop[] =>
    sites
      .filter(({ time }) => time > least)
      .sort((a, b) => b.time - a.time)
      .flatMap(({ children, visits }) => {
        const repeated = children.filter((child) => child.visits >= NEXT_LEVEL * Math.max(count, visits));
        const peers = (site: Site): number => repeated.filter((other) => other.visits === site.visits).length;
        const [usual] = repeated.toSorted((a, b) => peers(b) - peers(a) || a.visits - b.visits);
        if (!usual) return inside(children, count, depth);
        const key = walk.key[usual.id];
        if (seen.has(key)) return [];
        seen.add(key);
        const same = all.filter(({ id }) => walk.key[id] === key);
        return [{ depth, marks: entriesOf(walk, same) }, ...inside(children, usual.visits, depth + 1)];
      });
  return inside(cycle.sites, steps, 1);
}

/** Undefined where the stacks do not show the outermost loop. */
export function nestOf(walk: Walk): SiteNest | undefined {
  const sites = sitesOf(walk);
  const cycle = mainCycle(walk, sites);
  if (!cycle) return undefined;
  const time = timeOf(walk, cycle);
  const candidates = candidatesOf(walk, cycle);
  const steps = stepsOf(walk, candidates, time);
  if (!steps) return undefined;
  const [whole, after] = [walk.end - walk.start, walk.end - walk.times[cycle.to - 1]];
  // The work of the first or last iteration may lie outside the cycle's calls.
  const one = time / (steps.length - 1);
  if (time + one < OUTER_SHARE * whole || (after - one) * 3 > time + one) return undefined;

  // The program's steps may be finer than any site shows, as when a step is one exchange with several neighbours.
  const isFiner = ({ marks, fences }: Candidate): boolean =>
    marks.length >= NEXT_LEVEL * steps.length &&
    (fences === 0 || isRound(tripsOf(steps, marks))) &&
    spanOf(walk, steps, marks) * 2 > time;
  if (candidates.some(isFiner)) return undefined;

  // A loop around another begins or ends with it. Work that is done when needed falls anywhere.
  const mayEnclose = ({ marks, fences }: Candidate): boolean => {
    if (fences > 0 || marks.length * NEXT_LEVEL > steps.length) return false;
    const trips = tripsOf(marks, steps);
    const isAtEdge = marks[0] < steps[0] || marks[marks.length - 1] > steps[steps.length - 1];
    return isAtEdge && median(trips) >= 2 && !isRound(trips);
  };
  const rivals = [...candidates.filter(mayEnclose).map(({ marks }) => marks), steps];
  return {
    rivals: rivals.map((marks) => startsOf(walk, cycle, marks)),
    inner: innerLoops(walk, sites, cycle, steps.length),
  };
}
