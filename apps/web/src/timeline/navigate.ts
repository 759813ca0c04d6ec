// Where the window goes. Nothing here touches the page.
import type { Finding } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import {
  type Chain,
  type Inspection,
  type Point,
  type RankRange,
  READABLE_RANKS,
  ranksAround,
  ranksOfInstance,
  type TimeRange,
} from "@rankscope/timeline/internal";
import type { Ask } from "../connection.js";
import type { LaneId, RunInfo } from "../explorer/index.js";
import type { View } from "../view.js";

export type Window = TimeRange & RankRange;

/** The room on each side of something that is zoomed to, as a share of its length. */
const MARGIN = 0.15;
/** As many ranks as leave room for the threads of one of them. */
const OPENABLE_RANKS = 8;
/** The ids of findings that concern a rank's other threads, wherever their region runs. */
const ABOUT_THREADS = /thread|omp|device/;
/** With this share of what all balancing gains, a finding stands for all of it. */
const MAIN_IMBALANCE = 0.8;
const SHORTEST_SECONDS = 1e-8;
export const PREDICTION_OPTIONS = ["latency", "bandwidth", "balance", "nonBlocking"] as const;

/** Moves a window inside a run of some seconds and ranks, keeping its size if it can. */
export function confined({ from, to, rank, ranks }: Window, seconds: number, allRanks: number): Window {
  // Times far into a long run have fewer decimals left.
  const length = Math.max(Math.min(to - from, seconds), SHORTEST_SECONDS, seconds * 1e-11);
  const start = Math.max(0, Math.min((from + to - length) / 2, seconds - length));
  const count = Math.min(allRanks, Math.max(1, Math.round(ranks)));
  const isKept = from >= 0 && to <= seconds && length === to - from;
  return {
    ...(isKept ? { from, to } : { from: start, to: start + length }),
    rank: Math.max(0, Math.min(Math.round(rank), allRanks - count)),
    ranks: count,
  };
}

/** `anchor`, a share of the width, stays where it is. */
export function zoomedTime({ from, to }: TimeRange, factor: number, anchor = 0.5): TimeRange {
  const fixed = from + (to - from) * anchor;
  return { from: fixed - (fixed - from) * factor, to: fixed + (to - fixed) * factor };
}

export function zoomedRanks({ rank, ranks }: RankRange, factor: number, anchor = 0.5): RankRange {
  const count = Math.max(1, factor > 1 ? Math.ceil(ranks * factor) : Math.floor(ranks * factor));
  return { rank: rank + (ranks - count) * anchor, ranks: count };
}

export function panned({ from, to }: TimeRange, share: number): TimeRange {
  return { from: from + (to - from) * share, to: to + (to - from) * share };
}

export function around(from: number, to: number, share = MARGIN): TimeRange {
  const margin = Math.max((to - from) * share, SHORTEST_SECONDS);
  return { from: Math.max(0, from - margin), to: to + margin };
}

/** Opens the ranks in which some points lie on another thread than the main one. */
function opening(points: readonly Point[], { open }: View): Partial<View> {
  const inside = points.filter(([, thread]) => thread > 0).map(([rank]) => `${rank}`);
  if (inside.length === 0) return {};
  return { open: [...new Set([...open.split(","), ...inside])].filter(Boolean).join() };
}

/** Zooms to a call, and to ranks that are few enough to tell its row. */
export function showCall({ row, call }: Inspection, view: View, window: Window, run: RunInfo): Partial<View> {
  const most = row.thread > 0 ? OPENABLE_RANKS : READABLE_RANKS;
  const ranks = window.ranks > most && !run.selectedRanks && { rank: Math.max(0, row.rank - most / 2), ranks: most };
  return {
    ...around(call.from, call.to),
    ...ranks,
    ...opening([[row.rank, row.thread, 0]], view),
    wait: "",
    lower: false,
  };
}

/** Zooms to a finding's instance, and opens the rank whose thread or stream runs its region there. */
export async function showInstance(ask: Ask, view: View, finding: Finding, run: RunInfo): Promise<Partial<View>> {
  const { instance: { startSeconds: from = 0, endSeconds: to = 0 } = {}, ranks = [], callPath } = finding;
  const lane = { run: view.run };
  const longest =
    run.ranks > READABLE_RANKS
      ? await ask("chain", { lane, from, to, rank: 0, ranks: run.ranks }).catch(() => null)
      : null;
  const shown = { ...around(from, to), ...ranksOfInstance(ranks, longest, run.ranks), wait: "" };
  if (run.locations === run.ranks) return shown;
  const rank = ranks[0] ?? shown.rank;
  const search = callPath?.at(-1)?.slice(0, 1000);
  const match = search && (await ask("next", { lane, rank, ranks: 1, search, start: shown.from }).catch(() => null));
  const isInside = ABOUT_THREADS.test(finding.id) || (match && match.row.thread > 0);
  if (!isInside) return shown;
  const few = shown.ranks > OPENABLE_RANKS && !run.selectedRanks && { rank, ranks: OPENABLE_RANKS };
  return { ...shown, ...few, ...opening([[rank, 1, 0]], view) };
}

const gainOfBalancing = (findings: readonly Finding[]): number =>
  sum(findings.map(({ remedy, gainSeconds = 0 }) => (remedy?.kind === "balance" ? gainSeconds : 0)));

/**
 * Whether a replay shows what a finding's fix gains. Samples only guess which function a short gap lies in, so a sampled
 * run's replay evens out whole gaps, which would mend its other imbalances too.
 */
export function canReplayFix(finding: Finding, all: readonly Finding[], { canReplay, isSampled }: RunInfo): boolean {
  const { remedy, gainSeconds = 0 } = finding;
  if (!canReplay || !remedy || !(gainSeconds > 0)) return false;
  return !(isSampled && remedy.kind === "balance") || gainSeconds >= MAIN_IMBALANCE * gainOfBalancing(all);
}

/** Selects a chain's first wait, and moves the window if the chain is not plain to see in it. */
export function showChain({ waits }: Chain, view: View, window: Window, offset: number, run: RunInfo): Partial<View> {
  const [[rank, thread, start], seconds] = [waits[0].start, waits[0].seconds];
  const from = Math.min(...waits.map((wait) => wait.start[2])) - offset;
  const to = start + seconds - offset;
  const ranks = waits.flatMap((wait) => [wait.start[0], (wait.cause ?? wait).start[0]]);
  const fitsTime = from >= window.from && to <= window.to && to - from > (window.to - window.from) / 12;
  const holdsRanks = ranks.every((each) => each >= window.rank && each < window.rank + window.ranks);
  return {
    ...window,
    ...(fitsTime ? {} : around(from, to)),
    ...(holdsRanks && window.ranks <= READABLE_RANKS ? {} : ranksAround(ranks.toReversed(), run.ranks)),
    ...opening(
      waits.flatMap((wait) => [wait.start, (wait.cause ?? wait).start]),
      view,
    ),
    wait: [rank, thread, start, start + seconds].join(),
  };
}

/** The lower timeline, if the view has one. */
export function lowerLane(view: View): LaneId | null {
  if (view.compare === "ideal") return { run: view.run, replay: "ideal" };
  if (view.compare === "fix") return { run: view.run, replay: { finding: view.fix } };
  if (view.compare !== "predicted") return /^\d+$/.test(view.compare) ? { run: Number(view.compare) } : null;
  const given = PREDICTION_OPTIONS.filter((name) => view[name]).map((name) => [name, view[name]]);
  return given.length > 0 ? { run: view.run, replay: Object.fromEntries(given) } : null;
}

/** The offset at which both timelines are at the same point of the program at `time`. A lane tells its own failure. */
export async function alignedAt(ask: Ask, view: View, time: number): Promise<number> {
  const other = lowerLane(view);
  const rank = Math.max(0, Math.round(view.rank));
  return other ? ask("align", { lane: { run: view.run }, other, rank, time }).catch(() => 0) : 0;
}

/** Where two timelines should agree: at the start of the run if that is in sight, or else of what was zoomed to. */
export function anchorOf({ from, to }: TimeRange, home: TimeRange): number {
  return from <= home.from ? home.from : from + ((to - from) * MARGIN) / (1 + 2 * MARGIN);
}
