import type { Finding } from "@rankscope/core";
import { FindingBody, FindingHead, Problem, Shape, Warnings } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { Connection, useReply } from "./connection.js";
import type { Overview } from "./explorer/index.js";
import { SourceLink } from "./source.js";
import { Failure, Loading } from "./status.js";
import { alignedAt, canReplayFix, showInstance } from "./timeline/navigate.js";
import type { ViewProps } from "./view.js";

/** The verdict and the ranked findings. A click on one leads the timeline to it. */
export function Findings({ overview, view, change }: { overview: Overview } & ViewProps): VNode {
  const ask = useContext(Connection);
  const { value: summary, error, retry } = useReply("section", { analysis: "summary", runs: [view.run] });
  const run = overview.runs[view.run];

  const select = async (finding: Finding, number: number): Promise<void> => {
    if (!run.isTrace) return change({ finding: view.finding === number ? 0 : number });
    // One that has no single instance is shown by marking its region.
    if (!finding.instance)
      return change({ finding: number, search: finding.callPath?.at(-1) ?? "", from: 0, to: 0, offset: 0 }, true);
    const shown = { ...(await showInstance(ask, view, finding, run)), search: "", finding: number };
    change(shown, true);
    if (view.compare) change({ offset: await alignedAt(ask, { ...view, ...shown }, finding.instance.startSeconds) });
  };

  const replay = async (finding: Finding, fix: number): Promise<void> => {
    const shown = { ...view, compare: "fix", fix, lower: false, offset: 0, wait: "" };
    change(shown, true);
    if (view.to > view.from)
      change({ offset: await alignedAt(ask, shown, finding.instance?.startSeconds ?? view.from) });
  };

  return (
    <aside aria-label="Summary">
      <h2 class="label">Summary</h2>
      {error && <Failure message={error} onRetry={retry} />}
      {!summary && !error && <Loading what="Looking for problems" isAnalysis />}
      {summary?.problem && <Problem problem={summary.problem} />}
      {summary?.verdict && <p class="verdict">{summary.verdict}</p>}
      {summary && !summary.problem && (
        <>
          <Shape section={summary} />
          <h2 class="label">Findings</h2>
          <ol class="findings">
            {summary.findings.map((finding, index) => (
              <li key={finding.title} class="finding" aria-current={view.finding === index + 1}>
                <button
                  type="button"
                  aria-expanded={view.finding === index + 1}
                  onClick={() => select(finding, index + 1)}
                >
                  <FindingHead finding={finding} number={index + 1} />
                  <span class="title">{finding.title}</span>
                  {view.finding !== index + 1 && (
                    <span class="invitation">
                      {run.isTrace && finding.instance ? "Show its worst instance" : "Show what to do"}
                    </span>
                  )}
                </button>
                {view.finding === index + 1 && <FindingBody finding={finding} />}
                {view.finding === index + 1 && (
                  <p class="actions">
                    {canReplayFix(finding, summary.findings, run) && (
                      <button type="button" onClick={() => replay(finding, index + 1)}>
                        Replay with the fix
                      </button>
                    )}
                    <SourceLink source={finding.source} region={finding.callPath?.at(-1)} change={change} />
                  </p>
                )}
              </li>
            ))}
          </ol>
          {summary.findingsNote && <p class="note">{summary.findingsNote}</p>}
          <Warnings warnings={summary.warnings} />
        </>
      )}
    </aside>
  );
}
