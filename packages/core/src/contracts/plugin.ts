import type { ZodType } from "zod";
import type { CallTree } from "../model/call-tree.js";
import type { Definitions } from "../model/definitions.js";
import type { Profile } from "../model/profile.js";
import type { Selection } from "../model/scope.js";
import type { Settings } from "../model/settings.js";
import type { TimeMaps } from "../model/time-map.js";
import type { Trace } from "../model/trace.js";
import type { Collected, Collector, EventVisitor, Layouts } from "./collector.js";
import type { Files } from "./files.js";
import type { Host, Outputs } from "./host.js";
import type { Key } from "./key.js";
import type { Portable } from "./portable.js";
import type { Outcome, Result, Warning } from "./result.js";

// A run holds its plugins and every part of a plugin is given a run, so these contracts share a file.

/** One measured run, of any format. Everything derived from it is computed once, and asked for by key. */
export interface Run {
  readonly path: string;
  readonly format: string;
  readonly definitions: Definitions;
  /** A trace's tree is complete once any of its data has been computed. */
  readonly callTree: CallTree;
  readonly metadata: Readonly<Record<string, string>>;
  /** Undefined for a profile. */
  readonly trace?: Trace;
  readonly ticksPerSecond: number;
  readonly host: Host;
  readonly plugins: readonly Plugin[];
  readonly settings: Settings;
  readonly selection: Selection;
  /** The same run with nothing narrowed. */
  readonly whole: Run;
  /** What has been found missing or repaired so far. */
  readonly warnings: readonly Warning[];
  warn(warning: Warning): void;
  /** With the `strict` setting, throws if what was read so far needed a repair. */
  refuseRepairsIfStrict(): void;
  /** Adds those providers whose keys nothing provides yet. */
  provide(providers: readonly Provider[]): void;
  /** Whether anything provides the key. */
  has(key: Key<unknown>): boolean;
  get<T>(key: Key<T>): Promise<T>;
  /** Starts on keys that will be asked for, so that their collectors share one pass over the events. */
  prefetch(keys: readonly Key<unknown>[]): void;
  /** Runs a collector over every location of the whole run, on as many threads as there are. It is not cached. */
  collect<Options, Tables extends Layouts, Value>(
    collector: Portable<Collector<Options, Tables, Value>>,
    options: Options,
  ): Promise<Collected<Tables, Value>>;
  /** Shows `visitor` every event of some ranks, or of all, on this thread. Its call paths are those of `callTree`. */
  events(visitor: EventVisitor<void | Promise<void>>, ranks?: readonly number[]): Promise<void>;
  /** A view that reports only the selection. It shares everything that was computed on the whole run. */
  narrow(selection: Selection): Run;
  /**
   * This run, once its clocks have been checked. Asking for COMMUNICATION does that too: whatever is asked for with
   * it or after it has corrected times.
   */
  corrected(): Promise<Run>;
  /** The same events on another timeline. The maps start from the times of COMMUNICATION. */
  retimed(timeMaps: TimeMaps): Promise<Run>;
  analyze<Options>(analysis: Analysis<Options>, options?: object): Promise<Result>;
  /** Writes the selected part of the run with one of the plugins' exporters. */
  export(format: string, path: string): Promise<void>;
}

/** Computes the data of one key. It is called at most once for a run. */
export interface Provider<T = unknown> {
  readonly key: Key<T>;
  /** Keys that it will ask for. They are started first, so that all their collectors share one pass over the events. */
  readonly needs?: readonly Key<unknown>[];
  /** Set if the data depends on the selection. Otherwise `compute` is given the whole run. */
  readonly narrowed?: boolean;
  /**
   * Whether `compute` calls `collect` before it waits for any derived data. The next pass over the events then waits
   * for that call, so that all keys that are asked for together share it.
   */
  collects?(run: Run): boolean;
  compute(run: Run, collect: Run["collect"]): Promise<T>;
}

interface RunDataBase {
  readonly definitions: Definitions;
  /** What the file says about the run, such as its command line. */
  readonly metadata?: Readonly<Record<string, string>>;
  readonly warnings?: readonly Warning[];
  /** For a trace that was cut from a run: the narrowing that it opens with. */
  readonly selection?: Selection;
  /** Data that only this format has, such as a profile's message sizes. These take the place of plugins' providers. */
  readonly providers?: readonly Provider[];
}

/** What a reader returns: events, or else a profile with its call tree. */
export type RunData = RunDataBase &
  ({ readonly trace: Trace } | { readonly callTree: CallTree; readonly profile: Profile });

/** A file that may belong to a run. */
export interface Candidate {
  readonly path: string;
  readonly size: number;
  /** Its first 64 KiB. */
  readonly head: Uint8Array;
  /** Its last 64 KiB, for reports that follow a program's own output. */
  tail(): Promise<Uint8Array>;
}

export interface Reader {
  /** The format's name, as `summary` reports it. */
  readonly name: string;
  readonly description: string;
  /**
   * In a folder that holds several kinds, the first of these is opened. An `unreadable` format is recognised only
   * so that `read` can refuse it with advice.
   */
  readonly kind: "trace" | "profile" | "counters" | "unreadable";
  /**
   * For a trace: the formats of the profiles that its tool writes beside it. A profile of another format in its
   * folder is another run. Without this, any profile is taken for the trace's own.
   */
  readonly companions?: readonly string[];
  /** Goes by content. It is asked about every input, so keep it light and import the parser in `read`. */
  recognise(file: Candidate): boolean | Promise<boolean>;
  /**
   * For runs of many files: the path that stands for the whole run, which `read` is then given. `siblings` are the
   * names in the file's folder, if the user gave that and not the file.
   */
  runOf?(file: string, siblings: ReadonlySet<string> | undefined, files: Files): string | Promise<string>;
  read(path: string, host: Host): Promise<RunData>;
}

export interface Exporter {
  /** As in `convert --to NAME`. */
  readonly name: string;
  readonly description: string;
  write(run: Run, path: string, outputs: Outputs): Promise<void>;
}

export interface AnalysisContext {
  readonly files: Files;
  readonly outputs: Outputs;
  /** The inputs that are no runs, for an analysis that takes tables. */
  readonly tables: readonly string[];
  readonly plugins: readonly Plugin[];
  /** Set when it runs as a part of `summary`, so that it may skip tables that are not shown there. */
  readonly isSummary?: boolean;
}

export interface Analysis<Options = unknown> {
  /** Its command. */
  readonly name: string;
  readonly description: string;
  /** Arguments that follow the command, for its help. */
  readonly examples?: readonly string[];
  /** By default exactly one run. `series` says that their order does not count, so a folder may stand for all its runs. */
  readonly inputs?: {
    readonly min: number;
    readonly max: number;
    readonly tables?: boolean;
    readonly series?: boolean;
  };
  /** Set if a profile is not enough. */
  readonly requires?: "trace";
  /** Set if it follows waiting to its causes or replays the run, which a part that was cut from a run may not allow. */
  readonly needsContext?: boolean;
  /** Keys that it will ask for, so that one pass over the events serves them all. */
  readonly needs?: readonly Key<unknown>[];
  /** For keys that it needs and that none of the run's plugins may provide. */
  readonly providers?: readonly Provider[];
  /** A zod object. Each property becomes a flag, and its description the flag's help. */
  readonly options?: ZodType<Options>;
  /**
   * Its part in `summary`: by default its findings and all its tables. `tables` keeps only those named, and `when` says
   * whether a run has anything for it. `needs` are further keys that only this part asks for.
   */
  readonly summary?:
    | false
    | { readonly tables?: readonly string[]; readonly needs?: readonly Key<unknown>[]; when?(run: Run): boolean };
  run(runs: readonly Run[], options: Options, context: AnalysisContext): Promise<Outcome>;
}

export interface Plugin {
  readonly name: string;
  readonly readers?: readonly Reader[];
  readonly exporters?: readonly Exporter[];
  readonly providers?: readonly Provider[];
  readonly analyses?: readonly Analysis[];
}

/** Returns its argument; it is there so that the options' type is inferred from their schema. */
export function defineAnalysis<Options>(analysis: Analysis<Options>): Analysis<Options> {
  return analysis;
}
