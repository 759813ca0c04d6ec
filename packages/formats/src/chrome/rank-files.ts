import { type Files, folderOf, InputError, joinPath, nameOf } from "@rankscope/core";
import { isObject, type JsonObject } from "./json-events.js";
import { PYTORCH_SUFFIX, RANK_IN_NAME, WILDCARD } from "./layout.js";
import { naturalOrder } from "./processes.js";

/** The files that a path from `runOfFile` stands for. */
export async function filesOfRun(path: string, files: Files): Promise<string[]> {
  if (await files.stat(path)) return [path];
  const pattern = nameOf(path);
  const isPyTorch = pattern.startsWith(WILDCARD) && PYTORCH_SUFFIX.exec(pattern)?.index === WILDCARD.length;
  const parts = pattern.split(WILDCARD).map((part) => part.replace(/[^\w]/g, "\\$&"));
  const matcher = new RegExp(`^${parts.join(isPyTorch ? ".*" : String.raw`(?:\d+|\*)`)}$`);
  const names = (await files.list(folderOf(path))).filter(({ name, isFolder }) => !isFolder && matcher.test(name));
  return names.map(({ name }) => joinPath(folderOf(path), name)).sort(naturalOrder);
}

export function statedRank({ distributedInfo }: JsonObject): number | undefined {
  const rank = isObject(distributedInfo) ? distributedInfo.rank : undefined;
  return typeof rank === "number" && Number.isSafeInteger(rank) && rank >= 0 ? rank : undefined;
}

/** The rank of each file: by what it says, by its name, or by a number in its name that counts from 0. */
export function ranksOfFiles(paths: readonly string[], stated: readonly (number | undefined)[]): number[] {
  const numbers = paths.map((path) => (nameOf(path).match(/\d+/g) ?? []).map(Number));
  const counting = numbers[0]
    .map((_, field) => numbers.map((fields) => fields[field]))
    .filter((ranks) => ranks.every((rank) => rank < paths.length));
  const named = paths.map((path) => RANK_IN_NAME.exec(nameOf(path))?.[0].match(/\d+/)?.map(Number)[0]);
  const isUsable = (ranks: readonly (number | undefined)[]): ranks is number[] =>
    !ranks.includes(undefined) && new Set(ranks).size === paths.length;
  const isStated = !stated.includes(undefined);
  const ranks = (isStated ? [stated] : [named, ...counting]).find(isUsable);
  if (ranks) return ranks;
  if (paths.length === 1) return [0];
  const listed = paths.slice(0, 20).map((path) => `\n  ${path} (chrome)`);
  throw new InputError(
    `${folderOf(paths[0])} holds ${paths.length} traces that are not the ranks of one run. Give the one you mean, ` +
      `or put "rank" before the rank in their names:${listed.join("")}`,
  );
}
