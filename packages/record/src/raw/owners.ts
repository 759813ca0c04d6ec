// Whose code a frame is, and what a user would call it.
import { nameOf, withoutSignature } from "@rankscope/core/internal";
import { fortranName } from "@rankscope/formats";
import type { ObjectFile, Place, SourceFrame } from "./names.js";

/** Of a `system` library, only the function that the program called is shown. Of the last three, none. */
export type Owner = "program" | "system" | "openmp" | "mpi" | "hidden";

/** Their insides have no symbols, or names that tell a user nothing. */
const NUMERICAL = /^lib(fftw3|(open|flexi|c)?blas|blis|lapack|mkl_(?!blacs|scalapack|cdft)|xsmm)(?!.*mpi)/;

const OWNERS: readonly (readonly [RegExp, Owner])[] = [
  [/^(librankscope|linux-vdso|(lib)?python[\d.]*(\.so|$)|libffi)/, "hidden"],
  [/^(lib[cm][.-]|libmvec|libgfortran|libpthread|libstdc\+\+|libgcc_s|libasan|ld-|ld64)/, "system"],
  [NUMERICAL, "system"],
  [/^lib(gomp|omp|iomp5|nvomp|craymp)[.-]/, "openmp"],
  [/^(libmpi(ch|fort|cxx|chfort|chcxx)?[._]|libopen-(pal|rte)|MPI\..*so$)/, "mpi"],
];

/** Python's standard library, and the packages that scripts use as if they were part of it. */
const PYTHON_LIBRARY =
  /-packages\/(numpy|scipy|pandas|h5py|matplotlib|mpi4py)[/.]|\/lib(?:64)?\/python3[\d.]*\/(?!\w+-packages\/)(\w+)|^<(?!string>|stdin>)(\w+)/;

export function pythonLibraryOf(file: string): string | undefined {
  return PYTHON_LIBRARY.exec(file)?.slice(1).find(Boolean);
}

const owners = new WeakMap<ObjectFile, Owner>();

export function ownerOf(place?: Place): Owner {
  if (!place) return "hidden";
  const { object } = place;
  if (!owners.has(object)) {
    const owner = OWNERS.find(([pattern]) => pattern.test(nameOf(object.path)))?.[1];
    // The script's own line says more than the inside of an extension module.
    owners.set(object, owner ?? (pythonLibraryOf(object.path) ? "hidden" : "program"));
  }
  return owners.get(object) as Owner;
}

export const isNumerical = ({ object }: Place): boolean => NUMERICAL.test(nameOf(object.path));

export const needsName = (place: Place): boolean => ["program", "system"].includes(ownerOf(place));

/** Without what the compiler adds to the copies and parts that it makes of a function. */
export function functionName(symbol: string): string {
  const whole = symbol
    .replace(/ \[clone [^\]]*\]/g, "")
    .replace(/(?<=\w)\.(_omp_fn|constprop|isra|part|cold|lto_priv|omp_outlined).*$/, "");
  return fortranName(withoutSignature(whole));
}

/** Without what the C library's debugging information puts before a function's public name. */
export const publicName = (symbol: string): string => functionName(symbol).replace(/^__GI_+(libc_)?/, "");

/** The time in an inlined accessor of the standard library belongs to the function that uses it. */
export const isLibraryInline = ([name, file = ""]: SourceFrame): boolean =>
  /^(std|__gnu_cxx)::/.test(functionName(name)) || /^\/usr\/(lib\/gcc|include)\/|\/include\/c\+\+\//.test(file);

/** Where a function without a symbol begins, as far as that is known. */
export const addressName = ({ object, start, offset }: Place): string =>
  `${nameOf(object.path).replace(/(?<=\.so)[.\d]+$/, "")}+0x${(start ?? offset).toString(16)}`;
