import { formatSeconds } from "@rankscope/core";
import { timeTicks } from "@rankscope/report/display";
import type { Chain, TimeRange } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Connection, useReply } from "../connection.js";
import type { LaneId, LaneInfo, Request } from "../explorer/index.js";
import { Failure } from "../status.js";
import { themeColour } from "../theme.js";
import type { ViewProps } from "../view.js";
import { drawScene } from "./draw.js";
import { type Move, onWheel, type Spot, useDrag } from "./gestures.js";
import { Gutter } from "./gutter.js";
import { bandAt, layOut, rowsOf, type Thread } from "./layout.js";
import { Legend } from "./legend.js";
import { panned, type Window } from "./navigate.js";
import { paint } from "./paint.js";
import { useSize } from "./size.js";
import { ranksLabel, Tooltip } from "./tooltip.js";

export interface LaneProps extends ViewProps {
  readonly lane: LaneId;
  readonly info: LaneInfo;
  readonly title: string;
  readonly ranks: number;
  /** On the upper timeline's clock. This one's is `offset` ahead. */
  readonly window: Window;
  readonly offset: number;
  readonly chain: Chain | null;
  readonly isDark: boolean;
  readonly move: Move;
  readonly onWait: (request: Request<"chain">) => void;
}

/** As in timeline.css. */
const GUTTER = 88;
/** Rows thinner than this cannot tell where an arrow ends. */
const ARROW_ROW_PIXELS = 4;

/** The threads of the opened ranks, as they arrive. */
function useThreads(lane: LaneId, open: ReadonlySet<string>): ReadonlyMap<number, readonly Thread[]> {
  const ask = useContext(Connection);
  const [threads, setThreads] = useState<ReadonlyMap<number, readonly Thread[]>>(new Map());
  useEffect(() => {
    for (const rank of [...open].filter((key) => /^\d+$/.test(key)).map(Number)) {
      if (threads.has(rank)) continue;
      // If the server is gone, the picture says so.
      ask("threads", { lane, rank }).then(
        (found) => found.length > 0 && setThreads((known) => new Map(known).set(rank, found)),
        () => undefined,
      );
    }
  }, [open]);
  return threads;
}

export function Axis({ from, to, width }: TimeRange & { width: number }): VNode {
  return (
    <div class="axis" style={{ width: `${width}px` }}>
      {timeTicks(from, to, width).map(({ seconds, label }) => {
        const x = ((seconds - from) / (to - from)) * width;
        return (
          <span key={label} style={{ left: `${x}px` }}>
            {x < width - label.length * 7 && label}
          </span>
        );
      })}
    </div>
  );
}

/** One run's timeline. */
export function Lane(props: LaneProps): VNode {
  const { lane, info, title, window, offset, view, change, chain, isDark, move } = props;
  const [body, size] = useSize();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hover, setHover] = useState<Spot | null>(null);
  const open = useMemo(() => new Set(view.open.split(",").filter(Boolean)), [view.open]);
  const threads = useThreads(lane, open);

  const width = Math.min(8192, size.width - GUTTER);
  const shown = { from: window.from + offset, to: window.to + offset };
  const rank = Math.min(window.rank, props.ranks - 1);
  const ranks = { rank, ranks: Math.min(window.ranks, props.ranks - rank) };
  const answer = useReply(
    "window",
    width > 0 && size.height > 0
      ? {
          lane,
          ...shown,
          ...ranks,
          columns: width,
          rows: rowsOf(ranks, size.height, open, threads),
          grouped: view.grouped,
          search: view.search || undefined,
          links: view.links && size.height / ranks.ranks >= ARROW_ROW_PIXELS,
          criticalPath: view.path,
        }
      : null,
  );
  const { last } = answer;
  const drawn = useMemo(() => {
    if (!last) return null;
    const { rows, columns, search } = last.request;
    const layout = layOut(rows, Math.max(size.height, rows.length));
    return {
      layout,
      frame: last.value,
      painted: last.request,
      painting: paint(last.value, columns, layout, themeColour("page"), Boolean(search)),
    };
  }, [last, size.height, isDark]);
  const height = drawn?.layout.height ?? 0;

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || !drawn || width <= 0) return;
    context.canvas.width = Math.round(width * devicePixelRatio);
    context.canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    drawScene(context, { ...drawn, shown, width, chain });
  }, [drawn, shown.from, shown.to, width, chain]);

  const timeAt = (x: number): number => shown.from + (x / width) * (shown.to - shown.from);
  const pixelAt = ({ x, y }: Spot): Request<"probe"> | null => {
    const band = drawn && bandAt(drawn.layout, y);
    const range = { from: timeAt(Math.floor(x)), to: timeAt(Math.floor(x) + 1) };
    return band ? { lane, ...range, rank: band.rank, ranks: band.ranks, thread: band.thread, depth: band.depth } : null;
  };
  const probed = useReply("probe", hover && !answer.isBusy ? pixelAt(hover) : null).last;
  const { box, events } = useDrag(window, {
    onHover: setHover,
    onDrag: (start, now, origin) =>
      move({
        ...panned(origin, (start.x - now.x) / width),
        rank: origin.rank + Math.trunc(((start.y - now.y) / height) * origin.ranks),
      }),
    onBox(start, end) {
      const [top, bottom] = [Math.min(start.y, end.y), Math.max(start.y, end.y)];
      const bands = drawn?.layout.bands.filter((band) => band.top + band.height >= top && band.top <= bottom) ?? [];
      const [first, final] = [bands[0], bands[bands.length - 1]];
      const [from, to] = [start.x, end.x].sort((a, b) => a - b).map((x) => timeAt(x) - offset);
      move({
        ...(to > from && { from, to }),
        ...(bands.length > 1 && { rank: first.rank, ranks: final.rank + final.ranks - first.rank }),
      });
    },
    onClick(spot) {
      const pixel = pixelAt(spot);
      if (pixel) props.onWait({ ...pixel, thread: pixel.ranks === 1 ? pixel.thread : undefined });
    },
  });
  const toggle = (key: string): void =>
    change({ open: (open.has(key) ? [...open].filter((other) => other !== key) : [...open, key]).join() });
  const corner = canvas.current?.getBoundingClientRect();

  return (
    <section class="lane" aria-label={title} aria-busy={answer.isBusy || (!drawn && !answer.error)}>
      <div class="lane-head">
        <strong>{title}</strong>
        <span class="muted" title="From leaving MPI_Init to entering MPI_Finalize">
          {formatSeconds(info.working.to - info.working.from)}
        </span>
        {drawn && (
          <Legend
            frame={drawn.frame}
            ranksPerRow={drawn.layout.bands[0].ranks}
            isSearching={Boolean(drawn.painted.search)}
          />
        )}
      </div>
      <Axis {...shown} width={Math.max(0, width)} />
      <div class="lane-body" ref={body}>
        {answer.error && <Failure message={answer.error} />}
        {drawn && <Gutter layout={drawn.layout} open={open} threads={threads} onToggle={toggle} move={move} />}
        {drawn && (
          <div class="plot" {...events} onWheel={(event) => onWheel(event, window, move)}>
            <canvas
              ref={canvas}
              role="img"
              aria-label={`Timeline of ranks ${ranksLabel(ranks)}`}
              style={{ width: `${width}px`, height: `${height}px` }}
            />
            {box && (
              <div
                class="box"
                style={{
                  left: `${Math.min(box[0].x, box[1].x)}px`,
                  top: `${Math.min(box[0].y, box[1].y)}px`,
                  width: `${Math.abs(box[0].x - box[1].x)}px`,
                  height: `${Math.abs(box[0].y - box[1].y)}px`,
                }}
              />
            )}
          </div>
        )}
      </div>
      {hover && probed && corner && (
        <Tooltip probe={probed.value} row={probed.request} x={corner.left + hover.x} y={corner.top + hover.y} />
      )}
    </section>
  );
}
