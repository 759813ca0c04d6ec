import type { Region } from "../model/definitions.js";

const known = new WeakMap<readonly Region[], ReadonlyMap<number, string>>();

/**
 * The recorder names a region after its file. Files whose names differ only in numbers, as those of each rank or step
 * do, are one piece of work. This gives their regions its name, such as "write out_*.dat".
 */
export function fileFamilies(regions: readonly Region[]): ReadonlyMap<number, string> {
  const cached = known.get(regions);
  if (cached) return cached;
  const families = new Map<string, { members: number[]; pieces: string[] }>();
  for (const [id, { name, paradigm }] of regions.entries()) {
    if (paradigm !== "io" || !/^(read|write|open|close) /.test(name)) continue;
    const pieces = name.split(/(\d+(?:\.\d+)?)/);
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
