import { formatCount, formatSeconds } from "@rankscope/core";
import { formatTime } from "@rankscope/report/display";
import type { Chain } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useReply } from "../connection.js";
import type { LaneId, WaitEntry } from "../explorer/index.js";
import { Empty, Failure } from "../status.js";
import type { Move } from "../timeline/gestures.js";
import type { Window } from "../timeline/navigate.js";
import { ranksLabel } from "../timeline/tooltip.js";
import type { ViewProps } from "../view.js";
import { MatrixView } from "./matrix.js";
import { Panel } from "./panel.js";
import { CallTree, Functions } from "./profile.js";
import { ChainView, Waits } from "./waits.js";

interface Props extends ViewProps {
  readonly lane: LaneId;
  readonly window: Window;
  readonly allRanks: number;
  /** Those of the two timelines, if there are two. */
  readonly titles: readonly string[];
  readonly chain: Chain | null;
  readonly move: Move;
  readonly onWait: (kind: WaitEntry["kind"]) => void;
}

/** The picture comes first: these views wait for a pause in the zooming. */
const DELAY_MS = 90;

function Tabs({
  labels,
  isSecond,
  onPick,
}: {
  labels: readonly string[];
  isSecond: boolean;
  onPick: (isSecond: boolean) => void;
}): VNode {
  return (
    <div class="tabs">
      {labels.map((label, index) => (
        <button key={label} type="button" aria-pressed={isSecond === (index === 1)} onClick={() => onPick(index === 1)}>
          {label}
        </button>
      ))}
    </div>
  );
}

/** The function profile, call tree, wait states and message matrix of the window. */
export function LinkedViews({ lane, window, allRanks, titles, chain, view, change, move, onWait }: Props): VNode {
  const { last, error, isBusy } = useReply("details", { lane, ...window, grouped: view.grouped }, DELAY_MS);
  const [byBytes, setByBytes] = useState(true);
  const details = last?.value;
  const pending = error ? <Failure message={error} /> : <Empty text="Adding up…" />;
  const length = window.to - window.from;
  // Up to hundreds of rows, which a zoom need not go through again.
  const profile = useMemo(() => {
    if (!details) return null;
    if (view.tree) return <CallTree profile={details.profile} />;
    return (
      <Functions profile={details.profile} onPick={(name) => change({ search: name === view.search ? "" : name })} />
    );
  }, [details, view.tree, view.search]);
  return (
    <>
      <div class="selection">
        <output aria-label="Selected range">
          <strong>{formatSeconds(length)}</strong> from {formatTime(window.from, length / 100, window.to)} to{" "}
          {formatTime(window.to, length / 100)},{" "}
          {window.ranks === allRanks && allRanks > 2
            ? `all ${formatCount(allRanks)} ranks`
            : `${window.ranks === 1 ? "rank" : "ranks"} ${ranksLabel(window)}`}
        </output>
        {window.ranks < allRanks && (
          <button type="button" class="link" onClick={() => move({ rank: 0, ranks: allRanks })}>
            Show all {formatCount(allRanks)} ranks
          </button>
        )}
        {titles.length > 0 && (
          <Tabs labels={titles} isSecond={view.lower} onPick={(lower) => change({ lower, wait: "" })} />
        )}
      </div>
      <div class={allRanks <= 4 && titles.length === 0 && !view.open ? "linked tall" : "linked"} aria-busy={isBusy}>
        <Panel
          label="Profile"
          head={<Tabs labels={["Functions", "Call tree"]} isSecond={view.tree} onPick={(tree) => change({ tree })} />}
        >
          {profile ?? pending}
        </Panel>
        {chain ? (
          <Panel
            label="Cause of the wait"
            head={
              <>
                <h3>Cause of the wait</h3>
                <button type="button" class="link" onClick={() => change({ wait: "" })}>
                  All waits
                </button>
              </>
            }
          >
            <ChainView chain={chain} />
          </Panel>
        ) : (
          <Panel label="Wait states">{details ? <Waits details={details} onPick={onWait} /> : pending}</Panel>
        )}
        <Panel
          label="Messages"
          head={
            <Tabs labels={["Bytes sent", "Messages"]} isSecond={!byBytes} onPick={(byCount) => setByBytes(!byCount)} />
          }
        >
          {details ? <MatrixView matrix={details.matrix} byBytes={byBytes} /> : pending}
        </Panel>
      </div>
    </>
  );
}
