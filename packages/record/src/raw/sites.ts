import { type Files, type Region, RegionTable, type Warning } from "@rankscope/core";
import { formatList, nameOf } from "@rankscope/core/internal";
import { FILE_OPERATIONS } from "./format.js";
import { findNames, type NameFinder, type Names, type Place, type Site, type SourceFrame, sitesOf } from "./names.js";
import {
  addressName,
  functionName,
  isLibraryInline,
  isNumerical,
  needsName,
  type Owner,
  ownerOf,
  publicName,
  pythonLibraryOf,
} from "./owners.js";
import type { Recording } from "./ranks.js";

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
  /** Of any other site, or -1. A file has one for each of the FILE_OPERATIONS, in `accesses`. */
  readonly region: Int32Array;
  /** 1 for an instrumented function. */
  readonly isFunction: Uint8Array;
  readonly isBarrier: Uint8Array;
  readonly accesses: Map<number, readonly number[]>;
}

export const IDLE_THREAD = -1;

/** Beyond this many paths, those that differ only in their numbers count as one. */
const MAX_PATHS = 1000;
/** A function without a symbol is named after a routine that it calls, once that was met at this many sites. */
const TELLING_SITES = 3;
/** The share of the program's sites from which a file's lack of symbols is worth a warning. */
const NOTABLY_STRIPPED = 0.2;

export function callRegion(name: string): Region {
  return { name, paradigm: "mpi", ...(name === "MPI_Barrier" && { role: "barrier" }) };
}

interface Walk {
  readonly frame: number;
  readonly owner: Owner;
  readonly isOutermost?: boolean;
  /** The stack starts at the function that a team runs, and not at main. */
  readonly isInTeam?: boolean;
  /** The stack lies in no recorded team, so it goes on through an OpenMP runtime. */
  readonly isSerial?: boolean;
  /** It is the C library's start of the program. */
  readonly callsMain?: boolean;
  /** The innermost function that has a name, other than main. */
  readonly named?: string;
}

const START: Walk = { frame: 0, owner: "system" };

/** Turns the sites of all ranks into one table of regions and one tree of frames. */
export class SiteResolver {
  readonly frames: Frames = { parent: [0], region: [-1], position: [0] };
  private readonly table = new RegionTable();
  private readonly frameIds = new Map<string, number>();
  /** By region: the lowest line that was seen of it. */
  private readonly sources = new Map<number, { file: string; line: number }>();
  /** The program's regions whose every call was recorded. Its others are known only from stacks. */
  private readonly counted = new Set<number>();

  /** By file: how many sites of the program have no symbol. */
  private readonly stripped = new Map<string, number>();
  private siteCount = 0;
  private readonly callees: Map<string, string>;
  private readonly hasManyPaths: boolean;

  constructor(
    private readonly names: Names,
    private readonly calls: readonly string[],
    allSites: readonly (readonly Site[])[],
    private readonly isSampled: boolean,
  ) {
    this.callees = this.findCallees(allSites);
    this.hasManyPaths =
      new Set(allSites.flatMap((sites) => sites.flatMap(({ kind, name }) => (kind === "file" ? name : [])))).size >
      MAX_PATHS;
  }

  get warnings(): Warning[] {
    const files = [...this.stripped].flatMap(([file, count]) =>
      count > NOTABLY_STRIPPED * this.siteCount ? file : [],
    );
    const message =
      `Functions of ${formatList(files.sort())} have no symbol, and are shown by their address. Build with -g and ` +
      "do not strip, or install the package's debug symbols (or set DEBUGINFOD_URLS) and open the recording's raw folder.";
    return files.length > 0 && this.names.warnings.length === 0
      ? [{ code: "recording-stripped", message }]
      : this.names.warnings;
  }

  get regions(): Region[] {
    return this.table.regions.map((region, id) => ({
      ...region,
      ...this.sources.get(id),
      ...(this.isSampled && region.paradigm === "user" && !this.counted.has(id) && { isSampled: true }),
    }));
  }

  add(region: Region, file?: string, line?: number): number {
    const id = this.table.add(region);
    if (file && line && !(line >= (this.sources.get(id)?.line ?? Number.NaN))) this.sources.set(id, { file, line });
    return id;
  }

  private addCounted(region: Region, file?: string, line?: number): number {
    const id = this.add(region, file, line);
    this.counted.add(id);
    return id;
  }

  /** A stack of one frame that stands for no function. */
  standIn(name: string): number {
    return this.frame(0, this.add({ name, paradigm: "user" }), 0);
  }

  resolve(sites: readonly Site[]): SiteTable {
    const length = sites.length + 1;
    const table = {
      caller: new Int32Array(length),
      sample: new Int32Array(length),
      region: new Int32Array(length).fill(-1),
      isFunction: new Uint8Array(length),
      isBarrier: Uint8Array.from({ length }, (_, id) => Number(sites[id - 1]?.kind === "barrier")),
      accesses: new Map<number, readonly number[]>(),
    };
    const walks = [START];
    for (const [index, site] of sites.entries()) {
      const id = index + 1;
      if (site.kind === "serial") walks[id] = { ...START, isSerial: true };
      else if (site.kind === "file") table.accesses.set(id, this.accessRegions(site.name ?? ""));
      else if (site.kind === "call") {
        const call = this.add(callRegion(this.calls[Number(site.name)] ?? "MPI"));
        table.sample[id] = this.frame(table.caller[site.parent] ?? 0, call, 0);
      } else if (site.kind !== "frame") {
        table.region[id] = this.regionOf(site, sites[site.parent - 1]);
        table.isFunction[id] = Number(site.kind === "function");
      }
      if (site.kind !== "frame") continue;
      const outer = walks[site.parent] ?? START;
      const { frame, owner, named, callsMain } = site.source
        ? this.descendScript(outer, site.source)
        : this.descend(outer, site.place);
      const { isSerial } = outer;
      const isInTeam = outer.isInTeam || (outer.owner === "openmp" && owner === "program");
      const isOutermost = site.parent === 0 || sites[site.parent - 1]?.kind === "serial";
      walks[id] = { frame, owner, named, callsMain: callsMain && frame === 0, isInTeam, isSerial, isOutermost };
      table.caller[id] = table.sample[id] = frame;
      if (owner !== "openmp" || isSerial) continue;
      // The callers of a parallel region are open already while its runtime starts or ends it.
      const idle = (): number =>
        this.frame(isInTeam ? frame : 0, this.add({ name: "!$omp idle", paradigm: "openmp" }), 0);
      table.sample[id] = frame === 0 ? IDLE_THREAD : idle();
    }
    return table;
  }

  /** By function without a symbol: the routine of a library under which most of its sites lie. */
  private findCallees(allSites: readonly (readonly Site[])[]): Map<string, string> {
    const counts = new Map<string, number>();
    for (const sites of allSites) {
      const calls: (string | undefined)[] = [];
      for (const [index, { place, parent }] of sites.entries()) {
        if (!place) continue;
        const caller = sites[parent - 1]?.place;
        const isStripped =
          caller?.start !== undefined && ownerOf(caller) === "program" && this.names.at(caller).length === 0;
        const [symbol] =
          this.names.at(place)[0] ?? (isNumerical(place) ? [nameOf(place.object.path).split(".")[0]] : []);
        const isCall =
          isStripped &&
          symbol &&
          caller.object !== place.object &&
          (ownerOf(place) === "program" || isNumerical(place));
        const call = isCall ? `${addressName(caller)}\n${functionName(symbol)}` : calls[parent - 1];
        calls[index] = call;
        if (call) counts.set(call, (counts.get(call) ?? 0) + 1);
      }
    }
    const ranked = [...counts].filter(([, count]) => count >= TELLING_SITES).sort(([, a], [, b]) => a - b);
    return new Map(ranked.map(([call]) => call.split("\n") as [string, string]));
  }

  /** The stack that is shown when `place` is called from `outer`. */
  private descend(outer: Walk, place?: Place): Walk {
    const owner = ownerOf(place);
    if (!place || owner === "hidden" || outer.owner === "mpi") return outer;
    if (owner === "mpi" || owner === "openmp") return { ...outer, owner };
    // A program's entry point only calls the C library, which calls main.
    if (owner === "system" && outer.isOutermost) return { ...START, callsMain: outer.isSerial };
    // Of such a library, only the function that the program called is of interest.
    // A numerical library's own threads have no such function, nor has a kernel whose callers were not found.
    const isShown = outer.frame === 0 ? isNumerical(place) : outer.owner === "program";
    if (owner === "system" && !isShown) return outer;
    // What a recorded team runs hangs under its parallel region.
    const isOutlined = outer.owner === "openmp";
    let frame = isOutlined && !outer.isSerial ? 0 : outer.frame;
    const found = this.names.at(place);
    // Another profiling library's function has the name of the MPI function that it calls.
    if (found.length > 0 && found[0][0].startsWith("MPI_") && this.calls.includes(found[0][0]))
      return { ...outer, owner: "mpi" };
    if (owner === "program") this.siteCount++;
    const known: readonly SourceFrame[] = found.length === 0 && outer.callsMain ? [["main"]] : found;
    if (known.length === 0) {
      const isOwnFunction = place.start !== undefined && owner === "program";
      return isOwnFunction && isOutlined
        ? { ...outer, frame, owner }
        : { ...outer, frame: this.unnamedFrame(frame, place, isOwnFunction, outer.named), owner };
    }
    let { named } = outer;
    for (const [depth, source] of known.entries()) {
      const [symbol, file, line] = source;
      if (depth > 0 && (owner === "system" || isLibraryInline(source))) break;
      if (/^(_start$|\.omp_)|@plt$/.test(symbol)) continue;
      const name = functionName(symbol);
      const region =
        owner === "system"
          ? this.add({ name: publicName(symbol), paradigm: "user", file: nameOf(place.object.path) })
          : this.add({ name, paradigm: "user" }, file, line);
      // The body of a parallel region is a part of the function that holds it.
      const isPart = isOutlined && depth === 0 && this.frames.region[frame] === region;
      frame = this.frame(isPart ? this.frames.parent[frame] : frame, region, line ?? place.offset);
      if (owner === "program" && !/^main_*$/i.test(name)) named = name;
    }
    return { frame, owner, named };
  }

  private unnamedFrame(parent: number, place: Place, isOwnFunction: boolean, caller?: string): number {
    const file = nameOf(place.object.path);
    if (!isOwnFunction) {
      const region = this.add({ name: `(${file})`, paradigm: "user", ...(ownerOf(place) === "system" && { file }) });
      return this.frames.region[parent] === region ? parent : this.frame(parent, region, 0);
    }
    const callee = this.callees.get(addressName(place));
    const hint = caller ? ` under ${caller}` : callee ? ` calling ${callee}` : "";
    // The entry point of every stripped program has no symbol, and is never shown.
    if (parent !== 0) this.stripped.set(file, (this.stripped.get(file) ?? 0) + 1);
    return this.frame(parent, this.add({ name: addressName(place) + hint, paradigm: "user" }), place.offset);
  }

  /** What a script's libraries do counts for the line that called them. */
  private descendScript(outer: Walk, [routine, file = "", line = 0]: SourceFrame): Walk {
    if (pythonLibraryOf(file) || nameOf(file) === "rankscope.py") return { ...outer, owner: "system" };
    this.siteCount++;
    const isModule = routine === "<module>";
    const name = isModule ? nameOf(file) : routine;
    // No one line stands for a whole script.
    const region = this.add({ name, paradigm: "user" }, file, isModule ? undefined : line);
    return {
      frame: this.frame(outer.frame, region, line),
      owner: "program",
      named: name,
    };
  }

  private accessRegions(path: string): number[] {
    const shown = this.hasManyPaths ? path.replace(/\d+/g, "#") : path;
    return FILE_OPERATIONS.map((operation) => this.add({ name: `${operation} ${shown}`, paradigm: "io" }));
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

  /** `holder` is the place from which a parallel region was started. */
  private regionOf({ kind, name = "", place }: Site, holder?: Site): number {
    if (kind === "barrier") return this.add({ name, paradigm: "openmp", role: "barrier" });
    if (kind === "task") return this.add({ name, paradigm: "openmp" });
    if (kind === "phase") return this.addCounted({ name, paradigm: "user", role: "phase" });
    if (kind === "mark") return this.addCounted({ name: name || "(unnamed)", paradigm: "user" });
    const address = place ? addressName(place) : "(unnamed)";
    const [own, around] = [place, holder?.place].map((each) => each && this.names.at(each)[0]);
    const [symbol = address, file, line] = own ?? [];
    if (kind === "function") return this.addCounted({ name: functionName(symbol), paradigm: "user" }, file, line);
    const where = file && line ? `@${nameOf(file)}:${line}` : `in ${functionName(own?.[0] ?? around?.[0] ?? address)}`;
    return this.add({ name: `!$omp parallel ${where}`, paradigm: "openmp", role: "parallel" }, file, line);
  }
}

/** Names the sites of all ranks. */
export async function resolveSites(
  recording: Recording,
  files: Files,
  finder?: NameFinder,
): Promise<{ resolver: SiteResolver; sites: SiteTable[] }> {
  const allSites = recording.ranks.map(sitesOf);
  const places = allSites.flatMap((own) => own.flatMap(({ place }) => (place && needsName(place) ? place : [])));
  const resolver = new SiteResolver(
    await findNames(recording, places, files, finder),
    recording.manifest.calls,
    allSites,
    recording.manifest.sample,
  );
  return { resolver, sites: allSites.map((own) => resolver.resolve(own)) };
}
