import { archiveMembers } from "@rankscope/formats/browser";
import { droppedFiles } from "./files.js";
import type { Dropped } from "./protocol.js";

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
export async function withArchivesUnpacked(dropped: readonly Dropped[]): Promise<Dropped[]> {
  const files = droppedFiles(dropped);
  const unpacked: Dropped[][] = [];
  for (const entry of dropped) {
    const members = entry.path.includes("/") ? undefined : await archiveMembers(entry.path, files);
    unpacked.push(members ? asFolder(entry.path, members) : [entry]);
  }
  return unpacked.flat();
}
