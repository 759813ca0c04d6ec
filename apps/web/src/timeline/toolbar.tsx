import type { TargetedSubmitEvent, VNode } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import { Connection } from "../connection.js";
import type { Overview } from "../explorer/index.js";
import type { View, ViewProps } from "../view.js";
import type { Move } from "./gestures.js";
import { alignedAt, around, PREDICTION_OPTIONS, type Window, zoomedTime } from "./navigate.js";

interface Props extends ViewProps {
  readonly overview: Overview;
  readonly window: Window;
  readonly home: Window;
  readonly move: Move;
  /** The time at which two timelines should agree. */
  readonly anchor: number;
}

const FIELDS: Record<(typeof PREDICTION_OPTIONS)[number], readonly [label: string, example: string]> = {
  latency: ["Latency", "4us"],
  bandwidth: ["Bandwidth", "10Gb/s"],
  balance: ["Balance", "region"],
  nonBlocking: ["Make non-blocking", "region"],
};

const HELP = [
  ["Wheel, + and -, W and S", "zoom in time"],
  ["Drag, ← and →, A and D", "pan"],
  ["Alt + wheel, [ and ]", "more or fewer ranks"],
  ["↑ and ↓", "move through the ranks"],
  ["Shift + drag", "zoom to a box"],
  ["Click on a rank", "open its threads and call stack"],
  ["Click on a wait", "follow it to its cause"],
  ["/ and Enter", "search, and go to the next match"],
  ["0", "reset the zoom"],
];

export function Toggle({
  name,
  label,
  view,
  change,
}: { name: "grouped" | "links" | "path"; label: string } & ViewProps): VNode {
  return (
    <label>
      <input
        type="checkbox"
        checked={view[name]}
        onChange={({ currentTarget }) => change({ [name]: currentTarget.checked })}
      />{" "}
      {label}
    </label>
  );
}

function Search({ view, change, window, move }: Props): VNode {
  const ask = useContext(Connection);
  const [isMissing, setMissing] = useState(false);
  /** The match that was last gone to, and by which search. */
  const last = useRef({ start: 0, search: "" });
  const goToNext = async (event: Event): Promise<void> => {
    event.preventDefault();
    const { search } = view;
    const after = (time: number) =>
      ask("next", { lane: { run: view.run }, rank: window.rank, ranks: window.ranks, search, after: time });
    const isAtMatch =
      last.current.search === search && last.current.start >= window.from && last.current.start < window.to;
    const match = search ? ((await after(isAtMatch ? last.current.start : window.from)) ?? (await after(-1))) : null;
    setMissing(search !== "" && !match);
    if (!match) return;
    last.current = { start: match.from, search };
    move(around(match.from, match.to));
  };
  return (
    <form onSubmit={(event) => goToNext(event).catch(() => setMissing(true))}>
      <input
        type="search"
        aria-label="Search regions"
        aria-invalid={isMissing}
        placeholder="Search regions"
        maxLength={1000}
        value={view.search}
        onInput={({ currentTarget }) => {
          setMissing(false);
          change({ search: currentTarget.value });
        }}
      />
    </form>
  );
}

export function Toolbar(props: Props): VNode {
  const { overview, view, change, window, home, move, anchor } = props;
  const ask = useContext(Connection);
  const run = overview.runs[view.run];
  const compare = async (changes: Partial<View>): Promise<void> => {
    change({ ...changes, offset: 0, lower: false, wait: view.lower ? "" : view.wait }, true);
    change({ offset: await alignedAt(ask, { ...view, ...changes }, anchor) });
  };
  const predict = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    void compare(
      Object.fromEntries([...new FormData(event.currentTarget)].map(([name, text]) => [name, String(text).trim()])),
    );
  };
  const others = overview.runs.flatMap(({ name, isTrace }, index) =>
    isTrace && index !== view.run ? [[`${index}`, name]] : [],
  );
  const choices = [
    ...(run.canReplay
      ? [
          ["ideal", "ideal network"],
          ["predicted", "prediction…"],
        ]
      : []),
    ...others,
  ];
  return (
    <>
      <div class="toolbar">
        <div class="joined">
          <button type="button" aria-label="Zoom out" onClick={() => move(zoomedTime(window, 2))}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => move(zoomedTime(window, 0.5))}>
            +
          </button>
          <button type="button" onClick={() => move(home)}>
            Reset
          </button>
        </div>
        <Toggle name="grouped" label="Group MPI" view={view} change={change} />
        <Toggle name="links" label="Messages" view={view} change={change} />
        {run.hasCriticalPath && <Toggle name="path" label="Critical path" view={view} change={change} />}
        {choices.length > 0 && (
          <div class="joined">
            <select
              aria-label="Compare with"
              value={view.compare}
              onChange={({ currentTarget }) => compare({ compare: currentTarget.value })}
            >
              <option value="">{view.compare ? "No comparison" : "Compare with…"}</option>
              {choices.map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
            {view.compare && (
              <button
                type="button"
                title="Bring the lower timeline to the same point of the program"
                onClick={async () => change({ offset: await alignedAt(ask, view, anchor) })}
              >
                Align
              </button>
            )}
          </div>
        )}
        <Search {...props} />
        <details class="help">
          <summary aria-label="Keys and gestures">?</summary>
          <dl>
            {HELP.map(([keys, effect]) => (
              <div key={keys}>
                <dt>{keys}</dt>
                <dd>{effect}</dd>
              </div>
            ))}
          </dl>
        </details>
      </div>
      {view.compare === "predicted" && (
        <form class="toolbar prediction" onSubmit={predict}>
          {PREDICTION_OPTIONS.map((name) => (
            <label key={name}>
              {FIELDS[name][0]}{" "}
              <input
                key={view[name]}
                name={name}
                defaultValue={view[name]}
                placeholder={FIELDS[name][1]}
                maxLength={1000}
              />
            </label>
          ))}
          <button type="submit">Predict</button>
        </form>
      )}
    </>
  );
}
