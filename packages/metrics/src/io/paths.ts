import { type Run, type Table, table } from "@rankscope/core";
import { fileOf } from "@rankscope/core/internal";

/** The file whose calls are summed up at a call path. Their number is not known. */
export function accessOf({ callTree, definitions }: Run, callPath: number): { path: string } | undefined {
  const path = fileOf(definitions.regions[callTree.region[callPath]]);
  return path === undefined ? undefined : { path };
}

interface FileUse {
  readonly node: number;
  readonly bytes: number;
  readonly bytesWritten: number;
  readonly seconds: number;
}

export function pathsTable(run: Run, uses: readonly FileUse[]): Table {
  const byPath = new Map<
    string | null,
    { path: string | null; bytesRead: number; bytesWritten: number; seconds: number }
  >();
  for (const { node, bytes, bytesWritten, seconds } of uses) {
    const path = accessOf(run, node)?.path ?? null;
    const row = byPath.get(path) ?? { path, bytesRead: 0, bytesWritten: 0, seconds: 0 };
    byPath.set(path, row);
    row.bytesRead += bytes - bytesWritten;
    row.bytesWritten += bytesWritten;
    row.seconds += seconds;
  }
  const rows = [...byPath.values()].sort((a, b) => b.seconds - a.seconds);
  const columns = { path: "text", bytesRead: "bytes", bytesWritten: "bytes", seconds: "seconds" } as const;
  const note = byPath.has(null)
    ? "The row without a path is MPI's files, and others that the trace does not name."
    : undefined;
  return table("paths", "Files", columns, rows, { detail: rows.every(({ path }) => path === null), note });
}
