import { ROOT } from "@rankscope/core";
import { bodyOf, type Evidence, type Found, homeOf } from "./found.js";
import { coreOf, findLevels, holds, isAlike, isSmooth, isUniform, type Level, trimmed } from "./levels.js";
import { encloses, periodOf } from "./relation.js";

export interface Nest {
  /** The loops of one location and the work that recurs in them, innermost first. */
  readonly loops: readonly Found[];
  /** Everything that repeats with like work in between, whether or not it has a place in the nest. */
  readonly all: readonly Found[];
}

export function describe(evidence: Evidence, level: Level): Found {
  const core = coreOf(level.marks, evidence.paths);
  return { ...level, core, home: homeOf(evidence, core) };
}

/** Builds the nest from the inside: each level is a loop around those found so far, or extra work in them, or nothing. */
export function findNest(evidence: Evidence): Nest {
  const { sequence, paths, finer } = evidence;
  const all = findLevels(sequence, [...paths, ...finer])
    .map((level) => {
      const found = describe(evidence, level);
      const kept = bodyOf(evidence, found) === ROOT ? trimmed(sequence, level, paths) : level;
      return kept === level ? found : describe(evidence, kept);
    })
    .filter((level) => isAlike(level, paths))
    .sort((a, b) => b.marks.length - a.marks.length);
  const loops: Found[] = [];
  for (const level of all) {
    const inside = loops
      .filter((loop) => !loop.outer && holds(sequence, level, loop))
      .sort((a, b) => b.cover - a.cover);
    const [inner] = inside;
    // A marker of only a stretch of a loop, such as a message size that lasts for a while, is nothing new.
    if (loops.some((loop) => loop.cover > (inner ? 1.5 : 1) * level.cover && holds(sequence, loop, level))) continue;
    const isExact = bodyOf(evidence, level) !== ROOT;
    if (!inner && !isExact && !(isUniform(level, paths) && (level.support > 3 || isSmooth(sequence, level)))) continue;
    if (inner && !encloses(evidence, level, inner, loops)) {
      const every = periodOf(level, inner);
      const isOnce = level.marks.length <= inner.marks.length / every + 3;
      if (every > 1 && isOnce && level.by === "path") level.recursIn = { loop: inner, every };
      continue;
    }
    for (const loop of inside) loop.outer = level;
    loops.push(level);
  }
  return { loops: all.filter((level) => level.recursIn || loops.includes(level)), all };
}
