import { formatCount, formatSeconds } from "@rankscope/core";
import { type Chain, type Inspection, ranksIn, type StepsInSight, type Thread } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Connection, useReply } from "../connection.js";
import type { LaneId, LaneInfo, Request, RunInfo } from "../explorer/index.js";
import { Failure } from "../status.js";
import { themeColour } from "../theme.js";
import type { ViewProps } from "../view.js";
import { Axis } from "./axis.js";
import { drawScene, messageAt } from "./draw.js";
import { type Move, onWheel, type Spot, useDrag } from "./gestures.js";
import { Gutter } from "./gutter.js";
import { bandAt, layOut, mergedRanks, rowsOf } from "./layout.js";
import { Legend } from "./legend.js";
import { panned, type Window } from "./navigate.js";
import { paint } from "./paint.js";
import { useSize } from "./size.js";
import { stepsLabel } from "./steps.js";
import { MessageFacts, PixelFacts, ranksLabel, Tooltip } from "./tooltip.js";

export interface LaneProps extends ViewProps {
  readonly lane: LaneId;
  readonly info: LaneInfo;
  readonly title: string;
  /** How it compares with the timeline above. */
  readonly difference?: string;
  readonly run: RunInfo;
  /** On the upper timeline's clock. This one's is `offset` ahead. */
  readonly window: Window;
  readonly offset: number;
  /** What comes after this time is faded. */
  readonly end?: number;
  /** The width of the rows' labels. */
  readonly gutter: number;
  readonly chain: Chain | null;
  readonly inspection: Inspection | null;
  readonly isDark: boolean;
  readonly move: Move;
  readonly onPick: (pixel: Request<"probe">) => void;
  readonly onSteps?: (steps: StepsInSight | null) => void;
}

/** Rows thinner than this cannot tell where an arrow ends. */
const ARROW_ROW_PIXELS = 4;
/** A draft is replaced once the window has been still for so long. */
const REFINE_DELAY_MS = 300;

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

/** One run's timeline. */
export function Lane(props: LaneProps): VNode {
  const { lane, info, title, run, window, offset, end, view, change, chain, inspection, isDark, move } = props;
  const [body, size] = useSize();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hover, setHover] = useState<Spot | null>(null);
  const open = useMemo(() => new Set(view.open.split(",").filter(Boolean)), [view.open]);
  const threads = useThreads(lane, open);

  const width = Math.min(8192, size.width - props.gutter);
  const shown = { from: window.from + offset, to: window.to + offset };
  const rank = Math.min(window.rank, run.ranks - 1);
  const ranks = { rank, ranks: Math.min(window.ranks, run.ranks - rank) };
  const members = ranksIn(ranks, run.selectedRanks);
  const request =
    width > 0 && size.height > 0 && members.length > 0
      ? {
          lane,
          ...shown,
          ...ranks,
          columns: width,
          rows: rowsOf(members, size.height, open, threads),
          grouped: view.grouped,
          search: view.search.trim() || undefined,
          links: view.links && size.height / members.length >= ARROW_ROW_PIXELS,
          criticalPath: view.path,
        }
      : null;
  const answer = useReply("window", request && { ...request, isDraft: true });
  const full = useReply(
    "window",
    request && answer.value?.picture.isRough ? { ...request, isDraft: false } : null,
    REFINE_DELAY_MS,
  );
  const { last } = full.value ? full : answer;
  const drawn = useMemo(() => {
    if (!last) return null;
    const { columns, search } = last.request;
    const { picture } = last.value;
    // A stack seldom is as deep in the window as it is somewhere in the run.
    const isShown = (_: unknown, row: number): boolean =>
      last.request.rows[row].depth === 0 || picture.rows[row].regions.length > 2 || picture.rows[row].regions[0] > 0;
    const rows = last.request.rows.filter(isShown);
    const frame = { ...last.value, picture: { ...picture, rows: picture.rows.filter(isShown) } };
    const layout = layOut(rows, Math.max(size.height, rows.length));
    return {
      layout,
      frame,
      painted: last.request,
      painting: paint(frame, columns, layout, themeColour("page"), Boolean(search)),
    };
  }, [last, size.height, isDark]);
  const height = drawn?.layout.height ?? 0;

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || !drawn || width <= 0) return;
    const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    // Setting a size makes a new buffer, even if it is the same.
    if (context.canvas.width !== pixels.width || context.canvas.height !== pixels.height)
      Object.assign(context.canvas, pixels);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    drawScene(context, {
      ...drawn,
      shown,
      width,
      chain,
      inspection,
      end: end === undefined ? end : { time: end, paper: themeColour("card") },
    });
  }, [drawn, shown.from, shown.to, width, chain, inspection, end]);
  const steps = last?.value.steps ?? null;
  useLayoutEffect(() => void (answer.value && props.onSteps?.(steps)), [answer.value]);

  const timeAt = (x: number): number => shown.from + (x / width) * (shown.to - shown.from);
  const pixelAt = ({ x, y }: Spot): Request<"probe"> | null => {
    const band = drawn && bandAt(drawn.layout, y);
    const range = { from: timeAt(Math.floor(x)), to: timeAt(Math.floor(x) + 1) };
    return band ? { lane, ...range, rank: band.rank, ranks: band.ranks, thread: band.thread, depth: band.depth } : null;
  };
  const message =
    hover && drawn && messageAt(drawn.frame.links?.messages ?? [], { ...drawn, shown, width }, hover.x, hover.y);
  const probed = useReply("probe", hover && !message && !answer.isBusy ? pixelAt(hover) : null).last;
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
      if (pixel) props.onPick(pixel);
    },
  });
  const toggle = (key: string): void =>
    change({ open: (open.has(key) ? [...open].filter((other) => other !== key) : [...open, key]).join() });
  const corner = hover && canvas.current?.getBoundingClientRect();

  return (
    <section
      class="lane"
      aria-label={title}
      aria-busy={answer.isBusy || (!drawn && !answer.error && members.length > 0)}
    >
      <div class="lane-head">
        <strong>{title}</strong>
        <span class="muted" title={run.narrowing || "From leaving MPI_Init to entering MPI_Finalize"}>
          {formatSeconds(info.home.to - info.home.from)}
        </span>
        {props.difference && <span class="difference">{props.difference}</span>}
        {steps && steps.last - steps.first + 1 < info.steps && (
          <span>
            {stepsLabel(steps)} of {formatCount(info.steps)}
            {steps.first === steps.last && `: ${formatSeconds(steps.seconds)}`}
          </span>
        )}
        {drawn && (
          <Legend
            frame={drawn.frame}
            hasNotes={!props.difference}
            ranksPerRow={mergedRanks(members.length, size.height)}
            isSearching={Boolean(drawn.painted.search)}
          />
        )}
      </div>
      <Axis {...shown} width={Math.max(0, width)} steps={info.steps > 0 ? steps : undefined} />
      <div class="lane-body" ref={body}>
        {answer.error && <Failure message={answer.error} onRetry={answer.retry} />}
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
      {hover && (message || probed) && corner && (
        <Tooltip x={corner.left + hover.x} y={corner.top + hover.y}>
          {message && <MessageFacts message={message} resolution={timeAt(1) - timeAt(0)} />}
          {probed && (
            <PixelFacts
              probe={probed.value}
              row={probed.request}
              thread={threads.get(probed.request.rank)?.find(({ thread }) => thread === probed.request.thread)?.name}
            />
          )}
        </Tooltip>
      )}
    </section>
  );
}
