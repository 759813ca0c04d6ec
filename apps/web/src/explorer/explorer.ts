import { CRITICAL_PATH, InputError, PATTERNS, type PatternName, REPLAY, type Run } from "@rankscope/core";
import type { Figure, Section } from "@rankscope/report/session";
import {
  flameGraph,
  type ProfileView,
  profileTotals,
  type ResultOptions,
  Results,
  remembered,
  SUMMARY,
  viewProfile,
} from "@rankscope/report/session";
import {
  alignment,
  type Chain,
  callPathTotals,
  criticalPathIn,
  drawPicture,
  findChain,
  findLinks,
  type Links,
  type Match,
  type Matrix,
  nextMatch,
  type Picture,
  type Point,
  type Probe,
  probe,
  type RankRange,
  Timeline,
  type TimeProfile,
  type TimeRange,
  Traffic,
  timeProfile,
  waitTotals,
} from "@rankscope/timeline/internal";
import { type LaneId, type Method, REQUESTS, type Request } from "./requests.js";

export interface RunInfo {
  readonly name: string;
  readonly format: string;
  readonly ranks: number;
  readonly locations: number;
  readonly isTrace: boolean;
  readonly canReplay: boolean;
  readonly hasCriticalPath: boolean;
}

export interface Overview {
  readonly runs: readonly RunInfo[];
  readonly analyses: readonly {
    readonly name: string;
    readonly description: string;
    /** It takes all the runs together. */
    readonly isJoint: boolean;
    readonly needsTrace: boolean;
  }[];
}

export interface Progress {
  readonly label: string;
  readonly fraction: number;
}

export interface LaneInfo {
  readonly seconds: number;
  /** Between MPI_Init and MPI_Finalize. */
  readonly working: TimeRange;
  /** What to show first. */
  readonly home: TimeRange & RankRange;
  readonly timeProfile: TimeProfile;
}

export interface Frame {
  readonly picture: Picture;
  /** One for each entry of the picture's legend. */
  readonly colours: readonly string[];
  readonly links: Links | null;
  readonly criticalPath: readonly Point[];
}

export interface WaitEntry {
  readonly pattern: PatternName;
  readonly callPath: readonly string[];
  readonly seconds: number;
  readonly kind: { readonly pattern: number; readonly callPath: number };
}

/** What the views that follow the timeline show. */
export interface Details {
  readonly profile: ProfileView;
  readonly waits: { readonly seconds: number; readonly entries: readonly WaitEntry[] } | null;
  readonly matrix: Matrix;
}

const PROFILE_COLUMNS = 600;
const MAX_WAIT_ENTRIES = 100;
/** More arrows than one in so many pixels hide the picture under them. */
const PIXELS_PER_ARROW = 2.5;

/** Answers a viewer's questions about some runs, on a server or in a browser's worker. */
export class Explorer {
  private readonly results: Results;
  private readonly timelines = new Map<string, Promise<Timeline>>();
  private readonly traffic = new Map<Timeline, Traffic>();

  constructor(
    private readonly runs: readonly Run[],
    /** What is being read just now, if anything. */
    private readonly currentProgress: () => Progress | null,
    options?: ResultOptions,
  ) {
    this.results = new Results(runs, options);
  }

  /** Reads the first run, ahead of being asked about it. Rejects if that cannot be done. */
  async warmUp(): Promise<void> {
    if (this.runs[0]?.trace) await this.timeline({ run: 0 });
  }

  /** Checks a request from outside, and answers it. */
  async answer(method: string, request: unknown): Promise<unknown> {
    const parsed = Object.hasOwn(REQUESTS, method) ? REQUESTS[method as Method].safeParse(request) : undefined;
    if (!parsed?.success) throw new InputError(`This is not a valid "${method}" request.`);
    return this[method as Method](parsed.data as never);
  }

  overview(): Overview {
    const { names, single, joint } = this.results;
    return {
      runs: this.runs.map((run, index) => ({
        name: names[index],
        format: run.format,
        ranks: run.definitions.ranks,
        locations: run.definitions.locations.length,
        isTrace: run.trace !== undefined,
        canReplay: run.trace !== undefined && run.has(REPLAY),
        hasCriticalPath: run.has(CRITICAL_PATH),
      })),
      analyses: [...single, ...joint].map(({ name, description, requires }, index) => ({
        name,
        description,
        isJoint: index >= single.length,
        needsTrace: requires === "trace",
      })),
    };
  }

  progress(): Progress | null {
    return this.currentProgress();
  }

  async section({ analysis, run }: Request<"section">): Promise<Section> {
    const found = this.results[run === undefined ? "joint" : "single"].find(({ name }) => name === analysis);
    if (!found) throw new InputError(`There is no analysis "${analysis}".`);
    // So that the events are read only once. The timeline's failure is told where it would have been.
    if (run !== undefined && this.run(run).trace) await this.timeline({ run }).catch(() => undefined);
    return this.results.section(found, run);
  }

  async lane({ lane }: Request<"lane">): Promise<LaneInfo> {
    const timeline = await this.timeline(lane);
    return {
      seconds: timeline.seconds,
      working: timeline.workingRange(),
      home: await timeline.selected(this.run(lane.run)),
      timeProfile: timeProfile(timeline, PROFILE_COLUMNS),
    };
  }

  /** A rank's threads and streams, each with the depth of its deepest call. */
  async threads({ lane, rank }: Request<"threads">): Promise<{ name: string; depth: number }[]> {
    const timeline = await this.timeline(lane);
    const [first, end] = timeline.locations({ rank, ranks: 1 });
    return timeline.run.definitions.locations
      .slice(first, end)
      .map(({ name }, thread) => ({ name, depth: timeline.deepest(first + thread) }));
  }

  async window(request: Request<"window">): Promise<Frame> {
    const timeline = await this.timeline(request.lane);
    const hasPath = request.criticalPath && timeline.run.has(CRITICAL_PATH);
    const picture = drawPicture(timeline, request);
    return {
      picture,
      colours: picture.legend.map(({ name }) => this.results.palette.region(name)),
      links: request.links ? findLinks(timeline, request, Math.ceil(request.columns / PIXELS_PER_ARROW)) : null,
      criticalPath: hasPath ? await criticalPathIn(timeline, request, request.columns) : [],
    };
  }

  async details(request: Request<"details">): Promise<Details> {
    const timeline = await this.timeline(request.lane);
    const waits = waitTotals(timeline, request);
    return {
      profile: viewProfile(timeline.run, callPathTotals(timeline, request), request.grouped, this.results.palette),
      waits: waits && {
        seconds: waits.reduce((sum, { seconds }) => sum + seconds, 0),
        entries: waits.slice(0, MAX_WAIT_ENTRIES).map(({ seconds, ...kind }) => ({
          pattern: PATTERNS[kind.pattern],
          callPath: timeline.names(kind.callPath),
          seconds,
          kind,
        })),
      },
      matrix: remembered(this.traffic, timeline, () => new Traffic(timeline)).matrix(request),
    };
  }

  /** For a run that has no timeline. */
  async profile({ run, grouped }: Request<"profile">): Promise<{ profile: ProfileView; flame: Figure | null }> {
    const totals = await profileTotals(this.run(run));
    await this.results.coloured(run);
    const profile = viewProfile(this.run(run), totals, grouped, this.results.palette);
    return { profile, flame: flameGraph(profile) };
  }

  async probe(request: Request<"probe">): Promise<Probe> {
    return probe(await this.timeline(request.lane), request);
  }

  async chain(request: Request<"chain">): Promise<Chain | null> {
    return findChain(await this.timeline(request.lane), request);
  }

  async next(request: Request<"next">): Promise<Match | null> {
    return nextMatch(await this.timeline(request.lane), request);
  }

  async align({ lane, other, rank, time }: Request<"align">): Promise<number> {
    return alignment(await this.timeline(lane), await this.timeline(other), rank, time);
  }

  private run(index: number): Run {
    if (index < this.runs.length) return this.runs[index];
    throw new InputError(`There is no run ${index + 1}: ${this.runs.length} are open.`);
  }

  private timeline({ run: index, replay }: LaneId): Promise<Timeline> {
    return remembered(this.timelines, JSON.stringify([index, replay]), async () => {
      const run = this.run(index);
      if (replay) {
        await this.timeline({ run: index });
        return Timeline.of(await (await (await run.whole.get(REPLAY))(replay)).retimed());
      }
      // All of these start in one tick, and so share one pass over the events.
      const summary = this.results.single.find(({ name }) => name === SUMMARY);
      if (summary) void this.results.section(summary, index);
      const [timeline] = await Promise.all([Timeline.of(run.whole), this.results.coloured(index)]);
      return timeline;
    });
  }
}

export type Reply<Name extends Method> = Awaited<ReturnType<Explorer[Name]>>;
