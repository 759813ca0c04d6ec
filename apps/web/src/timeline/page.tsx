import { formatPercent, formatSeconds } from "@rankscope/core";
import type { Inspection, StepsInSight, TimeRange } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { Connection, useReply } from "../connection.js";
import type { LaneId, LaneInfo, Overview, Request } from "../explorer/index.js";
import { LinkedViews } from "../linked/views.js";
import { Empty, Failure, Loading } from "../status.js";
import type { View, ViewProps } from "../view.js";
import { framing } from "./framing.js";
import { type Move, onKey } from "./gestures.js";
import { Lane } from "./lane.js";
import { alignedAt, anchorOf, around, lowerLane, showCall, showChain } from "./navigate.js";
import { OverviewStrip } from "./overview.js";
import { Search } from "./search.js";
import { StepPicker, stepFrom } from "./steps.js";
import { Toolbar } from "./toolbar.js";

interface Props extends ViewProps {
  readonly overview: Overview;
  readonly isDark: boolean;
}

/** The width of the rows' labels, and that with room for the names of threads. */
const GUTTER = 88;
const WIDE_GUTTER = 200;
const STEP_MARGIN = 0.02;

function titleOf({ run, replay }: LaneId, { runs }: Overview): string {
  if (!replay) return runs[run]?.name ?? "";
  if (replay === "ideal") return "Ideal network";
  if ("finding" in replay) return `Predicted: the fix of finding ${replay.finding}`;
  const { latency, bandwidth, balance, nonBlocking } = replay;
  const region = (path = ""): string => path.replace(/^.* > /, "");
  const changes = [
    latency && `${latency} latency`,
    bandwidth,
    balance && `${region(balance)} balanced`,
    nonBlocking && `${region(nonBlocking)} non-blocking`,
  ];
  return `Predicted: ${changes.filter(Boolean).join(", ")}`;
}

function differenceOf(upper: TimeRange, lower: TimeRange): string {
  const [before, after] = [upper, lower].map(({ from, to }) => to - from);
  const change = Math.abs(after - before);
  if (change <= before * 1e-6) return "ends at the same time";
  return `ends ${formatSeconds(change)} (${formatPercent(change / before, 1)}) ${after < before ? "earlier" : "later"}`;
}

function chainRequest({ wait }: View, lane: LaneId): Request<"chain"> | null {
  const [rank, thread, from, to] = wait.split(",").map(Number);
  return to > from ? { lane, rank, ranks: 1, thread, from, to } : null;
}

function Timelines({ info, ...props }: Props & { info: LaneInfo }): VNode {
  const { overview, view, change } = props;
  const ask = useContext(Connection);
  const upper = { run: view.run };
  const lower = lowerLane(view);
  const below = useReply("lane", lower && { lane: lower });
  const run = overview.runs[view.run];
  const { window, home, isHome, offset, ranks, moved } = framing(view, overview, info, below.value);
  const move: Move = (changes) => change(moved(changes), "gesture");
  const reset = (): void => change({ from: 0, to: 0, rank: 0, ranks: 0 }, true);

  const isLower = view.lower && lower !== null && below.value !== undefined;
  const [followed, followedInfo, shift] = isLower ? [lower, below.value, offset] : [upper, info, 0];
  // The shorter of two runs would otherwise count its shutdown, for as long as the other goes on.
  const time = isHome ? followedInfo.home : { from: window.from + shift, to: window.to + shift };
  const range = { ...window, from: time.from, to: time.to };
  const chain = useReply("chain", chainRequest(view, followed)).value ?? null;
  const [selected, setSelected] = useState<{ lane: string; inspection: Inspection | null }>();
  const inspection = (selected?.lane === JSON.stringify(followed) && selected.inspection) || null;
  const [steps, setSteps] = useState<StepsInSight | null>(null);

  const select = (lane: LaneId, found: Inspection | null): void =>
    setSelected({ lane: JSON.stringify(lane), inspection: found });
  const selectWait = async (request: Request<"chain">): Promise<boolean> => {
    const found = await ask("chain", request).catch(() => null);
    const inLower = request.lane === lower;
    if (found) change({ ...showChain(found, view, window, inLower ? offset : 0, run), offset, lower: inLower }, true);
    return found !== null;
  };
  const selectCall = async (request: Request<"call">): Promise<void> => {
    const found = await ask("call", request).catch(() => null);
    const inLower = request.lane === lower;
    const at = (found?.time ?? 0) - (inLower ? offset : 0);
    const half = (window.to - window.from) / 2;
    const isOut = found && (at < window.from || at > window.to);
    select(request.lane, found);
    change({ ...(isOut && moved({ from: at - half, to: at + half })), wait: "", lower: inLower });
  };
  const pick = async (pixel: Request<"probe">): Promise<void> => {
    const isOne = pixel.ranks === 1;
    if (pixel.depth === 0 && (await selectWait({ ...pixel, thread: isOne ? pixel.thread : undefined }))) return;
    if (isOne) await selectCall({ ...pixel, time: (pixel.from + pixel.to) / 2 });
    else change({ wait: "" });
  };
  const goToStep = async (wanted: number): Promise<void> => {
    const step = Math.max(1, Math.min(info.steps, wanted));
    setSteps({ first: step, last: step, seconds: 0 });
    const [own, other] = await Promise.all(
      [upper, below.value && lower].map(
        (lane) => lane && ask("step", { lane, rank: window.rank, step }).catch(() => null),
      ),
    );
    if (!own) return;
    const to = Math.max(own.to, other ? own.from + other.to - other.from : 0);
    const aligned = other ? other.from - own.from : below.value ? await alignedAt(ask, view, own.from) : 0;
    change({ ...around(own.from, to, STEP_MARGIN), offset: aligned }, "gesture");
  };

  const inspectAt = (rows: number, at = inspection?.time ?? (range.from + range.to) / 2): void => {
    const { rank, thread } = inspection?.row ?? { rank: ranks[0], thread: 0 };
    const next = rows === 0 ? rank : ranks[ranks.indexOf(rank) + rows];
    if (next !== undefined)
      void selectCall({ lane: followed, rank: next, thread: rows === 0 ? thread : 0, depth: 0, time: at });
  };
  const actions: Record<string, () => void> = {
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
    0: reset,
    Home: reset,
    n: () => goToStep(stepFrom(steps, 1, info.steps)),
    p: () => goToStep(stepFrom(steps, -1, info.steps)),
    h: () => inspectAt(0, inspection?.before),
    l: () => inspectAt(0, inspection?.after),
    j: () => inspectAt(inspection ? 1 : 0),
    k: () => inspectAt(inspection ? -1 : 0),
    Escape() {
      const popup = document.querySelector<HTMLDetailsElement>(".popup[open]");
      if (popup) popup.open = false;
      else if (view.wait || inspection) deselect();
      else change({ search: "" });
    },
  };
  const deselect = (): void => {
    setSelected(undefined);
    change({ wait: "" });
  };
  // A key must see the window that the key before it left.
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent): void => {
      const isTyping = (event.target as HTMLElement).matches("select, input:not([type=checkbox])");
      if (isTyping || view.source || event.metaKey || event.ctrlKey !== event.altKey) return;
      onKey(event, window, move);
      if (!Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      actions[event.key]();
    };
    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  });

  const gutter = view.open && run.locations > run.ranks ? WIDE_GUTTER : GUTTER;
  const laneOf = (lane: LaneId, laneInfo: LaneInfo, inLower: boolean): VNode => (
    <Lane
      key={JSON.stringify([lane, inLower])}
      {...props}
      lane={lane}
      info={laneInfo}
      title={titleOf(lane, overview)}
      difference={inLower ? differenceOf(info.home, laneInfo.home) : undefined}
      run={overview.runs[lane.run]}
      window={window}
      offset={inLower ? offset : 0}
      end={isHome ? laneInfo.home.to : undefined}
      gutter={gutter}
      chain={inLower === isLower ? chain : null}
      inspection={inLower === isLower && !chain ? inspection : null}
      move={move}
      onPick={pick}
      onSteps={inLower ? undefined : setSteps}
    />
  );
  return (
    <main class="timeline" style={{ "--gutter": `${gutter}px` }}>
      <div class="card lanes">
        <Toolbar {...props} window={window} move={move} onReset={reset} anchor={anchorOf(window, home)}>
          {info.steps > 0 && <StepPicker count={info.steps} inSight={steps} onStep={goToStep} />}
          <Search
            view={view}
            change={change}
            window={window}
            onMatch={(match) => {
              select(upper, match);
              if (match) change({ ...showCall(match, view, window, run), offset }, "gesture");
            }}
          />
        </Toolbar>
        <OverviewStrip info={info} window={window} move={move} />
        {laneOf(upper, info, false)}
        {lower && below.value && laneOf(lower, below.value, true)}
        {below.isBusy && (
          <Loading what={lower?.replay ? "Replaying" : "Reading the run"} isAnalysis={Boolean(lower?.replay)} />
        )}
        {below.error && <Failure message={below.error} onRetry={below.retry} />}
        {view.compare === "predicted" && !lower && (
          <Empty text="Give a network or a change above, then press Predict." />
        )}
      </div>
      <LinkedViews
        view={view}
        change={change}
        lane={followed}
        run={overview.runs[followed.run]}
        window={range}
        titles={lower && below.value ? [titleOf(upper, overview), titleOf(lower, overview)] : []}
        chain={chain}
        inspection={inspection}
        move={move}
        onWait={(request) => selectWait({ lane: followed, ...request })}
        onDeselect={deselect}
      />
    </main>
  );
}

export function TimelinePage(props: Props): VNode {
  const { value, error, retry } = useReply("lane", { lane: { run: props.view.run } });
  if (value) return <Timelines {...props} info={value} />;
  return (
    <main class="card">
      {error ? <Failure message={error} onRetry={retry} /> : <Loading what="Matching messages and finding waits" />}
    </main>
  );
}
