import type { VNode } from "preact";
import { useContext, useEffect } from "preact/hooks";
import { Connection, useReply } from "../connection.js";
import type { LaneId, LaneInfo, Overview, Request } from "../explorer/index.js";
import { LinkedViews } from "../linked/views.js";
import { Empty, Failure, Loading } from "../status.js";
import type { View, ViewProps } from "../view.js";
import { type Move, onKey } from "./gestures.js";
import { Lane } from "./lane.js";
import { anchorOf, confined, lowerLane, showChain } from "./navigate.js";
import { OverviewStrip } from "./overview.js";
import { Toolbar } from "./toolbar.js";

interface Props extends ViewProps {
  readonly overview: Overview;
  readonly isDark: boolean;
}

function titleOf({ run, replay }: LaneId, { runs }: Overview): string {
  if (!replay) return runs[run]?.name ?? "";
  if (replay === "ideal") return "Ideal network";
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
  const ranksOf = ({ run }: LaneId): number => overview.runs[run]?.ranks ?? 1;

  // The window may go as far as the longer of the two.
  const seconds = Math.max(info.seconds, (below.value?.seconds ?? 0) - view.offset) || 1;
  const allRanks = Math.max(ranksOf(upper), lower ? ranksOf(lower) : 0);
  const home = {
    ...info.home,
    to:
      view.offset === 0 && info.home.to === info.working.to
        ? Math.max(info.home.to, below.value?.working.to ?? 0)
        : info.home.to,
    ranks: info.home.ranks === ranksOf(upper) ? allRanks : info.home.ranks,
  };
  const time = view.to > view.from ? view : home;
  const { rank, ranks } = view.ranks > 0 ? view : home;
  const window = confined({ from: time.from, to: time.to, rank, ranks }, seconds, allRanks);
  const move: Move = (changes) => change(confined({ ...window, ...changes }, seconds, allRanks));

  const isLower = view.lower && lower !== null && below.value !== undefined;
  const [followed, offset] = isLower ? [lower, view.offset] : [upper, 0];
  const chain = useReply("chain", chainRequest(view, followed)).value ?? null;
  const selectWait = async (request: Request<"chain">, inLower: boolean): Promise<void> => {
    const found = await ask("chain", request).catch(() => null);
    if (!found) return change({ wait: "" });
    change({ ...showChain(found, window, inLower ? view.offset : 0, allRanks), lower: inLower }, true);
  };

  useEffect(() => {
    const handle = (event: KeyboardEvent): void => {
      const isTyping = (event.target as HTMLElement).matches("select, input:not([type=checkbox])");
      if (isTyping || event.metaKey || event.ctrlKey !== event.altKey) return;
      if (event.key === "Escape") change({ wait: "" });
      onKey(event, window, home, move);
      if (event.key !== "/") return;
      event.preventDefault();
      document.querySelector<HTMLElement>("input[type=search]")?.focus();
    };
    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  });

  const laneOf = (lane: LaneId, laneInfo: LaneInfo, inLower: boolean): VNode => (
    <Lane
      key={JSON.stringify([lane, inLower])}
      {...props}
      lane={lane}
      info={laneInfo}
      title={titleOf(lane, overview)}
      ranks={ranksOf(lane)}
      window={window}
      offset={inLower ? view.offset : 0}
      chain={inLower === isLower ? chain : null}
      move={move}
      onWait={(request) => selectWait(request, inLower)}
    />
  );
  const range = { ...window, from: window.from + offset, to: window.to + offset };
  return (
    <main class="timeline">
      <div class="card lanes">
        <Toolbar {...props} window={window} home={home} move={move} anchor={anchorOf(window, home)} />
        <OverviewStrip info={info} window={window} move={move} />
        {laneOf(upper, info, false)}
        {lower && below.value && laneOf(lower, below.value, true)}
        {below.isBusy && <Loading what={lower?.replay ? "Replaying" : "Reading the run"} />}
        {below.error && <Failure message={below.error} />}
        {view.compare === "predicted" && !lower && (
          <Empty text="Give a network or a change above, then press Predict." />
        )}
      </div>
      <LinkedViews
        view={view}
        change={change}
        lane={followed}
        window={range}
        allRanks={allRanks}
        titles={lower && below.value ? [titleOf(upper, overview), titleOf(lower, overview)] : []}
        chain={chain}
        move={move}
        onWait={(kind) => selectWait({ lane: followed, ...range, kind }, isLower)}
      />
    </main>
  );
}

export function TimelinePage(props: Props): VNode {
  const { value, error } = useReply("lane", { lane: { run: props.view.run } });
  if (value) return <Timelines {...props} info={value} />;
  return (
    <main class="card">
      {error ? <Failure message={error} /> : <Loading what="Matching messages and finding waits" />}
    </main>
  );
}
