import { nameOf } from "../contracts/files.js";
import type { Run } from "../contracts/plugin.js";
import { InputError } from "../errors.js";
import { EXECUTABLES } from "../keys/run.js";

/** The ranks that run one program of a coupled code. */
export interface Program {
  readonly name: string;
  readonly ranks: readonly number[];
}

async function namesByRank(run: Run): Promise<string[]> {
  const { ranks } = run.definitions;
  const named = Object.entries(run.settings.groups ?? {});
  if (named.length === 0) {
    const executables = await run.get(EXECUTABLES);
    // A rank whose events were lost must not become a program of its own.
    const names = Array.from({ length: ranks }, (_, rank) => executables[rank] && nameOf(executables[rank]));
    const fallback = names.find(Boolean) ?? "program";
    return names.map((name) => name || fallback);
  }
  const names = new Array<string>(ranks);
  for (const [name, members] of named) {
    for (const rank of members) {
      if (rank >= ranks)
        throw new InputError(`--group ${name}: ${run.path} has no rank ${rank}. Its ranks are 0 to ${ranks - 1}.`);
      if ((names[rank] ?? name) !== name)
        throw new InputError(`--group: rank ${rank} is in both ${names[rank]} and ${name}.`);
      names[rank] = name;
    }
  }
  return Array.from(names, (name) => name ?? "others");
}

/** The groups that the user named, or else the ranks of each executable. Every rank is in exactly one. */
export async function programsOf(run: Run): Promise<Program[]> {
  const ranksOf = new Map<string, number[]>();
  for (const [rank, name] of (await namesByRank(run)).entries())
    ranksOf.get(name)?.push(rank) ?? ranksOf.set(name, [rank]);
  return [...ranksOf].map(([name, ranks]) => ({ name, ranks }));
}
