import type { VNode } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { Connection } from "./connection.js";
import type { Progress } from "./explorer/index.js";

const POLL_MS = 300;

/** Says what is being waited for, with a bar while events are read. An analysis or a replay can be cancelled. */
export function Loading({ what, isAnalysis = false }: { what: string; isAnalysis?: boolean }): VNode {
  const ask = useContext(Connection);
  const [{ progress, seconds }, setState] = useState({ progress: null as Progress | null, seconds: 0 });
  useEffect(() => {
    const start = performance.now();
    let isShown = true;
    const poll = async (): Promise<void> => {
      if (!isShown) return;
      const progress = await ask("progress", { isAnalysis }).catch(() => null);
      setState({ progress, seconds: Math.floor((performance.now() - start) / 1000) });
      setTimeout(poll, POLL_MS);
    };
    setTimeout(poll, POLL_MS);
    return () => {
      isShown = false;
    };
  }, [ask]);
  return (
    <div class="status" role="status" aria-busy="true">
      <progress key={Boolean(progress)} value={progress?.fraction} />
      {progress ? `${progress.label}: ${Math.floor(progress.fraction * 100)}%` : `${what}…`}
      {seconds > 1 && ` (${seconds} s so far)`}
      {isAnalysis && (
        <button type="button" onClick={() => ask("cancel", {}).catch(() => undefined)}>
          Cancel
        </button>
      )}
    </div>
  );
}

export function Failure({ message, onRetry }: { message: string; onRetry?: () => void }): VNode {
  return (
    <div class="status">
      <p class="warning" role="alert">
        {message}
      </p>
      {onRetry && (
        <button type="button" onClick={onRetry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ text }: { text: string }): VNode {
  return <div class="status">{text}</div>;
}
