import { type Files, readBytes } from "@rankscope/core";
import { contentHead, HEAD_BYTES, isTar, isZip, textAt } from "../bytes/content.js";
import { isArchive as isCubeArchive } from "../cube/layout.js";

const ZIP_NAME_AT = 30;
const WORKBOOK_MEMBER = /^(\[Content_Types|mimetype|_rels|docProps|xl\/)/;

export type ArchiveKind = "tar" | "zip";

export async function kindOf(file: string, files: Files): Promise<ArchiveKind | undefined> {
  const head = await readBytes(files, file, HEAD_BYTES);
  // Spreadsheets are zip files, and CUBE profiles are tar files.
  if (isZip(head)) return WORKBOOK_MEMBER.test(textAt(head, ZIP_NAME_AT, 20)) ? undefined : "zip";
  const content = await contentHead(head);
  return !isCubeArchive(content) && isTar(content) ? "tar" : undefined;
}
