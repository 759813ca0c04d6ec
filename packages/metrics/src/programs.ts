import type { Run } from "@rankscope/core";

/** The ranks of each program of a coupled code; empty if there is only one. */
export function programsOf({ settings, definitions }: Run): (readonly number[])[] {
  if (settings.groups) return Object.values(settings.groups);
  const ranksOf = new Map<string, number[]>();
  for (const [rank, executable] of (definitions.rankProperties?.executable ?? []).entries()) {
    if (executable) ranksOf.get(executable)?.push(rank) ?? ranksOf.set(executable, [rank]);
  }
  return ranksOf.size > 1 ? [...ranksOf.values()] : [];
}
