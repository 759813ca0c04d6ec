import type { VNode } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { Connection } from "./connection.js";
import type { Progress } from "./explorer/index.js";

const POLL_MS = 300;

/** Says what is being waited for, with a bar while events are read. */
export function Loading({ what }: { what: string }): VNode {
  const ask = useContext(Connection);
  const [progress, setProgress] = useState<Progress | null>(null);
  useEffect(() => {
    let isShown = true;
    const poll = async (): Promise<void> => {
      if (!isShown) return;
      setProgress(await ask("progress", {}).catch(() => null));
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
    </div>
  );
}

export function Failure({ message }: { message: string }): VNode {
  return (
    <div class="status">
      <p class="warning" role="alert">
        {message}
      </p>
    </div>
  );
}

export function Empty({ text }: { text: string }): VNode {
  return <div class="status">{text}</div>;
}
