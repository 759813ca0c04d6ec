import type { Cell, Result, Table } from "@rankscope/core";

/** Short names for runs: the ends of their paths, as long as it takes to tell them apart. */
export function runNames(paths: readonly string[]): string[] {
  const parts = paths.map((path) => {
    const names = path.split("/").filter((name) => name !== "" && name !== ".");
    // Every Score-P run has files of these names.
    return names.length > 1 && /^(traces\.otf2|profile\.cubex)$/.test(names[names.length - 1])
      ? names.slice(0, -1)
      : names;
  });
  for (let length = 1; parts.some((names) => names.length >= length); length++) {
    const names = parts.map((names, run) => names.slice(-length).join("/") || paths[run]);
    if (new Set(names).size === names.length) return names;
  }
  return parts.map((names, run) => (names.at(-1) ?? paths[run]) + (paths.length > 1 ? ` (${run + 1})` : ""));
}

/** Puts the runs' names in place of their paths, wherever a path stands as a word of its own. */
export function renamer(paths: readonly string[], names: readonly string[]): (text: string) => string {
  const long = paths.filter((path) => path.includes("/")).map((path) => path.replace(/[^\w/]/g, "\\$&"));
  if (long.length === 0) return (text) => text;
  const word = new RegExp(`(?<=^|[\\s("])(?:${long.join("|")})(?=[:,.)"]*(?:\\s|$))`, "g");
  return (text) => text.replace(word, (path) => names[paths.indexOf(path)]);
}

/** Advice keeps its paths, because it may be a command to type. */
export function renamed(result: Result, rename: (text: string) => string): Result {
  const cell = (value: Cell): Cell => (typeof value === "string" ? rename(value) : value);
  const table = (old: Table): Table => ({
    ...old,
    display: old.display && table(old.display),
    columns: old.columns.map((column) =>
      column.unit === "text" ? { ...column, values: Array.from(column.values, cell) } : column,
    ),
  });
  return {
    ...result,
    verdict: result.verdict && rename(result.verdict),
    tables: result.tables.map(table),
    warnings: result.warnings.map((warning) => ({ ...warning, message: rename(warning.message) })),
  };
}
