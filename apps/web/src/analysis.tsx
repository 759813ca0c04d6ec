import type { Finding } from "@rankscope/core";
import { analysisTitle, SectionBody } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { Connection, useReply } from "./connection.js";
import type { Overview } from "./explorer/index.js";
import { type OnOpen, Pickers } from "./local/drop.js";
import { SourceLink } from "./source.js";
import { Failure, Loading } from "./status.js";
import { showInstance } from "./timeline/navigate.js";
import type { ViewProps } from "./view.js";

interface Props extends ViewProps {
  readonly overview: Overview;
  /** Adds runs. A server's runs are those of its command line. */
  readonly onOpen?: OnOpen;
}

function Result({ overview, view, change, runs }: Props & { runs: number[] }): VNode {
  const ask = useContext(Connection);
  const { value, error, retry } = useReply("section", { analysis: view.analysis, runs });
  const run = overview.runs[view.run];
  if (error) return <Failure message={error} onRetry={retry} />;
  if (!value) return <Loading what={`Running ${view.analysis}`} isAnalysis />;
  const show = async (finding: Finding): Promise<void> =>
    change({ ...(await showInstance(ask, view, finding, run)), analysis: "", compare: "", finding: 0 }, true);
  const actions = (finding: Finding): VNode => (
    <p class="actions">
      {finding.instance && run.isTrace && (
        <button type="button" onClick={() => show(finding)}>
          Show its worst instance
        </button>
      )}
      <SourceLink source={finding.source} region={finding.callPath?.at(-1)} change={change} />
    </p>
  );
  return (
    <article>
      <h2>
        {analysisTitle(value.analysis)} <small>{value.description}</small>
      </h2>
      <SectionBody section={value} afterFinding={view.joint ? undefined : actions} />
    </article>
  );
}

function OpenAnother({ overview, onOpen }: Props): VNode {
  return (
    <article>
      <h2>Compare</h2>
      <p>Only {overview.runs[0].name} is open. Open another run to compare it with.</p>
      {onOpen ? (
        <Pickers onOpen={onOpen} />
      ) : (
        <p>
          This server reads only the runs that it was started with. Start it again with both:{" "}
          <code>rankscope view BEFORE AFTER</code>
        </p>
      )}
    </article>
  );
}

/** Two runs in the order of the change between them, which the user can choose. */
function Pair(props: Props): VNode {
  const { overview, view, change } = props;
  if (overview.runs.length < 2) return <OpenAnother {...props} />;
  const [before, after] =
    view.before in overview.runs && view.after in overview.runs ? [view.before, view.after] : [0, 1];
  const choice = (label: string, chosen: number, pick: (run: number) => Partial<typeof view>): VNode => (
    <label>
      {label}{" "}
      <select value={chosen} onChange={({ currentTarget }) => change(pick(Number(currentTarget.value)), true)}>
        {overview.runs.map(({ name }, index) => (
          <option key={name} value={index}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <div class="pair">
        {choice("Before", before, (run) => ({ before: run, after: run === after ? before : after }))}
        {choice("After", after, (run) => ({ after: run, before: run === before ? after : before }))}
        <button type="button" onClick={() => change({ before: after, after: before }, true)}>
          Swap
        </button>
      </div>
      <Result {...props} runs={[before, after]} />
    </>
  );
}

/** Every analysis of every plugin. Each runs when it is first looked at. */
export function AnalysisPage(props: Props): VNode {
  const { overview, view, change } = props;
  const list = (joint: boolean, heading: string): VNode | false => {
    const analyses = overview.analyses.filter(({ takes }) => (takes !== "one") === joint);
    return (
      analyses.length > 0 && (
        <>
          <h2 class="label">{heading}</h2>
          {analyses.map(({ name, description, needsTrace }) => (
            <button
              key={name}
              type="button"
              class="entry"
              aria-current={name === view.analysis && joint === view.joint ? "page" : undefined}
              onClick={() => change({ analysis: name, joint }, true)}
            >
              <strong>{analysisTitle(name)}</strong>
              {needsTrace && !overview.runs[view.run].isTrace && <em class="muted"> needs a trace</em>}{" "}
              <span class="muted">{description}</span>
            </button>
          ))}
        </>
      )
    );
  };
  const isPair = overview.analyses.some(({ name, takes }) => name === view.analysis && takes === "pair");
  const runs = view.joint ? [...overview.runs.keys()] : [view.run];
  return (
    <div class="columns">
      <aside aria-label="Analyses">
        {list(false, "This run")}
        {list(true, "Several runs")}
      </aside>
      <main key={`${view.analysis} ${view.joint}`} class="reading">
        {isPair ? <Pair {...props} /> : <Result {...props} runs={runs} />}
      </main>
    </div>
  );
}
