import { type Counter, type Region, RegionTable } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { fortranName, mpiRegion, regionNamed } from "../names.js";
import {
  isCounterType,
  isMemoryType,
  MPI_STATES,
  MPI_VALUES,
  regionTypeOf,
  State,
  SYNCHRONIZATION,
  THREAD_STATES,
  Type,
  VAGUE_MPI_STATES,
} from "./extrae.js";
import type { Labels } from "./labels.js";
import type { Records, SeenType } from "./records.js";

/** What an event type's values do. */
export interface Meaning {
  readonly type: number;
  /** -1 unless it is a counter. */
  readonly counter: number;
  /** By value, if it stands for regions. */
  readonly regions?: ReadonlyMap<number, number>;
  /** Whether a value nests inside the one before it. Otherwise it takes its place. */
  readonly nests: boolean;
}

/** Extrae shortens long names as `short [full]`, and old versions add `(file.c)`. */
function functionIn(label: string): { name: string; file?: string } {
  const full = label.endsWith("]") && label.includes("..") ? label.indexOf(" [") : -1;
  if (full > 0) return { name: label.slice(full + 2, -1) };
  const source = / \(([^ ()]+\.[a-z]\w*)\)$/i.exec(label);
  return source ? { name: label.slice(0, source.index), file: source[1] } : { name: label };
}

/** Turns the numbers that a trace uses into regions and counters. */
export class Vocabulary {
  readonly table = new RegionTable();
  readonly counters: Counter[] = [];
  /** By code. */
  readonly meanings: readonly Meaning[];
  readonly stateRegions = new Map<number, number>();
  /** Whether stretches of computation are named after the MPI call that ends them, for lack of better regions. */
  readonly namesStretches: boolean;
  private readonly counterIds = new Map<string, number>();
  private readonly stretches = new Map<string, number>();

  constructor(
    private readonly path: string,
    records: Records,
    private readonly labels: Labels,
    private readonly isCutShort: boolean,
  ) {
    this.meanings = records.types.map((seen) => this.meaningOf(seen));
    const paradigms = new Set(this.table.regions.map(({ paradigm }) => paradigm));
    this.namesStretches = !paradigms.has("user") && !paradigms.has("openmp");
    const hasThreads = records.threads.size > records.firstThread.length - 1;
    for (const state of records.states) {
      if (state === State.Running || state === State.TracingDisabled) continue;
      const region = this.stateRegion(state, records.messages > 0 && !paradigms.has("mpi"), hasThreads);
      this.stateRegions.set(state, this.add(region));
    }
  }

  /** The region for the time up to the end of an MPI call with these callers, or -1 if they are unknown. */
  stretch(caller: number, callersCaller: number, line: number): number {
    const key = `${caller} ${callersCaller}`;
    let region = this.stretches.get(key);
    if (region === undefined) {
      const [inner, outer] = [this.callerName(Type.Caller, caller), this.callerName(Type.CallersCaller, callersCaller)];
      const file = /^[1-9]\d* \(([^,()]+)/.exec(this.label(Type.CallerLine, line) ?? "")?.[1];
      const name = `(up to ${inner}${outer ? ` in ${outer}` : ""})`;
      region = inner ? this.add({ name, paradigm: "user", ...(file && { file }) }) : -1;
      this.stretches.set(key, region);
    }
    return region;
  }

  private add(region: Region): number {
    checkLimit("nameLength", region.name.length, this.path);
    return this.table.add(region);
  }

  private label(type: number, value: number): string | undefined {
    return this.labels.types.get(type)?.values.get(value);
  }

  private callerName(type: number, value: number): string | undefined {
    const label = value === 0 ? undefined : this.label(type, value);
    return !label || /^(Unresolved|_NOT_Found)/i.test(label) ? undefined : fortranName(functionIn(label).name);
  }

  private meaningOf({ type, values, opens, closes, closesTwice }: SeenType): Meaning {
    if (isCounterType(type)) return { type, counter: this.counterOf(type), nests: false };
    const isExtraes = regionTypeOf(type, this.labels) !== undefined;
    const isNamed = (this.labels.types.get(type)?.values.size ?? 0) > 0;
    if (!values || !(isExtraes || isNamed || closes > 0)) return { type, counter: -1, nests: false };
    const regions = new Map([...values].map((value) => [value, this.add(this.regionOf(type, value))]));
    // Nested values each have a 0 of their own, unless the trace ends before those.
    return { type, counter: -1, regions, nests: opens <= closes || (isExtraes && (closesTwice || this.isCutShort)) };
  }

  private counterOf(type: number): number {
    const name = this.labels.types.get(type)?.name.split(/ [[(]/)[0] || `counter ${type}`;
    const counter = isMemoryType(type) ? { name, unit: "bytes", accumulated: false } : { name, accumulated: true };
    if (!this.counterIds.has(name)) this.counterIds.set(name, this.counters.push(counter) - 1);
    return this.counterIds.get(name) as number;
  }

  private regionOf(type: number, value: number): Region {
    const known = regionTypeOf(type, this.labels);
    const { name, paradigm, role } = known?.values?.[value] ?? known ?? {};
    if (name && paradigm) return { name, paradigm, ...(role && { role }) };
    const label = this.label(type, value);
    if (!label && paradigm === "mpi" && MPI_VALUES[value - 1]) return mpiRegion(MPI_VALUES[value - 1]);
    const typeName = this.labels.types.get(type)?.name || `event ${type}`;
    const named = label ? functionIn(/^begin$/i.test(label) ? typeName : label) : { name: `${typeName} ${value}` };
    return regionNamed(named.name, { file: named.file, paradigm: paradigm === "user" ? undefined : paradigm });
  }

  private stateRegion(state: number, standsForMpi: boolean, hasThreads: boolean): Region {
    if (standsForMpi && state in MPI_STATES) return mpiRegion(MPI_STATES[state]);
    const name = `(${this.labels.states.get(state) ?? `state ${state}`})`;
    if (hasThreads && THREAD_STATES.includes(state)) return { name, paradigm: "openmp" };
    const isMpi = state in MPI_STATES || VAGUE_MPI_STATES.includes(state) || state === SYNCHRONIZATION;
    // Whatever else is not Running is no useful work either.
    return { name, paradigm: isMpi ? "mpi" : state === State.Io ? "io" : "measurement" };
  }
}
