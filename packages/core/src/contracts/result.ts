import type { Chart } from "./chart.js";

/** How a column's values are shown. `number` is a plain quantity, and `ratio` a factor such as a speed-up. */
export type Unit =
  | "seconds"
  | "bytes"
  | "bytesPerSecond"
  | "fraction"
  | "ratio"
  | "count"
  | "number"
  | "rank"
  | "ranks"
  | "callPath"
  | "text";

/** An unknown value is null, or NaN in a typed array. */
export type Cell = number | string | boolean | null | readonly string[] | readonly number[];

export interface ColumnFormat {
  readonly unit: Unit;
  /** The heading for people; by default the name, split into words. */
  readonly label?: string;
  /** Left out of text, where width is scarce. */
  readonly detail?: boolean;
  /** In text, a cell that is too wide goes on in the next line, where others are cut. */
  readonly wraps?: boolean;
}

export interface TableColumn extends ColumnFormat {
  /** The name in JSON and CSV. */
  readonly name: string;
  readonly values: ArrayLike<Cell>;
}

/** Rows are in order of importance, because text shows only the first ones. */
export interface Table {
  readonly name: string;
  readonly title: string;
  readonly columns: readonly TableColumn[];
  /** A sentence under the table. */
  readonly note?: string;
  /** Left out of text unless `--table` asks for it. */
  readonly detail?: boolean;
  /** How many rows text shows by default. */
  readonly topRows?: number;
  /** Shown to people in this table's place, as when MPI functions are grouped. */
  readonly display?: Table;
}

/** A change to the program whose gain a replay can tell. */
export type Remedy =
  /** Every rank spends the mean time in the call path, at each step. */
  | {
      readonly kind: "balance";
      readonly callPath: readonly string[];
      /** If set, the own time of these functions is evened out instead, whoever calls them. */
      readonly functions?: readonly string[];
      /** The ranks that share the work, if not all of a program do. */
      readonly ranks?: readonly number[];
    }
  /** The blocking exchanges under the call path start together and are waited for at its end. */
  | { readonly kind: "non-blocking"; readonly callPath: readonly string[] }
  /** The MPI call at the call path is left out. */
  | { readonly kind: "remove"; readonly callPath: readonly string[] };

export interface Finding {
  /** The kind of finding, as listed in docs/methods.md. */
  readonly id: string;
  /** The kind of problem and what a fix would gain, in a few words. */
  readonly headline?: string;
  /** Symptom and cause, in a sentence or two. */
  readonly title: string;
  readonly advice: string;
  /** The time at stake, summed over ranks, or null if it cannot be told. */
  readonly seconds: number | null;
  /** Set if it lies outside the run's steps. Such findings rank last, because a longer job would dwarf them. */
  readonly part?: "start-up" | "shutdown";
  /** Where the cause lies. */
  readonly callPath?: readonly string[];
  readonly ranks?: readonly number[];
  /** The cause's file and line, as in "amr.c:10". */
  readonly source?: string;
  readonly evidence?: readonly string[];
  /** Its worst instance, in seconds from the run's first event. */
  readonly instance?: { readonly startSeconds: number; readonly endSeconds: number };
  readonly remedy?: Remedy;
  /** By how much the remedy shortens the run, when replayed. */
  readonly gainSeconds?: number;
}

export interface Warning {
  readonly code: string;
  /** What is wrong, how much of the run it touches, and which figures. */
  readonly message: string;
  /** The input was damaged or inconsistent, which `--strict` refuses. */
  readonly repair?: boolean;
  /** Something may have gone unseen, so a lack of findings is no clean bill of health. */
  readonly blind?: boolean;
}

/** What an analysis returns. */
export interface Outcome {
  /** The answer in a sentence or two, shown first. */
  readonly verdict?: string;
  readonly tables: readonly Table[];
  /** Leave it out if the analysis does not look for problems; an empty list reads "nothing significant". */
  readonly findings?: readonly Finding[];
  /** Set if the findings are in their order already. Otherwise they are ranked by their `seconds`. */
  readonly isRanked?: boolean;
  readonly warnings?: readonly Warning[];
  readonly charts?: readonly Chart[];
  /** A `--fail-…` threshold was crossed; this says which. */
  readonly failure?: string;
}

export interface Result extends Outcome {
  readonly analysis: string;
  readonly warnings: readonly Warning[];
  readonly charts: readonly Chart[];
}
