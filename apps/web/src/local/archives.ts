import { archiveMembers } from "@rankscope/formats/browser";
import { type Dropped, droppedFiles } from "./files.js";

const isFromMacOs = (part: string): boolean => part === "__MACOSX" || part.startsWith("._");

/** An archive's files in a folder of its name, however deep they lay when they were packed. */
function asFolder(archive: string, members: readonly (readonly [string, Blob])[]): Dropped[] {
  const kept = members
    .map(([name, file]) => ({ parts: name.split(/[/\\]/).filter((part) => !/^\.{0,2}$/.test(part)), file }))
    .filter(({ parts }) => parts.length > 0 && !parts.some(isFromMacOs));
  const shared = kept[0]?.parts.findIndex((folder, depth) =>
    kept.some(({ parts }) => parts[depth] !== folder || parts.length === depth + 1),
  );
  return kept.map(({ parts, file }) => ({ path: [archive, ...parts.slice(shared)].join("/"), file }));
}

/** Unpacks the archives that were dropped themselves. Those inside a dropped folder stay as they are. */
export async function withArchivesUnpacked(
  dropped: readonly Dropped[],
  /** Gives undefined for an archive that cannot be unpacked, which is then left out. */
  attempt: (unpacking: Promise<Dropped[]>) => Promise<Dropped[] | undefined>,
): Promise<Dropped[]> {
  const files = droppedFiles(dropped);
  const unpacked: Dropped[][] = [];
  const unpack = async (entry: Dropped): Promise<Dropped[]> => {
    const members = entry.path.includes("/") ? undefined : await archiveMembers(entry.path, files);
    return members ? asFolder(entry.path, members) : [entry];
  };
  for (const entry of dropped) unpacked.push((await attempt(unpack(entry))) ?? []);
  return unpacked.flat();
}
