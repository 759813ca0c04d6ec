import { formatRanks, type Warning } from "@rankscope/core";

export const naturalOrder = (a: string, b: string): number =>
  Number(a) - Number(b) || a.localeCompare(b, "en", { numeric: true });

/** For a run of which the files hold only some ranks: `original` are those, in order. */
export function renumbering(original: readonly number[]): {
  readonly warnings: Warning[];
  readonly rankProperties?: Record<string, string[]>;
} {
  if (original.every((rank, place) => rank === place)) return { warnings: [] };
  return {
    warnings: [{ code: "ranks-renumbered", message: `The files hold ${formatRanks(original)}, numbered from 0 here.` }],
    rankProperties: { "original rank": original.map(String) },
  };
}
