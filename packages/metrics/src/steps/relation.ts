import { ROOT } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { mode, sample } from "../statistics.js";
import { bodyOf, commonCaller, type Evidence, type Found, hasCollective } from "./found.js";
import { coreOf } from "./levels.js";
import { countBetween, type Marker } from "./markers.js";

/** A step may hold this many like stages, as in a Runge-Kutta scheme. */
export const MAX_STAGES = 4;
/** A loop that has less than this share of another's computation is a detail of it, whatever their rhythm. */
const MINOR = 0.2;
/** So many iterations at each end of a loop show its rhythm. */
const COMPARED = 40;

/** People ask for output, or a new neighbour list, every 5, 10 or 100 steps. */
const isRound = (period: number): boolean => period > 0 && period % 5 === 0;
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** How many marks of `inner` lie before the first of `outer`, in its first and last pieces, and after its last. */
function tripsOf({ marks }: Marker, inner: Marker): number[] {
  const length = Math.min(marks.length + 1, 2 * COMPARED);
  return Array.from({ length }, (_, index) => {
    const at = index < length / 2 ? index : marks.length + 1 - length + index;
    return countBetween(inner.marks, marks[at - 1] ?? 0, marks[at] ?? Number.POSITIVE_INFINITY);
  });
}

/** Every how many iterations of `inner` the marker comes, or 0 if that varies as a solver's iterations do. */
export function periodOf(outer: Marker, inner: Marker, least = 1): number {
  const trips = tripsOf(outer, inner);
  const pieces = trips.slice(1, -1).filter((count) => count > 0);
  // The first and last step often have the extra work out of turn, and a set-up pass may come before them.
  const middle = pieces.length >= 4 ? pieces.slice(pieces.length >= 7 ? 2 : 1, -1) : pieces.slice(-2);
  const [period, longest] = [middle.reduce(gcd, 0), Math.max(0, ...middle)];
  const usual =
    middle.length === 2 && Math.abs(middle[0] - middle[1]) === 1 && isRound(longest - 1) ? longest - 1 : period;
  const isFixed = usual === longest || isRound(usual);
  return isFixed && middle.length >= least && trips.every((count) => count <= longest + 2) ? usual : 0;
}

/** Whether a fixed number of iterations of `inner` make one of `outer`. */
function makesUp(evidence: Evidence, outer: Found, inner: Found, period: number, hasSolver: boolean): boolean {
  if (isRound(period) || period < 2) return false;
  if (inner.cover * 2 < outer.cover && outer.by !== "path") return true;
  if (outer.by !== "path" && period <= MAX_STAGES && outer.marks.length < 5) return false;
  if (outer.by === "time") return period <= MAX_STAGES && !hasCollective(evidence, inner);
  const details = evidence.finer.filter(({ by }) => by === "detail");
  const [all, own] = [outer, inner].map(({ core, marks }) => core.length + coreOf(marks, details).length);
  if (period > MAX_STAGES) return all - own >= Math.max(MAX_STAGES, Math.min(own / 4, 8)) && outer.support > 1;
  if (outer.by !== "path" && Math.abs(inner.marks.length - period * outer.marks.length) > outer.marks.length / 5)
    return false;
  // Stages each have a solver, differ in their calls, or are closed by one collective.
  const isClosed = hasCollective(evidence, outer) && !hasCollective(evidence, inner);
  return hasSolver || isClosed || all - own >= Math.max(period - 1, own / 2);
}

/** Whether the loop's messages keep their sizes for a while, and then take new ones, as after a new partition. */
function isRepartitioned({ details }: Evidence, { marks, calls }: Found): boolean {
  if (!details) return false;
  const hashOf = (piece: number): number => sum(details.subarray(marks[piece], marks[piece + 1]));
  const usual = sample(marks.length - 2, 200, (piece) => piece).filter(
    (piece) =>
      calls < 1000 && marks[piece + 1] - marks[piece] === calls && marks[piece + 2] - marks[piece + 1] === calls,
  );
  const lasting = usual.filter((piece) => hashOf(piece) === hashOf(piece + 1)).map(hashOf);
  return lasting.length * 2 > usual.length && new Set(lasting).size > 3 && mode(lasting).count * 2 < lasting.length;
}

/** Whether `inner` is a solver in `outer`, which takes a varying number of its iterations. */
function isSolverIn(evidence: Evidence, outer: Found, inner: Found): boolean {
  const trips = tripsOf(outer, inner);
  const usual = inner.marks.length / outer.marks.length;
  // A loop around a solver starts or ends with it. Work that is done when needed falls anywhere.
  const ends = [trips[0], trips[trips.length - 1]];
  if (Math.min(...ends) > Math.max(2, usual / 5) || Math.max(...ends) > 5 * usual || usual < 2) return false;
  if (outer.by === "time" || (outer.by !== "path" && outer.marks.length < 4)) return false;
  // What a program does every so many iterations, it counts in steps.
  const counts = (marker: Marker): boolean =>
    marker.marks.length * 2 <= inner.marks.length && isRound(periodOf(marker, inner, 2));
  if (isRepartitioned(evidence, inner) || evidence.paths.some(counts) || evidence.finer.some(counts)) return false;
  // A solver has a function of its own, or else a collective by which it knows when to stop.
  return inner.home !== outer.home || hasCollective(evidence, inner) || inner.cover < 0.7 * outer.cover;
}

/** Whether `outer` is a loop around `inner`. If not, `inner` only does some extra work now and then. */
export function encloses(evidence: Evidence, outer: Found, inner: Found, loops: readonly Found[]): boolean {
  const isInBodyOf = (loop: Found, other: Found): boolean => {
    const body = bodyOf(evidence, loop);
    return body !== ROOT && commonCaller(evidence.tree, body, other.callPath) === body;
  };
  if (isInBodyOf(outer, inner)) return true;
  if (isInBodyOf(inner, outer)) return false;
  if (inner.cover < MINOR * outer.cover) return true;
  if (outer.cover < 0.75 * inner.cover) return false;
  const period = periodOf(outer, inner);
  if (period === 0) return inner.cover * 2 < outer.cover || isSolverIn(evidence, outer, inner);
  const hasSolver = loops.some(
    (loop) => loop.outer === inner && loop.cover >= MINOR * inner.cover && periodOf(inner, loop) === 0,
  );
  return makesUp(evidence, outer, inner, period, hasSolver);
}
