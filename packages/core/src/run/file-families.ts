import type { Region } from "../model/definitions.js";

/** Our recorder sums up the calls to one file in a region such as "write dump.txt". Undefined for any other region. */
export function fileOf(region?: Region): string | undefined {
  return region?.paradigm === "io" ? /^(?:read|write|open|close) (.+)/s.exec(region.name)?.[1] : undefined;
}

const known = new WeakMap<readonly Region[], ReadonlyMap<number, string>>();

/**
 * Files whose names differ only in numbers, as those of each rank or step do, are one piece of work. This gives their
 * regions its name, such as "write out_*.dat".
 */
export function fileFamilies(regions: readonly Region[]): ReadonlyMap<number, string> {
  const cached = known.get(regions);
  if (cached) return cached;
  const families = new Map<string, { members: number[]; pieces: string[] }>();
  for (const [id, region] of regions.entries()) {
    if (fileOf(region) === undefined) continue;
    const pieces = region.name.split(/(\d+(?:\.\d+)?)/);
    const key = JSON.stringify(pieces.filter((_, at) => at % 2 === 0));
    const family = families.get(key) ?? { members: [], pieces };
    families.set(key, family);
    family.members.push(id);
    family.pieces = family.pieces.map((piece, at) => (piece === pieces[at] ? piece : "*"));
  }
  const names = new Map<number, string>();
  for (const { members, pieces } of families.values())
    for (const id of members.length > 1 ? members : []) names.set(id, pieces.join(""));
  known.set(regions, names);
  return names;
}
