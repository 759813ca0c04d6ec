import type { Inspection } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { SourceLink } from "../source.js";
import { CallFacts, waitInWords } from "../timeline/tooltip.js";
import type { ChangeView } from "../view.js";

interface Props {
  readonly inspection: Inspection;
  readonly change: ChangeView;
  readonly onFollow: () => void;
}

/** The selected call. */
export function CallView({ inspection: { row, call, wait }, change, onFollow }: Props): VNode {
  return (
    <div class="call" aria-live="polite">
      <div class="muted">
        Rank {row.rank}
        {row.thread > 0 && `, thread ${row.thread}`}
      </div>
      <CallFacts call={call} resolution={(call.to - call.from) / 10 || 1e-9} />
      <SourceLink {...call.place} change={change} />
      {wait && (
        <div>
          {waitInWords(wait)}{" "}
          <button type="button" class="link" onClick={onFollow}>
            Follow it to its cause
          </button>
        </div>
      )}
    </div>
  );
}
