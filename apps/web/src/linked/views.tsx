import { formatCount, formatRanks, formatSeconds } from "@rankscope/core";
import { formatTime } from "@rankscope/report/display";
import { type Chain, type Inspection, ranksIn } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useReply } from "../connection.js";
import type { LaneId, Request, RunInfo } from "../explorer/index.js";
import { Empty, Failure } from "../status.js";
import type { Move } from "../timeline/gestures.js";
import type { Window } from "../timeline/navigate.js";
import type { ViewProps } from "../view.js";
import { CallView } from "./call.js";
import { MatrixView } from "./matrix.js";
import { Panel } from "./panel.js";
import { CallTree, Functions } from "./profile.js";
import { ChainView, Waits } from "./waits.js";

interface Props extends ViewProps {
  readonly lane: LaneId;
  readonly window: Window;
  readonly run: RunInfo;
  /** Those of the two timelines, if there are two. */
  readonly titles: readonly string[];
  readonly chain: Chain | null;
  readonly inspection: Inspection | null;
  readonly move: Move;
  readonly onWait: (request: Omit<Request<"chain">, "lane">) => void;
  readonly onDeselect: () => void;
}

/** The picture comes first: these views wait for a pause in the zooming. */
const DELAY_MS = 120;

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
export function LinkedViews(props: Props): VNode {
  const { lane, window, run, titles, chain, inspection, view, change, move, onWait, onDeselect } = props;
  const ranks = ranksIn({ ...window, ranks: Math.min(window.ranks, run.ranks - window.rank) }, run.selectedRanks);
  const allRanks = run.selectedRanks?.length ?? run.ranks;
  const { last, error, isBusy } = useReply("details", { lane, ...window, grouped: view.grouped }, DELAY_MS);
  const [byBytes, setByBytes] = useState(true);
  const details = last?.value;
  const pending = error ? <Failure message={error} /> : <Empty text="Adding up…" />;
  const length = window.to - window.from;
  const selection = chain ? "Cause of the wait" : "Selected call";
  const follow = ({ row, wait }: Inspection): void => {
    if (wait) onWait({ ...row, from: wait.start[2], to: wait.start[2] + wait.seconds });
  };
  // Up to hundreds of rows, which a zoom need not go through again.
  const profile = useMemo(() => {
    if (!details) return null;
    if (view.tree) return <CallTree profile={details.profile} change={change} />;
    return (
      <Functions
        profile={details.profile}
        change={change}
        onPick={(name) => change({ search: name === view.search ? "" : name })}
      />
    );
  }, [details, view.tree, view.search]);
  return (
    <>
      <div class="selection">
        <output aria-label="Selected range">
          <strong>{formatSeconds(length)}</strong> from {formatTime(window.from, length / 100, window.to)} to{" "}
          {formatTime(window.to, length / 100)},{" "}
          {ranks.length === run.ranks && run.ranks > 2 ? `all ${formatCount(run.ranks)} ranks` : formatRanks(ranks)}
          {run.narrowing && `, counting only ${run.narrowing}`}
        </output>
        {ranks.length < allRanks && (
          <button type="button" class="link" onClick={() => move({ rank: 0, ranks: run.ranks })}>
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
        {chain || inspection ? (
          <Panel
            label={selection}
            head={
              <>
                <h3>{selection}</h3>
                <button type="button" class="link" onClick={onDeselect}>
                  All waits
                </button>
              </>
            }
          >
            {chain && <ChainView chain={chain} change={change} />}
            {!chain && inspection && (
              <CallView inspection={inspection} change={change} onFollow={() => follow(inspection)} />
            )}
          </Panel>
        ) : (
          <Panel label="Wait states">
            {details ? <Waits details={details} onPick={(kind) => onWait({ ...window, kind })} /> : pending}
          </Panel>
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
