import type { ComponentChildren, TargetedSubmitEvent, VNode } from "preact";
import { useContext } from "preact/hooks";
import { Connection } from "../connection.js";
import type { Overview } from "../explorer/index.js";
import type { View, ViewProps } from "../view.js";
import type { Move } from "./gestures.js";
import { alignedAt, PREDICTION_OPTIONS, type Window, zoomedTime } from "./navigate.js";

interface Props extends ViewProps {
  readonly overview: Overview;
  readonly window: Window;
  readonly onReset: () => void;
  readonly children: ComponentChildren;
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
  ["Click on a call, H and L", "select a call, and the one before or after"],
  ["J and K", "select the call on the rank below or above"],
  ["N and P", "go to the next or the previous step"],
  ["/, Enter, Shift + Enter", "search, and go to the next or the previous match"],
  ["Esc", "close, deselect, or end the search"],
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

export function Toolbar(props: Props): VNode {
  const { overview, view, change, window, onReset, move, anchor } = props;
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
    ...(view.compare === "fix" ? [["fix", `fix of finding ${view.fix}`]] : []),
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
          <button type="button" onClick={onReset}>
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
            {view.compare && view.to > view.from && (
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
        {props.children}
        <details class="help popup">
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
