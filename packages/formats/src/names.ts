import type { Paradigm, Region } from "@rankscope/core";
import { isMpiName } from "@rankscope/core/internal";

/** What a format says about a region besides its name. It wins over what the name suggests. */
export type RegionHints = Partial<Omit<Region, "name">>;

/** How gfortran, the Intel compilers, XL Fortran, LLVM Flang and the Cray compiler mangle a module's procedure. */
const MODULE_PROCEDURES = [
  /^__([a-z]\w*?)_MOD_([a-z]\w*)$/,
  /^([a-z][a-z0-9_]*?)_mp_([a-z][a-z0-9_]*)_$/,
  /^__([a-z]\w*?)_NMOD_([a-z]\w*)$/,
  /^_QM([a-z][a-z0-9_]*)P([a-z][a-z0-9_]*)$/,
  /^(?<procedure>[a-z][a-z0-9_]*)\$(?<module>[a-z][a-z0-9_]*)_$/,
];

/** `__grid_MOD_refine` becomes `grid::refine`; any other name stays as it is. */
export function fortranName(symbol: string): string {
  // Fortran names have at most 63 characters.
  if (symbol.length > 200) return symbol;
  for (const pattern of MODULE_PROCEDURES) {
    const match = pattern.exec(symbol);
    if (match) return `${match.groups?.module ?? match[1]}::${match.groups?.procedure ?? match[2]}`;
  }
  return symbol;
}

/** The region of a function known to be MPI's: `Wait`, `PMPI_Wait`, `MPI_WAIT` and `mpi_wait_` are all `MPI_Wait`. */
export function mpiRegion(name: string): Region {
  const bare = name
    .toLowerCase()
    .replace(/^p?mpix?_/, "")
    .replace(/(_f08|_f08ts)?_{0,2}$/, "");
  const prefix = /^p?mpix_/i.test(name) ? "MPIX_" : "MPI_";
  const region = { name: prefix + bare.charAt(0).toUpperCase() + bare.slice(1), paradigm: "mpi" } as const;
  return bare === "barrier" ? { ...region, role: "barrier" } : region;
}

const OPENMP = /^(!\$omp |OpenMP_|omp_(?:[a-z]+_(?:nest_)?lock)$|GOMP_|__kmpc_)|\[OpenMP\b/;
const DEVICE = /^((cuda|hip|cu|cl)[A-Z][a-z]|hsa_|acc_[a-z_]+@)/;

function guessParadigm(name: string): Paradigm {
  if (OPENMP.test(name)) return "openmp";
  return DEVICE.test(name) ? "device" : "user";
}

function openMpRole(name: string): Region["role"] {
  if (/barrier/i.test(name)) return "barrier";
  return /^(!\$omp parallel|OpenMP_PARALLEL_REGION)/i.test(name) ? "parallel" : undefined;
}

/** Takes TAU's `[{file} {line,column}-{line,column}]` off the end of a name. */
export function splitSource(text: string): { name: string; file?: string; line?: number } {
  const at = text.lastIndexOf("[{");
  const source = at > 0 ? /^\[\{([^{}]*)\} ?\{(-?\d+)[\d,{}-]*\]$/.exec(text.slice(at)) : null;
  if (!source) return { name: text };
  const line = Number(source[2]);
  return { name: text.slice(0, at).trimEnd(), file: source[1] || undefined, line: line > 0 ? line : undefined };
}

/** `int solve(double *) C` and `solve()` are both `solve`. A C++ signature stays, since it tells overloads apart. */
function withoutDeclaration(name: string): string {
  if (/^\w+\(\)$/.test(name)) return name.slice(0, -2);
  if (!name.endsWith(") C")) return name;
  const declarator = name.slice(0, name.indexOf("(")).trimEnd();
  return declarator.split(/[\s*&]/).at(-1) || name;
}

/** The region that a tool's name for a function stands for: one name whichever tool wrote it, with its source apart. */
export function regionNamed(written: string, hints: RegionHints = {}): Region {
  const source = splitSource(written.trim());
  const name = fortranName(withoutDeclaration(source.name)) || "(unnamed)";
  const isMpi = hints.paradigm ? hints.paradigm === "mpi" && /^p?mpix?_\w+$/i.test(name) : isMpiName(name);
  if (isMpi) return mpiRegion(name);
  const paradigm = hints.paradigm ?? guessParadigm(name);
  const role = hints.role ?? (paradigm === "openmp" ? openMpRole(name) : undefined);
  const file = hints.file ?? source.file;
  const line = hints.line ?? source.line;
  return {
    name,
    paradigm,
    ...(role && { role }),
    ...(file && { file }),
    ...(line && Number.isSafeInteger(line) && { line }),
  };
}
