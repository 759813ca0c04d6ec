import { nameOf, type Region, RegionTable, withoutSignature } from "@rankscope/core";
import { fortranName } from "@rankscope/formats";
import type { Names, Place, Site, SourceFrame } from "./names.js";

/** Stacks as a tree. A frame is a function and the position in it; frame 0 is the empty stack. */
export interface Frames {
  readonly parent: number[];
  readonly region: number[];
  /** A line, or without debugging information an offset. */
  readonly position: number[];
}

/** What each site of a rank stands for, by its number. */
export interface SiteTable {
  /** Of a frame, as the caller of MPI or of a parallel region. */
  readonly caller: Int32Array;
  /** Of a frame, as a sample. It is `IDLE_THREAD` for an OpenMP thread that waits for a team. */
  readonly sample: Int32Array;
  /** Of any other site, or -1. */
  readonly region: Int32Array;
  /** 1 for an instrumented function. */
  readonly isFunction: Uint8Array;
}

export const IDLE_THREAD = -1;

type Owner = "program" | "system" | "openmp" | "mpi" | "hidden";

const OWNERS: readonly (readonly [RegExp, Owner])[] = [
  [/^(librankscope|linux-vdso|(lib)?python[\d.]*(\.so|$))/, "hidden"],
  [/^(lib[cm][.-]|libmvec|libgfortran|libpthread|libstdc\+\+|libgcc_s|ld-|ld64)/, "system"],
  [/^lib(gomp|omp|iomp5|nvomp|craymp)[.-]/, "openmp"],
  [/^(libmpi(ch|fort|cxx|chfort|chcxx)?[._]|libopen-(pal|rte)|MPI\..*so$)/, "mpi"],
];

function ownerOf(place?: Place): Owner {
  const name = nameOf(place?.object.path ?? "");
  return place ? (OWNERS.find(([pattern]) => pattern.test(name))?.[1] ?? "program") : "hidden";
}

/** Frames of the others are never shown. */
export const needsName = (place: Place): boolean => ["program", "system"].includes(ownerOf(place));

export function callRegion(name: string): Region {
  return { name, paradigm: "mpi", ...(name === "MPI_Barrier" && { role: "barrier" }) };
}

/** Without what the compiler adds to the copies and parts that it makes of a function. */
function functionName(symbol: string): string {
  const whole = symbol
    .replace(/ \[clone [^\]]*\]/g, "")
    .replace(/(?<=\w)\.(_omp_fn|constprop|isra|part|cold|lto_priv|omp_outlined).*$/, "");
  return fortranName(withoutSignature(whole));
}

/** What the C library's debugging information puts before a function's public name. */
const GLIBC_ALIAS = /^__GI_+(libc_)?/;

/** The time in an inlined accessor of the standard library belongs to the function that uses it. */
const isLibraryInline = ([name, file = ""]: SourceFrame): boolean =>
  /^(std|__gnu_cxx)::/.test(functionName(name)) || /^\/usr\/(lib\/gcc|include)\/|\/include\/c\+\+\//.test(file);

interface Walk {
  readonly frame: number;
  readonly owner: Owner;
  readonly isOutermost?: boolean;
  /** The stack starts at the function that a team runs, and not at main. */
  readonly isInTeam?: boolean;
}

const START: Walk = { frame: 0, owner: "system" };

/** Turns the sites of all ranks into one table of regions and one tree of frames. */
export class SiteResolver {
  readonly frames: Frames = { parent: [0], region: [-1], position: [0] };
  private readonly table = new RegionTable();
  private readonly frameIds = new Map<string, number>();
  /** By region: the lowest line that was seen of it. */
  private readonly sources = new Map<number, { file: string; line: number }>();

  constructor(private readonly names: Names) {}

  get regions(): Region[] {
    return this.table.regions.map((region, id) => ({ ...region, ...this.sources.get(id) }));
  }

  add(region: Region, file?: string, line?: number): number {
    const id = this.table.add(region);
    if (file && line && !(line >= (this.sources.get(id)?.line ?? Number.NaN))) this.sources.set(id, { file, line });
    return id;
  }

  resolve(sites: readonly Site[]): SiteTable {
    const length = sites.length + 1;
    const table = {
      caller: new Int32Array(length),
      sample: new Int32Array(length),
      region: new Int32Array(length).fill(-1),
      isFunction: new Uint8Array(length),
    };
    const walks = [START];
    for (const [index, site] of sites.entries()) {
      const id = index + 1;
      if (site.kind !== "frame") {
        table.region[id] = this.regionOf(site);
        table.isFunction[id] = Number(site.kind === "function");
        continue;
      }
      const outer = walks[site.parent] ?? START;
      const { frame, owner } = this.descend(outer, site.place);
      const isInTeam = outer.isInTeam || (outer.owner === "openmp" && owner === "program");
      walks[id] = { frame, owner, isInTeam, isOutermost: site.parent === 0 };
      table.caller[id] = table.sample[id] = frame;
      if (owner !== "openmp") continue;
      // The callers of a parallel region are open already while its runtime starts or ends it.
      const idle = (): number =>
        this.frame(isInTeam ? frame : 0, this.add({ name: "!$omp idle", paradigm: "openmp" }), 0);
      table.sample[id] = frame === 0 ? IDLE_THREAD : idle();
    }
    return table;
  }

  /** The stack that is shown when `place` is called from `outer`. */
  private descend(outer: Walk, place?: Place): Walk {
    const owner = ownerOf(place);
    if (!place || owner === "hidden" || outer.owner === "mpi") return outer;
    if (owner === "mpi" || owner === "openmp") return { frame: outer.frame, owner };
    // A program's entry point only calls the C library, which calls main.
    if (owner === "system" && outer.isOutermost) return START;
    // Of the C library, only the function that the program called is of interest.
    if (owner === "system" && (outer.owner !== "program" || outer.frame === 0)) return outer;
    // What a team runs hangs under its parallel region.
    let frame = outer.owner === "openmp" ? 0 : outer.frame;
    const known = this.names.at(place);
    if (known.length === 0) {
      const region = this.add({ name: `(${nameOf(place.object.path)})`, paradigm: "user" });
      return { frame: this.frames.region[frame] === region ? frame : this.frame(frame, region, 0), owner };
    }
    for (const [depth, source] of known.entries()) {
      const [symbol, file, line] = source;
      if (depth > 0 && (owner === "system" || isLibraryInline(source))) break;
      if (/^(_start$|\.omp_)|@plt$/.test(symbol)) continue;
      const name = functionName(symbol);
      const region =
        owner === "system"
          ? this.add({ name: name.replace(GLIBC_ALIAS, ""), paradigm: "user", file: nameOf(place.object.path) })
          : this.add({ name, paradigm: "user" }, file, line);
      frame = this.frame(frame, region, line ?? place.offset);
    }
    return { frame, owner };
  }

  private frame(parent: number, region: number, position: number): number {
    const key = `${parent} ${region} ${position}`;
    if (!this.frameIds.has(key)) {
      this.frameIds.set(key, this.frames.parent.push(parent) - 1);
      this.frames.region.push(region);
      this.frames.position.push(position);
    }
    return this.frameIds.get(key) as number;
  }

  private regionOf({ kind, name = "", place }: Site): number {
    if (kind === "barrier") return this.add({ name, paradigm: "openmp", role: "barrier" });
    if (kind === "task") return this.add({ name, paradigm: "openmp" });
    if (kind === "phase") return this.add({ name, paradigm: "user", role: "phase" });
    if (kind === "mark") return this.add({ name: name || "(unnamed)", paradigm: "user" });
    const address = place ? `${nameOf(place.object.path)}+0x${place.offset.toString(16)}` : "(unnamed)";
    const [symbol = address, file, line] = (place && this.names.at(place)[0]) ?? [];
    if (kind === "function") return this.add({ name: functionName(symbol), paradigm: "user" }, file, line);
    const where = file && line ? `@${nameOf(file)}:${line}` : `in ${functionName(symbol)}`;
    return this.add({ name: `!$omp parallel ${where}`, paradigm: "openmp", role: "parallel" }, file, line);
  }
}
