import { rangeOf, ranksIn } from "@rankscope/timeline/internal";
import type { LaneInfo, Overview } from "../explorer/index.js";
import type { View } from "../view.js";
import { confined, lowerLane, type Window } from "./navigate.js";

/** What a view shows of one timeline or two. Times are on the upper one's clock. */
export interface Framing {
  readonly window: Window;
  /** What is shown first: both runs from their start, up to the end of the longer. */
  readonly home: Window;
  /** Whether the window has that time. */
  readonly isHome: boolean;
  /** What is added to a time above to get the time below. */
  readonly offset: number;
  /** Those in the window. */
  readonly ranks: readonly number[];
  /** The change of view that moves the window, as far as the runs reach. */
  moved(changes: Partial<Window>): Partial<View>;
}

export function framing(view: View, { runs }: Overview, upper: LaneInfo, lower?: LaneInfo): Framing {
  const { selectedRanks } = runs[view.run];
  const isHome = !(view.to > view.from);
  const startOffset = lower ? lower.home.from - upper.home.from : 0;
  const offset = isHome ? startOffset : view.offset;
  const seconds = Math.max(upper.seconds, (lower?.seconds ?? 0) - offset) || 1;
  const allRanks = Math.max(runs[view.run].ranks, runs[lowerLane(view)?.run ?? view.run]?.ranks ?? 0);
  const home = {
    from: upper.home.from,
    to: Math.max(upper.home.to, (lower?.home.to ?? 0) - startOffset),
    ...(selectedRanks ? rangeOf(selectedRanks) : { rank: 0, ranks: allRanks }),
  };
  const within = (wanted: Window): Window => {
    const window = confined(wanted, seconds, allRanks);
    if (!selectedRanks || ranksIn(window, selectedRanks).length > 0) return window;
    // Between the selected ranks there is nothing to show.
    const rank = selectedRanks.find((each) => each >= window.rank) ?? selectedRanks[selectedRanks.length - 1];
    return { ...window, rank, ranks: 1 };
  };
  const { from, to } = isHome ? home : view;
  const { rank, ranks } = view.ranks > 0 ? view : home;
  const window = within({ from, to, rank, ranks });
  return {
    window,
    home,
    isHome,
    offset,
    ranks: ranksIn(window, selectedRanks),
    moved(changes) {
      const next = within({ ...window, ...changes });
      return changes.from === undefined ? { rank: next.rank, ranks: next.ranks } : { ...next, offset };
    },
  };
}
