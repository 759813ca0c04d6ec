import { analysisTitle, SectionBody } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { Connection, useReply } from "./connection.js";
import type { Overview } from "./explorer/index.js";
import { Failure, Loading } from "./status.js";
import { showInstance } from "./timeline/navigate.js";
import type { ViewProps } from "./view.js";

type Props = { readonly overview: Overview } & ViewProps;

function Result({ overview, view, change }: Props): VNode {
  const ask = useContext(Connection);
  const { value, error } = useReply("section", { analysis: view.analysis, run: view.joint ? undefined : view.run });
  const run = overview.runs[view.run];
  if (error) return <Failure message={error} />;
  if (!value) return <Loading what={`Running ${view.analysis}`} />;
  return (
    <article>
      <h2>
        {analysisTitle(value.analysis)} <small>{value.description}</small>
      </h2>
      <SectionBody
        section={value}
        afterFinding={(finding) =>
          finding.instance &&
          run.isTrace &&
          !view.joint && (
            <p>
              <button
                type="button"
                onClick={async () =>
                  change(
                    {
                      ...(await showInstance(ask, view.run, finding, run.ranks)),
                      analysis: "",
                      compare: "",
                      finding: 0,
                    },
                    true,
                  )
                }
              >
                Show its worst instance
              </button>
            </p>
          )
        }
      />
    </article>
  );
}

/** Every analysis of every plugin. Each runs when it is first looked at. */
export function AnalysisPage(props: Props): VNode {
  const { overview, view, change } = props;
  const list = (joint: boolean, heading: string): VNode | false => {
    const analyses = overview.analyses.filter(
      ({ isJoint, needsTrace }) => isJoint === joint && (overview.runs[view.run].isTrace || !needsTrace),
    );
    return (
      analyses.length > 0 && (
        <>
          <h2 class="label">{heading}</h2>
          {analyses.map(({ name, description }) => (
            <button
              key={name}
              type="button"
              class="entry"
              aria-current={name === view.analysis && joint === view.joint ? "page" : undefined}
              onClick={() => change({ analysis: name, joint }, true)}
            >
              <strong>{analysisTitle(name)}</strong> <span class="muted">{description}</span>
            </button>
          ))}
        </>
      )
    );
  };
  return (
    <div class="columns">
      <aside aria-label="Analyses">
        {list(false, "This run")}
        {list(true, "Several runs")}
      </aside>
      <main class="reading">
        <Result key={`${view.analysis} ${view.joint}`} {...props} />
      </main>
    </div>
  );
}
