import type { Region } from "@rankscope/core";

export type FilterFormat = "scorep" | "tau";

/** The symbols that compilers give a Fortran module's procedure, which we show as `module::procedure`. */
function fortranSymbols({ name, file = "" }: Region): string[] {
  const [, module, procedure] = /^(\w+)::(\w+)$/.exec(name) ?? [];
  if (!module || /\.(c|cc|cpp|cxx|h|hpp)$/i.test(file)) return [];
  return [`__${module}_MOD_${procedure}`, `${module}_mp_${procedure}_`];
}

/** Score-P reads shell wildcards separated by blanks, and its own keywords. */
function scorePatterns(region: Region): string[] {
  return [region.name, ...fortranSymbols(region)].map((name) =>
    name
      .replace(/[\\*?[\]# ]/g, "\\$&")
      .replace(/\p{Cc}/gu, "?")
      .replace(/^(?=(EXCLUDE|INCLUDE|MANGLED|DEMANGLED|SCOREP_\w+)$)(.)/, "[$2]"),
  );
}

/** TAU matches whole declarations, with "#" for any text. A line that starts with "#" is a comment unless it is quoted. */
function tauPatterns(region: Region): string[] {
  const name = region.name.replace(/[\p{Cc}"#]/gu, "#");
  if (name.startsWith("Loop: ")) return [`# ${name} is no function: remove it from the file's INSTRUMENT_SECTION.`];
  // TAU writes Fortran's names in capitals, with no declaration.
  const declarations = /^\w*[a-z]\w*$/.test(name) ? [`# ${name}(#`, `# *${name}(#`, `${name}(#`] : [];
  return [name, ...declarations, ...fortranSymbols(region)].map((line) => (line.startsWith("#") ? `"${line}"` : line));
}

/** A filter file that excludes some regions from measurement. */
export function filterFile(format: FilterFormat, regions: readonly Region[]): string {
  const lines =
    format === "scorep"
      ? [
          "SCOREP_REGION_NAMES_BEGIN",
          ...regions.flatMap(scorePatterns).map((pattern) => `  EXCLUDE ${pattern}`),
          "SCOREP_REGION_NAMES_END",
        ]
      : ["BEGIN_EXCLUDE_LIST", ...regions.flatMap(tauPatterns), "END_EXCLUDE_LIST"];
  return ["# Short, frequent functions, listed by rankscope overhead", ...lines, ""].join("\n");
}

export function filterAdvice(format: FilterFormat, path: string): string {
  return format === "scorep"
    ? `Measure again with SCOREP_FILTERING_FILE=${path}, or build with scorep --instrument-filter=${path}.`
    : `Build again with TAU_OPTIONS=-optTauSelectFile=${path}.`;
}
