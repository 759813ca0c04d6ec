import { type Region, RegionTable } from "@rankscope/core";
import { checkLimit, nameOf, withoutSignature } from "@rankscope/core/internal";
import { type RegionHints, regionNamed, splitSource } from "../names.js";
import type { Trial } from "./trial.js";

/** What one of TAU's entries stands for. */
export interface Timer {
  /** Regions, outermost first: one for a function's totals, several for a call path. */
  readonly frames: readonly number[];
  /** Set for the samples that fell in this region while the timer `frames` ran. */
  readonly sample?: number;
}

export interface Timers {
  /** Undefined for an entry that only repeats the time of others. */
  readonly timers: readonly (Timer | undefined)[];
  readonly regions: RegionTable;
  /** The functions that TAU stopped measuring during the run. */
  readonly throttled: readonly string[];
}

const THROTTLED = /\s?\[THROTTLED\]/;
/** Unwound stacks, call sites and a function's time by the value of a parameter. */
const REPEATS = /^\[(CONTEXT|SAMPLE|UNWIND|SUMMARY|CALLSITE)\]|\[ <[^<>]*> = </;
/** A stretch of code inside the function that follows the label. A function may have many. */
const LABEL = /^(Loop: |OpenMP_\w+:? |\[SAMPLE\] )/;
const OPARI_SOURCE = / \[OpenMP location: file:([^<>]*) <(\d+), \d+>\]$/;

function hintsOf(name: string, groups: string): RegionHints {
  const has = (group: RegExp): boolean => groups.split("|").some((word) => group.test(word.trim()));
  if (has(/^MPI$/i) || name.startsWith("MPI Collective Sync")) return { paradigm: "mpi" };
  if (has(/^TAU_PHASE$/i)) return { role: "phase" };
  if (has(/^(TAU_)?OpenMP$/i)) return { paradigm: "openmp" };
  return has(/^TAU_IO$/i) ? { paradigm: "io" } : {};
}

function withPlace(region: Region): Region {
  const place = region.file && nameOf(region.file) + (region.line ? `:${region.line}` : "");
  return place ? { ...region, name: `${region.name} @${place}` } : region;
}

function regionOf(written: string, groups: string): Region {
  const hints = hintsOf(written, groups);
  const opari = OPARI_SOURCE.exec(written);
  if (opari) {
    const source = { paradigm: "openmp", file: opari[1], line: Number(opari[2]) } as const;
    return withPlace(regionNamed(written.slice(0, opari.index), source));
  }
  const { name, ...source } = splitSource(written);
  const label = LABEL.exec(name)?.[0] ?? "";
  // Only TAU's instrumentors write a source, and only they write signatures; a user's timer may be named anything.
  const bare = source.file ? withoutSignature(regionNamed(name.slice(label.length)).name) : name.slice(label.length);
  const region = regionNamed(label + bare, { ...hints, ...source });
  return label ? withPlace(region) : region;
}

/** Overloads, and static functions of one name, are told apart by their source. */
function distinctRegions(candidates: readonly Region[]): Region[] {
  const places = new Map<string, Set<string>>();
  for (const { name, file, line } of candidates)
    places.set(name, (places.get(name) ?? new Set()).add(`${file}:${line}`));
  return candidates.map((region) => (places.get(region.name)?.size === 1 ? region : withPlace(region)));
}

export function interpretTimers({ timers: names, groups, path }: Trial): Timers {
  const groupsOfFunction = new Map<string, string>();
  const throttled = new Set<string>();
  const written = names.list.map((name, timer) => {
    // An operator<=> has no spaces inside.
    const parts = name.split(" => ").map((part) => part.replace(THROTTLED, "").trim());
    checkLimit("callDepth", parts.length, path);
    const context = parts.findIndex((part) => part.startsWith("[CONTEXT]"));
    const last = parts[parts.length - 1];
    const sample = context > 0 && last.startsWith("[SAMPLE]") ? last : undefined;
    const frames = sample ? parts.slice(0, context) : parts;
    if (frames.some((frame) => REPEATS.test(frame))) return undefined;
    for (const frame of sample ? [...frames, sample] : frames) {
      if (!groupsOfFunction.has(frame)) groupsOfFunction.set(frame, "");
    }
    if (parts.length === 1) {
      groupsOfFunction.set(last, `${groupsOfFunction.get(last)}|${groups[timer]}`);
      if (THROTTLED.test(name) || groups[timer]?.includes("TAU_DISABLE")) throttled.add(last);
    }
    return { frames, sample };
  });

  const regions = new RegionTable();
  const distinct = distinctRegions([...groupsOfFunction].map(([name, groups]) => regionOf(name, groups)));
  const ids = new Map([...groupsOfFunction.keys()].map((name, at) => [name, regions.add(distinct[at])]));
  const idOf = (name: string): number => ids.get(name) as number;
  return {
    timers: written.map(
      (timer) => timer && { frames: timer.frames.map(idOf), sample: timer.sample ? idOf(timer.sample) : undefined },
    ),
    regions,
    throttled: [...new Set([...throttled].map((name) => regions.regions[idOf(name)].name))],
  };
}
