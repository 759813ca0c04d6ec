import type { ZodType } from "zod";
import type { CallTree } from "../model/call-tree.js";
import type { Definitions } from "../model/definitions.js";
import type { Profile } from "../model/profile.js";
import type { Trace } from "../model/trace.js";
import type { Run } from "../run/run.js";
import type { Files } from "./files.js";
import type { Host, Outputs } from "./host.js";
import type { Key, Provider } from "./key.js";
import type { Outcome, Warning } from "./result.js";

interface RunDataBase {
  readonly definitions: Definitions;
  /** What the file says about the run, such as its command line. */
  readonly metadata?: Readonly<Record<string, string>>;
  readonly warnings?: readonly Warning[];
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
  runOf?(file: string, siblings?: ReadonlySet<string>): string;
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
  /** Keys that it will ask for, so that one pass over the events serves them all. */
  readonly needs?: readonly Key<unknown>[];
  /** A zod object. Each property becomes a flag, and its description the flag's help. */
  readonly options?: ZodType<Options>;
  /**
   * Its part in `summary`: by default its findings and all its tables. `tables` keeps only those named, `when` says
   * whether a run has anything for it, and `supersedes` names analyses whose findings its own explain.
   */
  readonly summary?:
    | false
    | {
        readonly tables?: readonly string[];
        readonly supersedes?: readonly string[];
        when?(run: Run): boolean;
      };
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
