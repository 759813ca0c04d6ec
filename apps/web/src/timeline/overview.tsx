import { formatSeconds } from "@rankscope/core";
import { COLOURS } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { LaneInfo } from "../explorer/index.js";
import { type Move, useDrag } from "./gestures.js";
import type { Window } from "./navigate.js";
import { useSize } from "./size.js";

const areaOf = (percentages: readonly number[]): string =>
  `M0 100${percentages.map((value) => `V${100 - value}h1`).join("")}V100z`;

/** The whole run as shares of computation, MPI and waiting, with the window on it. Dragging selects a range. */
export function OverviewStrip({ info, window, move }: { info: LaneInfo; window: Window; move: Move }): VNode {
  const [strip, { width }] = useSize();
  const { busy, mpi, waiting } = info.timeProfile;
  const timeAt = (x: number): number => (x / width) * info.seconds;
  const { box, events } = useDrag(window, {
    onBox: (start, end) =>
      start.x !== end.x && move({ from: timeAt(Math.min(start.x, end.x)), to: timeAt(Math.max(start.x, end.x)) }),
    onClick: ({ x }) =>
      move({ from: timeAt(x) - (window.to - window.from) / 2, to: timeAt(x) + (window.to - window.from) / 2 }),
  });
  const [left, right] = box
    ? box.map(({ x }) => x).sort((a, b) => a - b)
    : [window.from, window.to].map((time) => (time / info.seconds) * width || 0);
  const areas = useMemo(
    () => (
      <svg
        viewBox={`0 0 ${busy.length} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Computation, MPI and waiting over the whole run"
      >
        <path d={areaOf(busy)} fill={COLOURS.computation} />
        <path d={areaOf(mpi)} fill={COLOURS.mpi} />
        <path d={areaOf(waiting)} fill={COLOURS.waiting} />
      </svg>
    ),
    [info],
  );
  return (
    <div class="overview">
      <span class="muted">
        Whole run
        <br />
        {formatSeconds(info.seconds)}
      </span>
      <div ref={strip} class="strip" title="Drag to select a range" {...events}>
        {areas}
        <div
          class="window"
          style={{ left: `${Math.min(left, width - 4)}px`, width: `${Math.max(4, right - left)}px` }}
        />
      </div>
    </div>
  );
}
