import { CRITICAL_PATH, InputError, PATTERNS, type PatternName, REPLAY, type Run, STEPS } from "@rankscope/core";
import { isSampled } from "@rankscope/core/internal";
import { timeBreakdown } from "@rankscope/metrics/internal";
import {
  type Figure,
  flameGraph,
  type Listing,
  type ProfileView,
  profileTotals,
  type ResultOptions,
  Results,
  readSource,
  remembered,
  type Section,
  SUMMARY,
  viewProfile,
} from "@rankscope/report/session";
import {
  alignment,
  type Chain,
  criticalPathIn,
  drawing,
  drawPicture,
  findChain,
  findLinks,
  type Inspection,
  inSlices,
  inspect,
  type Match,
  nextMatch,
  type Probe,
  probe,
  stepRange,
  stepsIn,
  summingCallPaths,
  summingWaits,
  type Thread,
  TimeBase,
  type Timeline,
  type TimeRange,
  Traffic,
  timeProfile,
} from "@rankscope/timeline/internal";
import { Lanes } from "./lanes.js";
import type { Details, Frame, LaneInfo, Overview, Progress, RunInfo } from "./replies.js";
import { type LaneId, type Method, REQUESTS, type Request } from "./requests.js";

const PROFILE_COLUMNS = 600;
const MAX_WAIT_ENTRIES = 100;
/** More arrows than one in so many pixels hide the picture under them. */
const PIXELS_PER_ARROW = 2.5;
const PIXELS_PER_STEP = 8;
const OPEN_ROWS = 16;
const SOURCE_REACH = 1500;
/** These are shares of all threads' time, and the others of the main threads'. */
const THREAD_PATTERNS: readonly PatternName[] = ["wait-at-omp-barrier", "idle-threads"];

/** A host's row says little about a run on GPUs, so as many ranks as there is room for start with their streams. */
function firstRanksWithStreams({ definitions, selection }: Run): number[] {
  const shown = definitions.locations.filter(
    ({ rank, kind }) => kind !== "metric" && (selection.ranks?.includes(rank) ?? true),
  );
  const ranks = [...new Set(shown.filter(({ kind }) => kind === "device").map(({ rank }) => rank))];
  const firstCut = shown[OPEN_ROWS]?.rank ?? definitions.ranks;
  return ranks.filter((rank, at) => at === 0 || rank < firstCut);
}

function describeRun(run: Run, name: string): RunInfo {
  const { from, to, steps, within, ranks } = run.selection;
  const narrowing = [
    steps && (steps[0] === steps[1] ? `step ${steps[0]}` : `steps ${steps.join("–")}`),
    (from ?? to) !== undefined && "the time of --from and --to",
    within !== undefined && `the time in ${within}`,
  ];
  return {
    name,
    format: run.format,
    ranks: run.definitions.ranks,
    locations: run.definitions.locations.length,
    selectedRanks: ranks ? [...new Set(ranks)].sort((a, b) => a - b) : null,
    narrowing: narrowing.filter(Boolean).join(", "),
    openRanks: firstRanksWithStreams(run),
    isTrace: run.trace !== undefined,
    isSampled: isSampled(run),
    canReplay: run.trace !== undefined && run.has(REPLAY),
    hasCriticalPath: run.has(CRITICAL_PATH),
  };
}

/** Answers a viewer's questions about some runs, on a server or in a browser's worker. */
export class Explorer {
  private readonly results: Results;
  private readonly lanes = new Lanes(
    (index) => this.run(index),
    async (index) => (await this.section({ analysis: SUMMARY, runs: [index] })).findings,
  );
  private readonly summaries = new Map<number, Promise<Section>>();
  private readonly traffic = new WeakMap<Timeline, Traffic>();

  constructor(
    private readonly runs: readonly Run[],
    private readonly options: ResultOptions = {},
  ) {
    this.results = new Results(runs, options);
  }

  /** Reads the first run, ahead of being asked about it. Rejects if that cannot be done. */
  async warmUp(): Promise<void> {
    if (this.runs[0]?.trace) await this.timeline({ run: 0 });
  }

  /** Checks a request from outside, and answers it. */
  async answer(method: string, request: unknown): Promise<unknown> {
    const parsed = Object.hasOwn(REQUESTS, method) ? REQUESTS[method as Own].safeParse(request) : undefined;
    if (!parsed?.success) throw new InputError(`This is not a valid "${method}" request.`);
    return this[method as Own](parsed.data as never);
  }

  overview(): Overview {
    const { names, single, joint } = this.results;
    const isPair = (name: string): boolean => name === "compare" && !this.results.hasOwnOptions(name);
    return {
      runs: this.runs.map((run, index) => describeRun(run, names[index])),
      analyses: [...single, ...joint].map(({ name, description, requires }, index) => ({
        name,
        description,
        takes: index < single.length ? "one" : isPair(name) ? "pair" : "all",
        needsTrace: requires === "trace",
      })),
    };
  }

  async section({ analysis, runs }: Request<"section">): Promise<Section> {
    const found = [...this.results.single, ...this.results.joint].find(({ name }) => name === analysis);
    if (!found) throw new InputError(`There is no analysis "${analysis}".`);
    for (const run of runs) this.run(run);
    const section = (): Promise<Section> => this.results.section(found, runs);
    return analysis === SUMMARY && runs.length === 1 ? remembered(this.summaries, runs[0], section) : section();
  }

  async lane({ lane }: Request<"lane">): Promise<LaneInfo> {
    const timeline = await this.timeline(lane);
    return {
      seconds: timeline.seconds,
      home: timeline.selected(),
      timeProfile: timeProfile(timeline, PROFILE_COLUMNS),
      steps: ((await timeline.stepsOf(0))?.length ?? 1) - 1,
    };
  }

  async threads({ lane, rank }: Request<"threads">): Promise<Thread[]> {
    return (await this.timeline(lane)).threads(rank);
  }

  async window(request: Request<"window">): Promise<Frame> {
    const timeline = await this.timeline(request.lane);
    const hasPath = request.criticalPath && timeline.run.has(CRITICAL_PATH);
    const picture = request.isDraft ? drawPicture(timeline, request) : await inSlices(drawing(timeline, request));
    return {
      picture,
      colours: picture.legend.map(({ name }) => this.results.palette.region(name)),
      links: request.links ? findLinks(timeline, request, Math.ceil(request.columns / PIXELS_PER_ARROW)) : null,
      criticalPath: hasPath ? await criticalPathIn(timeline, request, request.columns) : [],
      steps: await stepsIn(timeline, request, request.columns / PIXELS_PER_STEP),
    };
  }

  async details(request: Request<"details">): Promise<Details> {
    const { counted } = await timeBreakdown(this.run(request.lane.run));
    const timeline = await this.timeline(request.lane);
    const totals = await inSlices(summingCallPaths(timeline, request, counted));
    const waits = await inSlices(summingWaits(timeline, request));
    return {
      profile: viewProfile(timeline.run, totals, request.grouped, this.results.palette),
      waits: waits && {
        count: waits.entries.length,
        entries: waits.entries.slice(0, MAX_WAIT_ENTRIES).map(({ seconds, ...kind }) => ({
          pattern: PATTERNS[kind.pattern],
          callPath: timeline.names(kind.callPath),
          seconds,
          fraction: seconds / waits[THREAD_PATTERNS.includes(PATTERNS[kind.pattern]) ? "threadSeconds" : "rankSeconds"],
          kind,
        })),
      },
      matrix: await inSlices(remembered(this.traffic, timeline, () => new Traffic(timeline)).matrix(request)),
    };
  }

  /** For a run that has no timeline. */
  async profile({ run: index, grouped }: Request<"profile">): Promise<{ profile: ProfileView; flame: Figure | null }> {
    const run = this.run(index);
    const [{ counted }] = await Promise.all([timeBreakdown(run), this.results.coloured(index)]);
    const profile = viewProfile(run, await profileTotals(run, counted), grouped, this.results.palette);
    return { profile, flame: flameGraph(profile) };
  }

  source({ run, ...place }: Request<"source">): Promise<Listing> {
    return readSource(this.run(run), place, SOURCE_REACH, this.options.sourceFolder);
  }

  async probe(request: Request<"probe">): Promise<Probe> {
    return probe(await this.timeline(request.lane), request);
  }

  async call(request: Request<"call">): Promise<Inspection | null> {
    return inspect(await this.timeline(request.lane), request);
  }

  async chain(request: Request<"chain">): Promise<Chain | null> {
    return findChain(await this.timeline(request.lane), request);
  }

  async next(request: Request<"next">): Promise<Match | null> {
    return nextMatch(await this.timeline(request.lane), request);
  }

  async step({ lane, rank, step }: Request<"step">): Promise<TimeRange | null> {
    return stepRange(await this.timeline(lane), rank, step);
  }

  async align({ lane, other, rank, time }: Request<"align">): Promise<number> {
    const baseOf = (id: LaneId): Promise<TimeBase> => (id.replay ? this.timeline(id) : TimeBase.of(this.run(id.run)));
    return alignment(await baseOf(lane), await baseOf(other), rank, time);
  }

  private run(index: number): Run {
    if (index < this.runs.length) return this.runs[index];
    throw new InputError(`There is no run ${index + 1}: ${this.runs.length} are open.`);
  }

  private async timeline(lane: LaneId): Promise<Timeline> {
    // All of these start in one tick, and so share one pass over the events.
    if (!lane.replay) this.run(lane.run).prefetch([STEPS]);
    const [timeline] = await Promise.all([this.lanes.timeline(lane), this.results.coloured(lane.run)]);
    return timeline;
  }
}

type Own = keyof typeof REQUESTS;

export type Reply<Name extends Method> = Name extends Own ? Awaited<ReturnType<Explorer[Name]>> : Progress | null;
