import { textAt } from "../bytes/content.js";

/** The type of the first page, where the list of tables has outgrown it and may lie anywhere in the file. */
const INTERIOR_PAGE = 5;

export const isSqlite = (head: Uint8Array): boolean => textAt(head, 0, 16) === "SQLite format 3\0";

export const namesTable = (head: Uint8Array, name: RegExp): boolean =>
  name.test(new TextDecoder("latin1").decode(head));

export function isNsightExport(path: string, head: Uint8Array): boolean {
  if (!isSqlite(head)) return false;
  return (
    namesTable(head, /StringIds|CUPTI_ACTIVITY_KIND_/) || (head[100] === INTERIOR_PAGE && path.endsWith(".sqlite"))
  );
}
