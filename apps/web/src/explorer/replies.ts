import type { PatternName } from "@rankscope/core";
import type { ProfileView } from "@rankscope/report/session";
import type {
  Links,
  Matrix,
  Picture,
  Point,
  RankRange,
  StepsInSight,
  TimeProfile,
  TimeRange,
} from "@rankscope/timeline/internal";

export interface RunInfo {
  readonly name: string;
  readonly format: string;
  readonly ranks: number;
  readonly locations: number;
  /** In rising order. Null unless the run is narrowed to some ranks. */
  readonly selectedRanks: readonly number[] | null;
  /** What else it is narrowed to, in words. */
  readonly narrowing: string;
  /** The ranks whose threads and streams are shown from the start. */
  readonly openRanks: readonly number[];
  readonly isTrace: boolean;
  readonly isSampled: boolean;
  readonly canReplay: boolean;
  readonly hasCriticalPath: boolean;
}

export interface Overview {
  readonly runs: readonly RunInfo[];
  readonly analyses: readonly {
    readonly name: string;
    readonly description: string;
    /** Whether it takes one run, one before and one after a change, or all together. */
    readonly takes: "one" | "pair" | "all";
    readonly needsTrace: boolean;
  }[];
}

export interface Progress {
  readonly label: string;
  readonly fraction: number;
}

export interface LaneInfo {
  readonly seconds: number;
  /** What to show first: the selected part, or from MPI_Init to MPI_Finalize. */
  readonly home: TimeRange & RankRange;
  readonly timeProfile: TimeProfile;
  /** The steps of its main loop, or 0. */
  readonly steps: number;
}

export interface Frame {
  readonly picture: Picture;
  /** One for each entry of the picture's legend. */
  readonly colours: readonly string[];
  readonly links: Links | null;
  readonly criticalPath: readonly Point[];
  readonly steps: StepsInSight | null;
}

export interface WaitEntry {
  readonly pattern: PatternName;
  readonly callPath: readonly string[];
  readonly seconds: number;
  readonly fraction: number;
  readonly kind: { readonly pattern: number; readonly callPath: number };
}

/** What the views that follow the timeline show. */
export interface Details {
  readonly profile: ProfileView;
  readonly waits: { readonly count: number; readonly entries: readonly WaitEntry[] } | null;
  readonly matrix: Matrix;
}
